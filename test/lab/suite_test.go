package lab_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

// The tests share one lab, each in a scenario of its own.
var (
	shared *lab.Lab
	site   *fixture.Site
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	// The tests mostly wait, so the number of cores is too low a default. -parallel still overrides this.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return err
	}
	shared, err = lab.Start(context.Background(), lab.Options{
		Dir:      os.Getenv("LAB_DIR"),
		KubeVirt: kubevirt.SideBySide(),
		Tenants:  []lab.TenantOptions{{Name: "alpha", CloudController: true}},
	})
	if err != nil {
		return err
	}
	defer shared.Stop()
	if site, err = connect(shared, shared.Tenants[0]); err != nil {
		return err
	}
	m.Run()
	return nil
}

func connect(l *lab.Lab, tenant *lab.Tenant) (*fixture.Site, error) {
	return fixture.Connect(fixture.Options{
		InfraKubeconfig: l.Infra.Kubeconfig,
		InfraNamespace:  tenant.InfraNamespace,
		UserKubeconfig:  tenant.Kubeconfig,
		ClusterName:     tenant.Name,
		Managed:         tenant.Managed,
	})
}

// world is a parallel test with a scenario of two hosts.
type world struct {
	*WithT
	*fixture.Scenario
	t           *testing.T
	home, spare string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	return newWorldAt(t, site)
}

func newWorldAt(t *testing.T, site *fixture.Site) *world {
	t.Helper()
	w := &world{WithT: NewWithT(t), Scenario: site.Scenario(""), t: t}
	w.SetDefaultEventuallyTimeout(30 * time.Second)
	w.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	w.SetDefaultConsistentlyDuration(600 * time.Millisecond) // two of machine-controller's polls
	w.SetDefaultConsistentlyPollingInterval(200 * time.Millisecond)
	hosts, err := w.AddHosts(t.Context(), 2)
	w.Expect(err).NotTo(HaveOccurred())
	w.home, w.spare = hosts[0], hosts[1]
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	w.Expect(err).NotTo(HaveOccurred())
}

// create returns the pool and its members, those on the home host first.
func (w *world) create(builder *fixture.PoolBuilder) (*fixture.Pool, []fixture.Member) {
	w.t.Helper()
	pool, err := builder.Create(w.t.Context())
	w.must(err)
	members, err := pool.Members(w.t.Context())
	w.must(err)
	return pool, members
}

// createVM makes the pool's only member, without a Machine, on the home host.
func (w *world) createVM(builder *fixture.PoolBuilder) (*fixture.Pool, fixture.Member) {
	w.t.Helper()
	pool, members := w.create(builder.WithoutMachines().On(w.home, 1))
	return pool, members[0]
}

func (w *world) infraMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.InfraNamespace, Name: name}
}

func (w *world) vmi(name string) *kubevirtv1.VirtualMachineInstance {
	w.t.Helper()
	vmi, err := w.VMI(w.t.Context(), name)
	w.must(err)
	return vmi
}

func (w *world) node(name string) *corev1.Node {
	w.t.Helper()
	var node corev1.Node
	w.must(w.User.Get(w.t.Context(), client.ObjectKey{Name: name}, &node))
	return &node
}

func (w *world) host(name string) *corev1.Node {
	w.t.Helper()
	var host corev1.Node
	w.must(w.Infra.Get(w.t.Context(), client.ObjectKey{Name: name}, &host))
	return &host
}

func (w *world) launcher(vmiName string) *corev1.Pod {
	w.t.Helper()
	pod, err := w.Launcher(w.t.Context(), vmiName)
	w.must(err)
	return pod
}

// latest returns a function, for Eventually, that reads the object anew.
func latest[T any, P interface {
	*T
	client.Object
}](w *world, cluster client.Reader, obj P) func() (P, error) {
	return func() (P, error) {
		fresh := P(new(T))
		return fresh, cluster.Get(w.t.Context(), client.ObjectKeyFromObject(obj), fresh)
	}
}

// exists returns a function, for Eventually, that tells whether the object is there.
func (w *world) exists(cluster client.Reader, obj client.Object) func() (bool, error) {
	return func() (bool, error) {
		err := cluster.Get(w.t.Context(), client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object))
		return err == nil, client.IgnoreNotFound(err)
	}
}

func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}

func beRefused(code int, message string) OmegaMatcher {
	return And(
		BeAssignableToTypeOf(&apierrors.StatusError{}),
		HaveField("ErrStatus.Code", BeEquivalentTo(code)),
		HaveField("ErrStatus.Message", ContainSubstring(message)),
	)
}

func haveCondition(conditionType string, status corev1.ConditionStatus) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", BeEquivalentTo(conditionType)), HaveField("Status", status))))
}
