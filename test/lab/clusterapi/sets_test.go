package clusterapi_test

// These tests hold Cluster API to what Evacuator relies on, and upstream does not promise.
// The rest of that is in the end-to-end scenarios for Cluster API.

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const hashLabel = clusterv1.MachineDeploymentUniqueLabel

func (w *world) setOf(machine string) *clusterv1.MachineSet {
	w.t.Helper()
	set := &clusterv1.MachineSet{ObjectMeta: w.meta(metav1.GetControllerOf(w.machine(machine)).Name)}
	w.must(w.Management.Get(w.ctx, client.ObjectKeyFromObject(set), set))
	return set
}

// detach removes the hash label until the set has made another Machine, whose name it returns.
func (w *world) detach(name string) (replacement string) {
	w.t.Helper()
	before := w.machines()
	w.Eventually(func(g Gomega) {
		w.patch(w.machine(name), `{"metadata":{"labels":{%q:null}}}`, hashLabel)
		added := slices.DeleteFunc(w.machines(), func(m fixture.Machine) bool {
			return slices.ContainsFunc(before, func(old fixture.Machine) bool { return old.GetUID() == m.GetUID() })
		})
		g.Expect(added).To(HaveLen(1))
		replacement = added[0].GetName()
	}).Should(Succeed())
	return replacement
}

func (w *world) reattach(name string) {
	w.t.Helper()
	w.patch(w.machine(name), `{"metadata":{"labels":{%q:%q}}}`, hashLabel, w.setOf(name).Spec.Selector.MatchLabels[hashLabel])
}

func (w *world) awaitAvailable(name string) {
	w.t.Helper()
	w.Eventually(w.machine).WithArguments(name).Should(haveCondition(clusterv1.MachineAvailableCondition, metav1.ConditionTrue))
}

func haveCondition(conditionType string, status metav1.ConditionStatus) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", conditionType), HaveField("Status", status))))
}

func TestAMachineThatIsGivenBackCanBeTheOneThatItsSetDeletes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	old := w.create()
	w.patch(&clusterv1.MachineDeployment{ObjectMeta: w.meta(w.pool.Name)}, `{"spec":{"deletion":{"order":"Oldest"}}}`)
	replacement := w.detach(old)
	w.awaitAvailable(replacement)

	w.reattach(old)
	w.Eventually(w.machines).Should(ConsistOf(And(named(replacement), Not(deleting()))))
}

func TestARolloutDeletesADetachedMachineWithItsSet(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	old := w.create()
	w.must(w.pool.SetKnob(w.ctx, knob.NeverBoots, "true"))
	replacement := w.detach(old)
	set := w.setOf(old)

	w.must(w.pool.SetKnob(w.ctx, knob.NeverBoots, ""))
	w.must(w.pool.RollOut(w.ctx))
	w.Eventually(w.machines).ShouldNot(ContainElement(And(named(old), Not(deleting()))))
	w.Expect(w.machines()).To(ContainElement(And(Not(named(old)), Not(named(replacement)), HaveField("Node", Not(BeEmpty())))), "the rollout's own Machine comes first")
	w.Expect(w.Management.Get(w.ctx, client.ObjectKeyFromObject(set), set)).To(MatchError(ContainSubstring("not found")))
}
