package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

const host = "host-1"

// world is one test's infra namespace, with a hub whose shard has the namespace's name.
type world struct {
	*WithT
	t         *testing.T
	ctx       context.Context
	namespace string
	// user is nil in a test that needs no real user cluster.
	user *cluster
	hub  *harness.Manager
}

func newWorld(t *testing.T, withUser bool, hubFlags ...string) *world {
	t.Parallel()
	// Not the test's context, which ends before the clean-up.
	w := &world{WithT: NewWithT(t), t: t, ctx: context.Background(), namespace: "ns-" + rand.String(5)}
	w.SetDefaultEventuallyTimeout(time.Minute)
	w.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	if withUser {
		w.user = <-idle
		t.Cleanup(w.giveBack)
	}
	w.must(infra.Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}}))
	w.hub = w.startHub(w.namespace, hubFlags...)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) giveBack() {
	defer func() { idle <- w.user }()
	for _, kind := range []client.Object{&v1alpha1.Evacuation{}, &v1alpha1.EvacuationPolicy{}, &machinev1.Machine{}, &corev1.Node{}} {
		if err := w.user.DeleteAllOf(w.ctx, kind, client.InNamespace(metav1.NamespaceSystem)); !meta.IsNoMatchError(err) {
			w.must(client.IgnoreNotFound(err))
		}
	}
}

var token = regexp.MustCompile(`eyJ[\w-]+\.eyJ`)

func (w *world) startHub(shard string, flags ...string) *harness.Manager {
	w.t.Helper()
	hub, err := harness.StartHub(w.ctx, harness.HubOptions{
		Kubeconfig: infra.account, LogFile: w.file(), Flags: append([]string{"--log-debug", "--watch-label-selector=shard=" + shard}, flags...),
	})
	w.must(err)
	w.t.Cleanup(func() {
		hub.Stop()
		w.Expect(hub.Wait(w.ctx)).To(Succeed())
		if log := hub.Log(); w.t.Failed() || token.MatchString(log) {
			w.t.Errorf("The hub's log, which must hold no token:\n%s", log)
		}
	})
	return hub
}

func (w *world) file() string { return filepath.Join(w.t.TempDir(), "file") }

func (w *world) edited(kubeconfig harness.Kubeconfig, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) harness.Kubeconfig {
	w.t.Helper()
	target := harness.Kubeconfig(w.file())
	w.must(kubeconfig.WriteEdited(target, edit))
	return target
}

// join makes a UserCluster from the YAML of its spec, with the kubeconfig in a Secret of the same name by default.
func (w *world) join(name string, kubeconfig harness.Kubeconfig, spec string) *v1alpha1.UserCluster {
	w.t.Helper()
	if kubeconfig != "" {
		w.must(infra.admin.PutSecret(w.ctx, w.namespace, name, kubeconfig))
	}
	c := &v1alpha1.UserCluster{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: name, Labels: map[string]string{"shard": w.namespace}}}
	w.must(yaml.UnmarshalStrict([]byte(spec), &c.Spec))
	c.Spec.KubeconfigSecretRef = cmp.Or(c.KubeconfigSecret(), &v1alpha1.SecretKeyReference{Name: v1alpha1.ObjectName(name)})
	w.must(infra.Create(w.ctx, c))
	return c
}

// patch takes a merge patch as YAML. Its field manager is kubectl, as a person's edit does.
func (w *world) patch(in *cluster, object client.Object, format string, args ...any) {
	w.t.Helper()
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	w.must(err)
	w.must(in.Patch(w.ctx, object, client.RawPatch(types.MergePatchType, patch), client.FieldOwner("kubectl-patch")))
}

// reconcileNow asks for a reconcile, and waits until it has been made.
func (w *world) reconcileNow(c *v1alpha1.UserCluster) {
	w.t.Helper()
	value := rand.String(8)
	w.patch(infra, c, `metadata: {annotations: {reconcile.fluxcd.io/requestedAt: %q}}`, value)
	w.Eventually(func() (string, error) {
		err := infra.Get(w.ctx, client.ObjectKeyFromObject(c), c)
		return c.Status.LastHandledReconcileAt, err
	}).Should(Equal(value))
}

