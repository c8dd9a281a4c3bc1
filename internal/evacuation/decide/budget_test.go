package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/node"
)

func TestEachStrategyKeepsCapacityWhenMostOfAPoolSharesAHost(t *testing.T) {
	for name, test := range map[string]struct {
		shape   poolShape
		policy  string
		fewest  int
		outcome v1alpha1.Outcome
	}{
		"no policy":            {four, "", 1, v1alpha1.OutcomeDeleted},
		"Migrate":              {fourMigratable, "{}", 4, v1alpha1.OutcomeMigrated},
		"Replace":              {four, "{}", 4, v1alpha1.OutcomeReplaced},
		"Replace, one by one":  {four, "maxSurge: 1", 4, v1alpha1.OutcomeReplaced},
		"Delete":               {four, "strategies: [Delete]", 3, v1alpha1.OutcomeDeleted},
		"percentages round up": {four, "{strategies: [Delete], maxUnavailable: 26%}", 2, v1alpha1.OutcomeDeleted},
		"Restart":              {fourNoMachines, "strategies: [Restart]", 3, v1alpha1.OutcomeRestarted},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, test.shape, test.policy)
			s.marks(1, 2, 3)
			s.playOut()
			s.ended(test.outcome, 1, 2, 3)
			NewWithT(t).Expect([]int{s.fewest, s.serving()}).To(Equal([]int{test.fewest, 4}))
		})
	}
}

func TestAPoolOfOneNodeIsEvacuatedWithinItsBudget(t *testing.T) {
	s := newScene(t, poolShape{size: 1, machines: true}, "{}")
	s.marks(1)
	s.playOut()
	s.ended(v1alpha1.OutcomeReplaced, 1)
	NewWithT(t).Expect(s.fewest).To(Equal(1))
}

func TestEarliestDeadlineGoesFirstThenTheOldest(t *testing.T) {
	s := newScene(t, four, "strategies: [Delete]")
	s.paused = true
	s.marks(3)
	s.marks(1)
	s.annotate(s.vm(2).vmi, v1alpha1.RequestAnnotation,
		`{"vmiUID":"`+string(s.vm(2).vmi.UID)+`","host":"host-7","at":"2027-01-04T12:00:02Z","deadline":"2027-01-05T00:00:00Z"}`)
	s.pass(0)
	s.paused = false
	s.marks()

	s.waits(2, v1alpha1.ReasonPodsLeaving, "Waiting for pods to leave: shop/web-vm02")
	s.waits(1, v1alpha1.ReasonBudgetExhausted,
		"Pool MachineDeployment/workers must keep 3 of 4 nodes serving (maxUnavailable 1) and would have 1; not serving: node-vm02; ahead in line: node-vm03")
	s.playOut()
	third, _ := s.status(3).TimeOf(v1alpha1.StepCordoned)
	first, _ := s.status(1).TimeOf(v1alpha1.StepCordoned)
	NewWithT(t).Expect(third).To(BeTemporally("<", first))
}

func TestAHeldNodeDoesNotHoldUpTheQueue(t *testing.T) {
	s := newScene(t, four, "strategies: [Delete]")
	s.annotate(s.vm(1).node, v1alpha1.HoldUntilAnnotation, "2027-02-01T00:00:00Z")
	s.marks(1)
	s.marks(3)
	s.playOut()
	s.waits(1, v1alpha1.ReasonHeld, "")
	s.ended(v1alpha1.OutcomeDeleted, 3)
}

func TestANodeThatTheTenantHasCordonedDoesNotWaitForThoseThatWaitForIt(t *testing.T) {
	s := newScene(t, four, "strategies: [Delete]")
	s.vm(4).node.Spec.Unschedulable = true
	s.marks(1, 4)
	s.playOut()
	s.ended(v1alpha1.OutcomeDeleted, 1, 4)
	NewWithT(t).Expect(s.fewest).To(Equal(3))
}

