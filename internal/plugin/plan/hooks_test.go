package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

func TestHooksAreListedInTheOrderInWhichTheyWouldRun(t *testing.T) {
	g := NewWithT(t)
	hooks := policy.Resolve(&v1alpha1.EvacuationPolicy{Spec: v1alpha1.EvacuationPolicySpec{Hooks: []v1alpha1.Hook{
		{Name: "chat", When: v1alpha1.HookFinished},
		{Name: "wipe", When: v1alpha1.HookAfterDrain, OnFailure: v1alpha1.FailureContinue},
		{Name: "move", When: v1alpha1.HookBeforeDrain},
		{Name: "tell", When: v1alpha1.HookAnnounced},
	}}}).Hooks
	g.Expect((&VM{Hooks: hooksFor(hooks, true, true)}).remarks()).To(HaveExactElements(
		HaveField("Message", "tell runs at Announced"),
		HaveField("Message", "move runs at BeforeDrain, and must succeed"),
		HaveField("Message", "wipe runs at AfterDrain"),
		HaveField("Message", "chat runs at Finished"),
	))
	g.Expect(hooksFor(hooks, false, true)).To(ConsistOf(HaveField("Name", "tell"), HaveField("Name", "chat")), "a migration has no drain")
	g.Expect(hooksFor(hooks, true, false)).To(And(HaveLen(3), Not(ContainElement(HaveField("Name", "wipe")))))
}
