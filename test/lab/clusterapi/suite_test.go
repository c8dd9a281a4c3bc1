package clusterapi_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
)

// The tests share one lab, each in a scenario of its own.
var (
	shared        *lab.Lab
	plain, hosted *fixture.Site
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	// The tests mostly wait, so the number of cores is too low a default. -parallel still overrides this.
	if err := flag.Set("test.parallel", "12"); err != nil {
		return err
	}
	shared, err = lab.Start(context.Background(), lab.Options{
		Dir:     os.Getenv("LAB_DIR"),
		Tenants: []lab.TenantOptions{{Name: "plain", ClusterAPI: true}, {Name: "hosted", HyperShift: true}},
	})
	if err != nil {
		return err
	}
	defer shared.Stop()
	if plain, err = fixture.Connect(harness.SiteOf(shared, shared.Tenants[0])); err != nil {
		return err
	}
	if hosted, err = fixture.Connect(harness.SiteOf(shared, shared.Tenants[1])); err != nil {
		return err
	}
	m.Run()
	return nil
}

// world is a test with one host and one pool.
type world struct {
	*WithT
	*fixture.Scenario
	t    *testing.T
	ctx  context.Context
	host string
	pool *fixture.Pool
}

func newWorld(t *testing.T, site *fixture.Site) *world {
	t.Helper()
	w := &world{WithT: NewWithT(t), Scenario: site.Scenario(""), t: t, ctx: t.Context()}
	w.SetDefaultEventuallyTimeout(90 * time.Second)
	w.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	w.SetDefaultConsistentlyDuration(3 * time.Second) // Cluster API reconciles an object at most once a second
	w.SetDefaultConsistentlyPollingInterval(500 * time.Millisecond)
	hosts, err := w.AddHosts(w.ctx, 1)
	w.must(err)
	w.host = hosts[0]
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	w.Expect(err).NotTo(HaveOccurred())
}

// create makes the world's pool of one, and returns the name of its Machine, VMI and Node.
func (w *world) create() string {
	w.t.Helper()
	var err error
	w.pool, err = w.Pool("workers").On(w.host, 1).Create(w.ctx)
	w.must(err)
	return w.machines()[0].GetName()
}

func (w *world) machines() []fixture.Machine {
	w.t.Helper()
	machines, err := w.pool.ListMachines(w.ctx)
	w.must(err)
	return machines
}

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.Managed.Namespace, Name: name}
}

func (w *world) machine(name string) *clusterv1.Machine {
	w.t.Helper()
	machine := &clusterv1.Machine{ObjectMeta: w.meta(name)}
	w.must(w.Management.Get(w.ctx, client.ObjectKeyFromObject(machine), machine))
	return machine
}

func (w *world) node(name string) *corev1.Node {
	w.t.Helper()
	var node corev1.Node
	w.must(w.User.Get(w.ctx, client.ObjectKey{Name: name}, &node))
	return &node
}

func (w *world) patch(obj client.Object, format string, args ...any) {
	w.t.Helper()
	w.must(w.Management.Patch(w.ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

func (w *world) annotate(obj client.Object, key, value string) {
	w.t.Helper()
	w.must(fixture.Annotate(w.ctx, w.Management, obj, key, value))
}

func named(name string) OmegaMatcher { return HaveField("GetName()", name) }

func deleting() OmegaMatcher { return HaveField("GetDeletionTimestamp()", Not(BeNil())) }