// awaitReason waits for the reason of Ready, and returns its message. The object is then up to date.
func (w *world) awaitReason(c *v1alpha1.UserCluster, reason v1alpha1.UserClusterReason) (message string) {
	w.t.Helper()
	w.Eventually(func(g Gomega) {
		g.Expect(infra.Get(w.ctx, client.ObjectKeyFromObject(c), c)).To(Succeed())
		ready := meta.FindStatusCondition(c.Status.Conditions, v1alpha1.ConditionReady)
		g.Expect(ready).To(And(HaveField("Reason", string(reason)), HaveField("ObservedGeneration", c.Generation)))
		message = ready.Message
	}).Should(Succeed())
	return message
}

func (w *world) exists(in *cluster, object client.Object) bool {
	w.t.Helper()
	err := in.Get(w.ctx, client.ObjectKeyFromObject(object), object)
	if !apierrors.IsNotFound(err) {
		w.must(err)
	}
	return err == nil
}

func (w *world) awaitGone(in *cluster, object client.Object) {
	w.t.Helper()
	w.Eventually(w.exists).WithArguments(in, object).Should(BeFalse(), "%s is still there", object.GetName())
}

// worker is a VMI and, where the test has a user cluster, its Machine and Node.
type worker struct {
	vmi     *kubevirtv1.VirtualMachineInstance
	machine *machinev1.Machine
	node    *corev1.Node
}

// marked makes a worker that must leave its host. An empty cluster name leaves the VMI unlabelled.
func (w *world) marked(clusterName string) worker {
	w.t.Helper()
	name := "worker-" + rand.String(5)
	made := worker{
		vmi:     &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: name, Labels: map[string]string{"cluster.x-k8s.io/cluster-name": clusterName}}},
		machine: &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}},
		node:    &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}},
	}
	if w.user != nil {
		made.node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		made.machine.Status.NodeRef = &corev1.ObjectReference{Kind: "Node", Name: name}
		w.must(w.user.Create(w.ctx, made.node))
		w.must(w.user.Create(w.ctx, made.machine))
	}
	made.vmi.Spec.EvictionStrategy = new(kubevirtv1.EvictionStrategyExternal)
	made.vmi.Status = kubevirtv1.VirtualMachineInstanceStatus{Phase: kubevirtv1.Running, NodeName: host, EvacuationNodeName: host}
	w.must(infra.Create(w.ctx, made.vmi))
	return made
}

// statusOf returns the zero Answer for a VMI that has none.
func (w *world) statusOf(v worker) (status v1alpha1.Answer) {
	w.t.Helper()
	stored := &kubevirtv1.VirtualMachineInstance{}
	w.must(infra.Get(w.ctx, client.ObjectKeyFromObject(v.vmi), stored))
	if text, found := stored.Annotations[v1alpha1.StatusAnnotation]; found {
		w.must(json.Unmarshal([]byte(text), &status))
	}
	return status
}

func (w *world) awaitStatusAnnotation(v worker, reason v1alpha1.Reason) {
	w.t.Helper()
	w.Eventually(w.statusOf).WithArguments(v).Should(HaveField("Reason", reason))
}

func (w *world) leaseHolder() string {
	w.t.Helper()
	lease := &coordinationv1.Lease{}
	w.must(w.user.Get(w.ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "evacuator"}, lease))
	return *lease.Spec.HolderIdentity
}

// metric returns -1 if the hub has no such series.
func (w *world) metric(hub *harness.Manager, series string) float64 {
	w.t.Helper()
	text, err := hub.Metrics(w.ctx)
	w.must(err)
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(text)
	if match == nil {
		return -1
	}
	value, err := strconv.ParseFloat(match[1], 64)
	w.must(err)
	return value
}

func (w *world) seriesOf(name string, c *v1alpha1.UserCluster) string {
	return fmt.Sprintf(`%s{user_cluster="%s/%s"}`, name, c.Namespace, c.Name)
}

func policy(name string) *v1alpha1.EvacuationPolicy {
	return &v1alpha1.EvacuationPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func secret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}