func TestANodeThatNeededNoBudgetWaitsForItOnceTheTenantUncordonsIt(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], hooks: [{name: wipe, when: AfterDrain}]}")
	s.setReady(s.vm(4), false)
	s.vm(1).node.Spec.Unschedulable, s.vm(1).pods = true, nil
	s.marks(1)
	s.playOut()
	s.waits(1, v1alpha1.ReasonHookRunning, "")

	s.vm(1).node.Spec.Unschedulable = false
	s.pass(0)
	s.waits(1, v1alpha1.ReasonBudgetExhausted, "")
	NewWithT(t).Expect(s.vm(1).node.Spec.Unschedulable).To(BeFalse())
}

func TestUnreadyAndBootingNodesDoNotServe(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], maxUnavailable: 2}")
	s.setReady(s.vm(4), false)
	s.hostsFull = true
	s.marks(1, 2)
	s.playOut()
	s.ended(v1alpha1.OutcomeDeleted, 1)
	s.waits(2, v1alpha1.ReasonBudgetExhausted,
		"Pool MachineDeployment/workers must keep 2 of 4 nodes serving (maxUnavailable 2) and would have 1; not serving: node-vm04, vm05")
}

func TestANodeServesOnlyWithItsMachinesLabels(t *testing.T) {
	for name, test := range map[string]struct {
		policy  string
		size    int
		reason  v1alpha1.Reason
		message string
	}{
		"as a replacement": {"{}", 4, v1alpha1.ReasonReplacementPending, "Waiting for a replacement to serve: machine-controller has not labelled Node node-vm05"},
		"in the budget": {"strategies: [Delete]", 5, v1alpha1.ReasonBudgetExhausted,
			"Pool MachineDeployment/workers must keep 4 of 5 nodes serving (maxUnavailable 1) and would have 3; not serving: node-vm05"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, four, test.policy)
			s.scale(test.size)
			s.marks(1)
			s.runSet()
			newcomer := s.vm(5)
			newcomer.machine.NodeLabels = map[string]string{"gpu": "true"}
			s.boot(newcomer)
			s.pass(time.Second)
			s.waits(1, test.reason, test.message)

			// machine-controller leaves a value that the Node already has.
			metav1.SetMetaDataLabel(&newcomer.node.ObjectMeta, "gpu", "another")
			s.touch(newcomer.node)
			s.pass(time.Second)
			s.waits(1, v1alpha1.ReasonPodsLeaving, "")
		})
	}
}

func TestAnUnlabelledNodeOfTheControlPlaneHoldsTheOthers(t *testing.T) {
	s := newScene(t, poolShape{size: 3, machines: true, controlPlane: true}, "{strategies: [Delete], maxUnavailable: 3}")
	joining := s.vm(3)
	joining.machine.NodeLabels, joining.node.Labels = joining.node.Labels, nil
	s.marks(1)
	s.waits(1, v1alpha1.ReasonControlPlaneGuard, "A control-plane node goes only while every other one serves; not serving: node-vm03")
}

func TestANodeIsDrainedAsSoonAsItsOwnReplacementServes(t *testing.T) {
	s := newScene(t, four, "{}")
	s.setReady(s.vm(4), false)
	s.marks(1, 2)
	s.runSet()
	s.boot(s.vm(6))
	s.pass(time.Second)
	s.waits(1, v1alpha1.ReasonPodsLeaving, "")
	s.waitsUntil(2, v1alpha1.ReasonReplacementPending, "Waiting for a replacement to serve: booting: vm05", "2027-01-04T12:20:00Z")

	// The used replacement releases no second node, even with its record gone.
	s.hostsFull = true
	s.playOut()
	s.ended(v1alpha1.OutcomeReplaced, 1)
	delete(s.records, "vm01")
	s.playOut()
	s.waits(2, v1alpha1.ReasonReplacementPending, "")
}

