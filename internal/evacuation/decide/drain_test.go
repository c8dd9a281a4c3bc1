package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

func (s *scene) hookSucceeds(number int, name string) {
	run := s.status(number).Hook(name)
	run.State, run.Done = v1alpha1.HookStateSucceeded, true
	s.pass(0)
}

func TestANodeThatWasUncordonedDuringItsLastHookIsDrainedAgain(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], hooks: [{name: wipe, when: AfterDrain}]}")
	s.marks(1)
	s.playOut()
	s.waits(1, v1alpha1.ReasonHookRunning, "Hook wipe is starting")

	s.vm(1).node.Spec.Unschedulable, s.vm(1).pods, s.pdbBlocks = false, []workload.Pod{{Created: s.now}}, true
	s.hookSucceeds(1, "wipe")
	s.waits(1, v1alpha1.ReasonPDBBlocked, "")
}

func TestANodeWhoseHookHasBegunKeepsItsClaim(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], maxUnavailable: 2, hooks: [{name: leave, when: BeforeDrain}]}")
	s.marks(1, 2, 3)
	s.waits(3, v1alpha1.ReasonBudgetExhausted, "")
	s.setReady(s.vm(4), false)
	s.hookSucceeds(1, "leave")
	s.waits(1, v1alpha1.ReasonPodsLeaving, "")
	s.waits(2, v1alpha1.ReasonHookRunning, "")
}

func TestFinishedHooksRunIfSomeoneElseWasQuicker(t *testing.T) {
	s := newScene(t, four, "hooks: [{name: chat, when: Finished}]")
	s.terminate(s.vm(1).machine)
	s.marks(1)
	s.playOut()
	s.ended(v1alpha1.OutcomeRemovedExternally, 1)
	NewWithT(t).Expect(s.status(1).Hooks).To(ConsistOf(HaveField("Name", "chat")))
}

func TestAPodThatComesBackIsJudgedByWhatItTolerates(t *testing.T) {
	for name, test := range map[string]struct {
		ignoresCordon bool
		after         time.Duration
		want          v1alpha1.Reason
	}{
		"one that ignores the cordon is evicted once more": {true, time.Second, v1alpha1.ReasonVMILeaving},
		"one that beat a slow cordon is drained":           {false, time.Second, v1alpha1.ReasonPodsLeaving},
		"so is one that came much later":                   {false, time.Hour, v1alpha1.ReasonPodsLeaving},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, four, "strategies: [Delete]")
			s.marks(1)
			arrives := func(after time.Duration) {
				s.now = s.now.Add(after)
				s.vm(1).pods = []workload.Pod{{Created: s.now, IgnoresCordon: test.ignoresCordon}}
				s.pass(time.Second)
			}
			arrives(test.after)
			NewWithT(t).Expect(s.vm(1).pods[0].Terminating).To(BeTrue())
			s.waits(1, v1alpha1.ReasonPodsLeaving, "")

			arrives(time.Second)
			s.waits(1, test.want, "")
		})
	}
}

func TestAHoldOutlastsTheNodesDeath(t *testing.T) {
	s := newScene(t, four, "strategies: [Delete]")
	s.marks(1)
	s.annotate(s.vm(1).node, v1alpha1.HoldUntilAnnotation, "2027-02-01T00:00:00Z")
	s.setReady(s.vm(1), false)
	s.pass(0)
	s.pass(node.DeadAfter)
	s.waits(1, v1alpha1.ReasonHeld, "")
}

func TestForceGoesOnIfThePodsCannotBeRead(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], deadline: 1h, onDeadline: Force}")
	s.pdbBlocks = true
	s.marks(1)
	s.now = s.now.Add(time.Hour)
	for range 10 {
		if i := s.think(s.vm(1), decide.Next); i.snapshot.Pods == nil {
			s.carryOut(i)
		}
		s.now = s.now.Add(decide.MaxRecheck)
	}
	NewWithT(t).Expect(s.vm(1).machine.DeletionTimestamp).NotTo(BeNil())
}
