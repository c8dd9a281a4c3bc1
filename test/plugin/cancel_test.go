package plugin_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

// heldPool returns the VM on the home host of a pool whose drain begins and cannot end.
func heldPool(w *world) fixture.Member {
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	w.govern(pool, "strategies: [Delete]")
	_, err := pool.App("shop").MinAvailable(1).Create(w.t.Context())
	w.must(err)
	return members[0]
}

func expectUndone(w *world, member fixture.Member) {
	w.t.Helper()
	w.Eventually(w.statusOf(tenantViewer, "--all")).Should(endAs(member.VMI, v1alpha1.OutcomeCancelled))
	var node corev1.Node
	w.must(w.User.Get(w.t.Context(), client.ObjectKey{Name: member.Node}, &node))
	w.Expect(harness.Serves(&node)).To(BeTrue())
}

func TestUncordonLeavesTheMarkAndCancelClearsIt(t *testing.T) {
	w := newWorld(t, "mark")
	member := heldPool(w)
	w.must(w.Cordon(t.Context(), w.home))
	w.must(w.Mark(t.Context(), member.VMI))
	w.Eventually(w.statusOf(adminViewer)).Should(waitFor(member.VMI, v1alpha1.ReasonPDBNeverAllows))

	w.uncordon(w.home)
	w.Expect(w.run(3, adminViewer, "status", w.home)).To(And(ContainSubstring(member.VMI), ContainSubstring("run kubectl evacuator cancel "+w.home)))
	w.Expect(w.run(1, adminViewer, "cancel", w.home)).To(ContainSubstring("ask for the ClusterRole evacuator-infra-drainer"))
	w.Expect(w.vmi(member.VMI).IsMarkedForEviction()).To(BeTrue())

	w.Expect(w.run(0, admin, "cancel", w.home)).To(And(ContainSubstring("Cancelled 1 of 1"), ContainSubstring("Cleared")))
	w.Expect(w.vmi(member.VMI).IsMarkedForEviction()).To(BeFalse())
	expectUndone(w, member)
	w.Expect(w.run(0, admin, "cancel", w.home)).To(ContainSubstring("No VM has a request or a mark"))
}

func TestCancelAndUncordonEachStopARunningDrain(t *testing.T) {
	w := newWorld(t, "stop")
	member := heldPool(w)

	draining := w.start(admin, "drain", w.home)
	draining.says("PDBNeverAllows")
	w.uncordon(w.home)
	w.Expect(draining.exits(5)).To(ContainSubstring("kubectl evacuator cancel " + w.home))
	w.Expect(w.request(member.VMI)).NotTo(BeEmpty())

	draining = w.start(admin, "drain", w.home)
	draining.says("PDBNeverAllows")
	w.Expect(w.run(0, admin, "cancel", w.home)).To(And(ContainSubstring("Withdrawn"), ContainSubstring("still cordoned")))
	w.Expect(draining.exits(5)).To(ContainSubstring("withdrawn the request"))
	w.Expect(w.request(member.VMI)).To(BeEmpty())
	expectUndone(w, member)

	w.run(0, admin, "cancel", w.home, "--uncordon")
	w.Expect(w.cordoned(w.home)).To(BeFalse())
}

// KubeVirt's version belongs to a whole infra cluster, so this test has its own, with no tenant.
func TestCancelSaysWhenKubeVirtIsTooOld(t *testing.T) {
	t.Parallel()
	old, err := lab.Start(t.Context(), lab.Options{KubeVirt: kubevirt.Options{NoEvacuateCancel: true}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(old.Stop)
	oldSite, err := fixture.Connect(fixture.Options{InfraKubeconfig: old.Infra.Kubeconfig, InfraNamespace: metav1.NamespaceDefault, UserKubeconfig: old.Infra.Kubeconfig})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	w, root := newWorldAt(t, oldSite, "old"), harness.Kubeconfig(old.Infra.Kubeconfig)
	for _, name := range []string{"marked", "requested"} {
		w.must(w.Infra.Create(t.Context(), &kubevirtv1.VirtualMachineInstance{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.InfraNamespace, Name: name},
			Spec: kubevirtv1.VirtualMachineInstanceSpec{
				EvictionStrategy: new(kubevirtv1.EvictionStrategyExternal), NodeSelector: map[string]string{corev1.LabelHostname: w.home},
			},
		}))
		w.Eventually(w.vmi).WithArguments(name).Should(HaveField("Status.Phase", kubevirtv1.Running))
	}
	draining := w.start(root, "drain", w.home)
	draining.says("requested: Waiting")
	draining.interrupt().exits(130)
	w.must(w.Mark(t.Context(), "marked"))

	w.Expect(w.run(3, root, "cancel", w.home)).To(And(
		ContainSubstring("Cancelled 1 of 2"), MatchRegexp(`marked +Withdrawn +Unsupported`), ContainSubstring("(marked): this KubeVirt is too old")))
	w.Expect(w.request("requested")).To(BeEmpty())
	w.Expect(w.run(0, root, "doctor")).To(MatchRegexp(`warn +KubeVirt .* cannot clear a mark`))
}