func TestADetachmentThatArrivesLateDoesNotCountOnAUsedReplacement(t *testing.T) {
	s := newScene(t, four, "strategies: [Replace]")
	s.marks(1)
	s.runSet()
	s.boot(s.vm(5))
	s.pass(time.Second)
	s.waits(1, v1alpha1.ReasonPodsLeaving, "")

	s.mark(s.vm(2), true)
	late := s.delayMachineUpdate(2)
	s.waits(1, v1alpha1.ReasonReplacementPending, "Waiting until Machine vm02 is detached, so that it does not count on the new Node node-vm05 too")

	s.hostsFull = true
	s.carryOut(late)
	s.playOut()
	s.ended(v1alpha1.OutcomeReplaced, 1)
	s.waits(2, v1alpha1.ReasonReplacementPending, "Waiting for a replacement to serve: booting: vm06")
}

func TestAnOldCancelWaitsForASetThatHasJustLostAnotherMachine(t *testing.T) {
	s := newScene(t, four, "strategies: [Replace]")
	s.marks(1)
	s.cancelsTheFirst()
	s.runSet()
	s.now = s.now.Add(time.Minute) // The manager is down.

	s.mark(s.vm(2), true)
	s.reconcile(func(i *intention) bool { return i.vm == s.vm(2) && s.counting(i) })
	s.pass(0)
	s.waits(1, v1alpha1.ReasonRollingBack, "Waiting to see whether MachineSet workers-1234 still creates the replacement")

	s.playOut()
	s.ended(v1alpha1.OutcomeCancelled, 1)
	if len(s.scaledAway) != 1 || s.scaledAway[0] < "vm05" {
		t.Errorf("the set deleted %v, want one of the replacements", s.scaledAway)
	}
}

func TestACancelKeepsAReplacementThatAnotherEvacuationHasJustTaken(t *testing.T) {
	for _, draining := range []bool{true, false} {
		s := newScene(t, four, "strategies: [Replace]")
		s.pdbBlocks = draining
		s.marks(1, 2)
		s.runSet()
		s.boot(s.vm(5))
		s.boot(s.vm(6))
		s.mark(s.vm(2), false)
		late := s.delayMachineUpdate(2)
		if finished := s.status(1).Phase.Finished(); finished == draining {
			t.Fatalf("vm01 is %s, and waits for %+v", s.status(1).Phase, s.status(1).Blocker)
		}

		s.carryOut(late)
		s.playOut()
		s.ended(v1alpha1.OutcomeCancelled, 2)
		if taken := s.status(1).ReplacementNode; taken != "node-vm05" || len(s.scaledAway) != 1 || s.scaledAway[0] != "vm06" {
			t.Errorf("vm01 relies on %s, and the set deleted %v", taken, s.scaledAway)
		}
	}
}

func TestACancelGivesNothingBackWhileItsReplacementIsBeingReplaced(t *testing.T) {
	s := newScene(t, four, "strategies: [Replace]")
	s.pdbBlocks = true
	s.marks(1)
	s.runSet()
	s.boot(s.vm(5))
	s.pass(time.Second)
	s.mark(s.vm(5), true)
	late := s.delayMachineUpdate(5)

	// The cancel chooses the newest Machine, which a scale-up has brought, just before its replacement is detached.
	s.scale(5)
	s.runSet()
	s.mark(s.vm(1), false)
	s.reconcile(func(i *intention) bool { return i.vm == s.vm(1) && !s.vm(6).machine.DeleteFirst && s.counting(i) })
	s.carryOut(late)

	s.pdbBlocks = false
	s.playOut()
	s.playOut()
	s.ended(v1alpha1.OutcomeCancelled, 1)
	s.ended(v1alpha1.OutcomeReplaced, 5)
}

