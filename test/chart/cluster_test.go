package chart

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

const (
	patience = 2 * time.Minute
	poll     = 200 * time.Millisecond
)

// cluster is a user cluster that starts with one node.
type cluster struct {
	*fixture.Scenario
	pool *fixture.Pool
	// first is the node that the cluster starts with. It is stored because a replacement without a host
	// sorts before it in the pool's members.
	first fixture.Member

	// namespace is the release's.
	namespace string

	tenant, infraAdmin *shell
	manager            *harness.Manager
}

func newCluster(t *testing.T, opts lab.TenantOptions) *cluster {
	g, ctx := NewWithT(t), t.Context()
	l, err := lab.Start(ctx, lab.Options{Tenants: []lab.TenantOptions{opts}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(l.Stop)
	user := l.Tenants[0]
	site, err := fixture.Connect(harness.SiteOf(l, user))
	g.Expect(err).NotTo(HaveOccurred())

	c := &cluster{
		Scenario:   site.Scenario("chart"),
		namespace:  namespace,
		tenant:     newShell(t, harness.Kubeconfig(user.Kubeconfig)),
		infraAdmin: newShell(t, harness.Kubeconfig(l.Infra.Kubeconfig)),
	}
	hosts, err := c.AddHosts(ctx, 3)
	g.Expect(err).NotTo(HaveOccurred())
	c.pool, err = c.Pool("workers").On(hosts[0], 1).Create(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	c.first = c.members(t)[0]

	t.Cleanup(func() {
		if c.manager != nil && t.Failed() {
			t.Log("The managers' log:\n" + c.manager.Log())
		}
		c.stopManager()
	})
	return c
}

// prepareRelease creates the Secret and the values that the chart needs.
func (c *cluster) prepareRelease(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	created := harness.Kubeconfig(filepath.Join(c.tenant.dir, "infra.kubeconfig"))
	g.Expect(c.infraAdmin.kubeconfig.CreateInfraKubeconfig(ctx, harness.InfraAccess{Namespace: c.InfraNamespace}, created)).To(Succeed())
	c.tenant.run(t, `
		kubectl create namespace "$NAMESPACE"
		kubectl label namespace "$NAMESPACE" pod-security.kubernetes.io/enforce=restricted
		kubectl create secret generic evacuator-infra --namespace "$NAMESPACE" --from-file kubeconfig=infra.kubeconfig
		echo '{clusterName: t1, policy: {enabled: true}}' >values.yaml`)
}

// runManager runs the Deployment's container as a process, with its arguments, Secrets and service
// account. The lab's kubelets run no containers.
func (c *cluster) runManager(t *testing.T) {
	g, ctx, root := NewWithT(t), t.Context(), filepath.Join(c.tenant.dir, "container")
	c.stopManager()
	var deployment appsv1.Deployment
	g.Eventually(c.User.Get, patience, poll).WithArguments(ctx, client.ObjectKey{Namespace: c.namespace, Name: "evacuator"}, &deployment).Should(Succeed())
	pod := deployment.Spec.Template.Spec

	for _, mount := range pod.Containers[0].VolumeMounts {
		source := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })].Secret
		var secret corev1.Secret
		g.Expect(c.User.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: source.SecretName}, &secret)).To(Succeed())
		g.Expect(os.MkdirAll(root+mount.MountPath, 0o700)).To(Succeed())
		for _, item := range source.Items {
			g.Expect(os.WriteFile(filepath.Join(root, mount.MountPath, item.Path), secret.Data[item.Key], 0o600)).To(Succeed())
		}
	}
	options := harness.ManagerOptions{LogFile: filepath.Join(root, "manager.log")}
	options.User = harness.Kubeconfig(filepath.Join(root, "kubeconfig"))
	g.Expect(c.tenant.kubeconfig.WriteAccountKubeconfig(ctx, c.namespace, pod.ServiceAccountName, options.User)).To(Succeed())
	for _, arg := range pod.Containers[0].Args {
		// The harness picks free ports on loopback.
		if !strings.Contains(arg, "-listen-address=") {
			options.Flags = append(options.Flags, strings.Replace(arg, "=/", "="+root+"/", 1))
		}
	}
	var err error
	c.manager, err = harness.StartManager(ctx, options)
	g.Expect(err).NotTo(HaveOccurred())
}

func (c *cluster) stopManager() {
	if c.manager != nil {
		c.manager.Stop()
	}
}

// awaitEvacuation waits until the status of a VMI's first Evacuation matches, and returns that
// Evacuation.
func (c *cluster) awaitEvacuation(t *testing.T, vmi string, matches OmegaMatcher) (evacuation v1alpha1.Evacuation) {
	t.Helper()
	NewWithT(t).Eventually(func(ctx context.Context) (v1alpha1.EvacuationStatus, error) {
		text, err := c.tenant.kubeconfig.Kubectl(ctx, "get", "evacuation", vmi+"-1", "--output=json")
		if evacuation = (v1alpha1.Evacuation{}); err == nil {
			err = json.Unmarshal([]byte(text), &evacuation)
		}
		return evacuation.Status, err
	}, patience, poll).WithContext(t.Context()).Should(matches)
	return evacuation
}

func blockedBy(reason v1alpha1.Reason) OmegaMatcher {
	return HaveField("Blocker", HaveValue(HaveField("Reason", reason)))
}

// replicaNodes returns the node of each replica that is Ready.
func (c *cluster) replicaNodes(ctx context.Context) (nodes []string, err error) {
	var pods corev1.PodList
	err = c.User.List(ctx, &pods, client.InNamespace(c.namespace), client.MatchingLabels{"app.kubernetes.io/name": "evacuator"})
	for i := range pods.Items {
		if pod := &pods.Items[i]; kubelet.PodReady(pod) && pod.DeletionTimestamp == nil {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	return nodes, err
}

func (c *cluster) members(t *testing.T) []fixture.Member {
	t.Helper()
	members, err := c.pool.Members(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return members
}
