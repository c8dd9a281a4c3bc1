// Package clusterapi tests the built hub against the lab's real Cluster API, under the roles that it ships with.
package clusterapi

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	labclusterapi "github.com/evacuator/evacuator/test/lab/clusterapi"
)

var (
	shared *lab.Lab
	// account is the hub's kubeconfig.
	account harness.Kubeconfig
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	// The two Clusters share a namespace.
	ctx, namespace := context.Background(), labclusterapi.HyperShiftNamespace("hosted")
	shared, err = lab.Start(ctx, lab.Options{Dir: os.Getenv("LAB_DIR"), Tenants: []lab.TenantOptions{
		{Name: "plain", ClusterAPI: true, InfraNamespace: namespace}, {Name: "hosted", HyperShift: true, InfraNamespace: namespace},
	}})
	if err != nil {
		return err
	}
	defer shared.Stop()
	if account, err = harness.SetupHub(ctx, shared.Dir, harness.Kubeconfig(shared.Infra.Kubeconfig), "cluster-api", "cluster-api-discovery"); err != nil {
		return err
	}
	m.Run()
	return nil
}

// world is one tenant with a hub of its own, and a pool with one node on each of two hosts.
type world struct {
	*WithT
	*fixture.Scenario
	t     *testing.T
	ctx   context.Context
	hosts []string
	pool  *fixture.Pool
}

func newWorld(t *testing.T, tenant *lab.Tenant, hubKubeconfig harness.Kubeconfig) *world {
	t.Parallel()
	w := &world{WithT: NewWithT(t), t: t}
	var cancel context.CancelFunc
	w.ctx, cancel = context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	w.SetDefaultEventuallyTimeout(90 * time.Second)
	w.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	hub, err := harness.StartHub(w.ctx, harness.HubOptions{
		Kubeconfig: hubKubeconfig, LogFile: filepath.Join(t.TempDir(), "log"),
		Flags: []string{"--log-debug", "--discover-cluster-api", "--watch-label-selector=shard=" + tenant.Name},
	})
	w.must(err)
	t.Cleanup(func() {
		hub.Stop()
		if t.Failed() {
			t.Log(hub.Log())
		}
		w.Expect(hub.Log()).NotTo(ContainSubstring("forbidden"))
	})
	site, err := fixture.Connect(harness.SiteOf(shared, tenant))
	w.must(err)
	w.Scenario = site.Scenario("")
	w.hosts, err = w.AddHosts(w.ctx, 2)
	w.must(err)
	w.pool, err = w.Pool("workers").On(w.hosts[0], 1).On(w.hosts[1], 1).Create(w.ctx)
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	w.Expect(err).NotTo(HaveOccurred())
}

// kubectl acts on the tenant's Cluster or UserCluster, as the infra admin.
func (w *world) kubectl(verb, kind string, args ...string) (string, error) {
	return harness.Kubeconfig(w.InfraKubeconfig).Kubectl(w.ctx, append([]string{verb, "--namespace", w.InfraNamespace, kind, w.Managed.Name}, args...)...)
}

func (w *world) run(verb, kind string, args ...string) string {
	w.t.Helper()
	output, err := w.kubectl(verb, kind, args...)
	w.must(err)
	return output
}

// condition returns the reason and message of one of the UserCluster's conditions, after the generation that it is about.
func (w *world) condition(name string) (string, error) {
	return w.kubectl("get", "usercluster", fmt.Sprintf(`--output=jsonpath={range .status.conditions[?(@.type==%q)]}{.observedGeneration} {.reason}: {.message}{end}`, name))
}

// enable is all that onboarding takes. The second label only picks this test's hub.
func (w *world) enable() {
	w.t.Helper()
	w.run("label", "cluster", v1alpha1.EnabledLabel+"=true", "shard="+w.ClusterName)
	w.Eventually(w.condition).WithArguments(v1alpha1.ConditionReady).Should(HavePrefix("1 Succeeded"))
	w.Eventually(w.lease).ShouldNot(BeNil())
}

func (w *world) setPolicy(spec string) {
	w.t.Helper()
	w.run("patch", "usercluster", "--type=merge", `--patch={"spec":{"policies":[{"name":"default","spec":`+spec+`}]}}`)
	w.Eventually(w.condition).WithArguments(v1alpha1.ConditionReady).Should(HavePrefix("2 Succeeded"))
}

func (w *world) lease() (*coordinationv1.Lease, error) {
	return lookup.Find[coordinationv1.Lease](w.ctx, w.Infra, client.ObjectKey{Namespace: w.InfraNamespace, Name: "evacuator-" + w.Managed.Name})
}

// request asks the pool's first VM to leave its host, which is cordoned, and returns it.
func (w *world) request() fixture.Member {
	w.t.Helper()
	members, err := w.pool.Members(w.ctx)
	w.must(err)
	member := members[0]
	w.must(w.Cordon(w.ctx, member.Host))
	vmi, err := w.VMI(w.ctx, member.VMI)
	w.must(err)
	request, err := json.Marshal(v1alpha1.Request{VMIUID: vmi.UID, Host: member.Host, At: metav1.Now()})
	w.must(err)
	w.must(fixture.Annotate(w.ctx, w.Infra, vmi, v1alpha1.RequestAnnotation, string(request)))
	return member
}

// evacuation returns a field of the status of the member's Evacuation.
func (w *world) evacuation(member fixture.Member, field string) (string, error) {
	return harness.Kubeconfig(w.UserKubeconfig).Kubectl(w.ctx, "get", "evacuation", member.VMI+"-1", "--output=jsonpath={.status."+field+"}")
}

func (w *world) awaitOffboarded() {
	w.t.Helper()
	w.Eventually(w.kubectl).WithArguments("get", "usercluster", "--ignore-not-found").Should(BeEmpty())
	w.Expect(w.lease()).To(BeNil())
}