func TestEveryQueuedNodeIsTaintedBeforeTheFirstDrain(t *testing.T) {
	s := newScene(t, four, "strategies: [Delete]")
	s.mark(s.vm(1), true)
	s.pass(0)
	s.waitsUntil(1, v1alpha1.ReasonNoticePeriod, "", "2027-01-04T12:00:01Z") // For the host's other marks.
	s.mark(s.vm(2), true)
	s.now = s.now.Add(5 * time.Second)
	s.carryOut(s.think(s.vm(1), decide.Next))
	s.waits(1, v1alpha1.ReasonNoticePeriod, "Waiting until the other nodes in line are tainted: vm02")

	s.pass(0)
	s.waits(1, v1alpha1.ReasonPodsLeaving, "")
	NewWithT(t).Expect(node.HasTaint(s.vm(2).node, v1alpha1.EvacuatingTaint)).To(BeTrue())
}

func TestMaxSurge(t *testing.T) {
	s := newScene(t, four, "maxSurge: 25%")
	s.marks(1, 2, 3)
	s.waits(1, v1alpha1.ReasonReplacementPending, "")
	s.waits(3, v1alpha1.ReasonSurgeExhausted, "Pool MachineDeployment/workers may boot 1 at a time (maxSurge 25%); being replaced: node-vm01; ahead in line: node-vm02")
}

func TestNoDeadlineOverridesTheControlPlaneGuard(t *testing.T) {
	s := newScene(t, threeControlling, "{strategies: [Restart], maxUnavailable: 3, deadline: 1m, onDeadline: Force}")
	s.setReady(s.vm(3), false)
	s.marks(1, 2)
	s.pass(time.Hour)
	s.waits(1, v1alpha1.ReasonControlPlaneGuard, "A control-plane node goes only while every other one serves; not serving: node-vm03")

	s.setReady(s.vm(3), true)
	s.fewest = 3
	s.playOut()
	s.ended(v1alpha1.OutcomeForced, 1, 2)
	NewWithT(t).Expect(s.fewest).To(Equal(2))
}

func TestSomeoneElsesRestartReleasesNothingUntilTheNodeIsBack(t *testing.T) {
	removeVMI := func(s *scene) {
		s.hostsFull = true
		s.terminate(s.vm(1).vmi)
		s.playOut()
		s.waits(1, v1alpha1.ReasonNodeRestarting, "")
	}
	t.Run("the next control-plane node waits", func(t *testing.T) {
		s := newScene(t, threeControlling, "strategies: [Restart]")
		s.pdbBlocks = true
		s.marks(1, 2)
		removeVMI(s)
		s.waits(2, v1alpha1.ReasonControlPlaneGuard, "")

		// Not even once its Node is gone and its new VMI is marked.
		s.vm(1).node = nil
		s.marks(1)
		s.pass(time.Hour)
		s.waits(2, v1alpha1.ReasonControlPlaneGuard, "")
	})
	t.Run("the replacement stays", func(t *testing.T) {
		g, s := NewWithT(t), newScene(t, poolShape{size: 1, machines: true}, "{}")
		s.pdbBlocks = true
		s.marks(1)
		s.playOut()
		removeVMI(s)
		g.Expect(s.scaledAway).To(BeEmpty())
		s.hostsFull = false
		s.playOut()
		s.ended(v1alpha1.OutcomeRemovedExternally, 1)
		g.Expect(s.fewest).To(Equal(1))
	})
}

func TestARestartKeepsItsClaimUntilTheNodeIsBack(t *testing.T) {
	for name, shape := range map[string]poolShape{"workers": fourNoMachines, "control plane": threeControlling} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, shape, "strategies: [Restart]")
			s.hostsFull = true
			s.marks(1, 2)
			s.playOut()
			s.waits(1, v1alpha1.ReasonNodeRestarting, "The VMI has left host host-7; waiting for its Node to be Ready with a new boot ID")

			s.vm(1).node = nil // as a cloud controller would
			s.playOut()
			NewWithT(t).Expect(s.vm(2).serves()).To(BeTrue())

			s.hostsFull = false
			s.playOut()
			s.ended(v1alpha1.OutcomeRestarted, 1, 2)
		})
	}
}
