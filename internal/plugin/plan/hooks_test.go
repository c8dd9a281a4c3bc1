package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

func TestHooksAreListedInTheOrderInWhichTheyWouldRun(t *testing.T) {
	g := NewWithT(t)
	governing := &policy.Policy{Hooks: []v1alpha1.Hook{
		{Name: "chat", When: v1alpha1.HookFinished},
		{Name: "wipe", When: v1alpha1.HookAfterDrain, OnFailure: v1alpha1.FailureContinue},
		{Name: "move", When: v1alpha1.HookBeforeDrain},
	}}
	g.Expect((&VM{Hooks: hooksFor(governing, true)}).remarks()).To(HaveExactElements(
		HaveField("Message", "move runs at BeforeDrain, and must succeed"),
		HaveField("Message", "wipe runs at AfterDrain"),
		HaveField("Message", "chat runs at Finished"),
	))
	g.Expect(hooksFor(governing, false)).To(ConsistOf(HaveField("Name", "chat")), "a migration has no drain")
	g.Expect(hooksFor(nil, true)).To(BeEmpty())
}
