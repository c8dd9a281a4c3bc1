package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
)

func (s *scene) turnReady(ready bool, numbers ...int) {
	for _, number := range numbers {
		s.setReady(s.vm(number), ready)
	}
	s.pass(0)
}

// keeps fails if one of the VMs is being removed or restarted.
func (s *scene) keeps(numbers ...int) {
	s.t.Helper()
	for _, number := range numbers {
		if v := s.vm(number); v.vmi == nil || v.vmi.DeletionTimestamp != nil || v.vmi.Host != oldHost || s.set != nil && !v.machine.Alive() {
			s.t.Fatalf("%s has gone: %+v", v.name, s.status(number))
		}
	}
}

func TestANodeThatIsDeadAloneNeedsNoBudget(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], maxUnavailable: 0}")
	s.pdbBlocks = true
	s.turnReady(false, 1)
	s.marks(1)
	s.waits(1, v1alpha1.ReasonBudgetExhausted, "")

	s.pass(node.DeadAfter)
	s.waits(1, v1alpha1.ReasonVMILeaving, "Machine vm01 is being deleted; waiting for machine-controller to drain its node and remove the VM from host host-7")
}

func TestASlowGuestClockDoesNotTurnAFlapIntoDeath(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], maxUnavailable: 0}")
	s.marks(1)
	for range 30 {
		s.setReady(s.vm(1), false)
		node.Condition(s.vm(1).node, "Ready").LastTransitionTime.Time = s.now.Add(-6 * time.Minute)
		s.pass(0)
		s.pass(15 * time.Second)
		s.keeps(1)
		s.turnReady(true, 1)
	}
}

func TestAPartitionIsNotTakenForDeath(t *testing.T) {
	for name, test := range map[string]struct {
		shape  poolShape
		policy string
	}{
		"Delete":                    {four, "strategies: [Delete]"},
		"Replace, and then Delete":  {four, "{}"},
		"Restart":                   {fourNoMachines, "strategies: [Restart]"},
		"a budget for all the pool": {four, "{strategies: [Delete], maxUnavailable: 100%}"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, test.shape, test.policy)
			s.turnReady(false, 1, 2, 3, 4)
			s.marks(1, 2, 3)
			s.pass(time.Hour)
			s.pass(time.Hour)
			s.keeps(1, 2, 3)
			s.waits(3, v1alpha1.ReasonSeveralNodesDown, "Node node-vm03 is down together with node-vm01, node-vm02, node-vm04, so their pods may still run behind a broken network. "+
				"No node of the cluster is Ready; repair the network, or remove the nodes that are really dead")

			// The last node to come back is not dead either.
			s.turnReady(true, 2, 3, 4)
			s.pass(time.Minute)
			s.keeps(1)
		})
	}
}

func TestAPartitionInMidDrainTakesNoNode(t *testing.T) {
	s := newScene(t, four, "{}")
	s.pdbBlocks = true
	s.marks(1, 2, 3)
	s.playOut()
	s.waits(3, v1alpha1.ReasonPDBBlocked, "")
	s.turnReady(false, 1, 2, 3, 5, 6, 7)
	s.pass(time.Hour)
	s.keeps(1, 2, 3)
	NewWithT(t).Expect(s.firstBlocker()).To(And(HavePrefix("SeveralNodesDown"), ContainSubstring("must keep 3 of 4 nodes serving and has 1")))
}

func TestSeveralDeadNodesGoWithinTheBudgets(t *testing.T) {
	for policy, outcome := range map[string]v1alpha1.Outcome{
		"{strategies: [Delete], maxUnavailable: 2}":               v1alpha1.OutcomeDeleted,
		"{strategies: [Replace], maxUnavailable: 0}":              v1alpha1.OutcomeReplaced,
		"{strategies: [Delete], deadline: 2m, onDeadline: Force}": v1alpha1.OutcomeForced,
	} {
		t.Run(policy, func(t *testing.T) {
			s := newScene(t, four, policy)
			s.pdbBlocks = true
			s.turnReady(false, 1, 2)
			s.marks(1, 2)
			s.playOut()
			s.pass(node.DeadAfter)
			s.playOut()
			s.ended(outcome, 1, 2)
		})
	}
}

func TestAHostThatIsDownIsNamed(t *testing.T) {
	const wayOut = ". The infra admin must bring it back, or make sure that it is powered off and taint it with node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
	dies := func(t *testing.T, readable bool) *scene {
		t.Helper()
		s := newScene(t, four, "{strategies: [Delete], deadline: 1h, onDeadline: Force}")
		s.pdbBlocks = true
		s.marks(1)
		s.host.Readable, s.host.Down, s.vm(1).vmi.GracePeriodSeconds = readable, true, 600
		s.turnReady(false, 1, 2)
		return s
	}
	t.Run("at once, with the right to read hosts", func(t *testing.T) {
		s := dies(t, true)
		s.waits(1, v1alpha1.ReasonHostDown, "Host host-7 is down, so the VM cannot leave it"+wayOut)
		s.endures()
		s.waits(1, v1alpha1.ReasonHostDown, "")
		s.host.Down = false
		s.playOut()
		s.ended(v1alpha1.OutcomeForced, 1)
	})
	t.Run("otherwise once the VMI is overdue", func(t *testing.T) {
		s := dies(t, false)
		s.pass(time.Hour)
		s.playOut()
		s.pass(10 * time.Minute)
		s.waits(1, v1alpha1.ReasonVMILeaving, "")
		s.pass(2 * time.Minute)
		s.waits(1, v1alpha1.ReasonHostDown, "The VMI is still there long after its grace period, so host host-7 is probably down"+wayOut)
	})
}
