package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

func TestWaitNeverForces(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], deadline: 2h}")
	s.pdbBlocks = true
	s.marks(1, 2)
	s.pass(72 * time.Hour)
	s.waits(1, v1alpha1.ReasonPDBBlocked, "PodDisruptionBudget shop/web allows no disruption now and blocks shop/web-vm01")
	s.waits(2, v1alpha1.ReasonBudgetExhausted, "")
	NewWithT(t).Expect(meta.FindStatusCondition(s.status(1).Conditions, v1alpha1.ConditionDeadlineExceeded)).To(
		HaveField("Message", "The deadline passed at 2027-01-04T14:00:00Z; budgets and PodDisruptionBudgets are still honoured"))
}

func TestEachForcingDeadlineActsOnTime(t *testing.T) {
	for name, test := range map[string]struct {
		policy  string
		prepare func(*scene)
	}{
		"the policy's":           {"{strategies: [Delete], deadline: 1h, onDeadline: Force}", func(*scene) {}},
		"--max-delay":            {"{strategies: [Delete], deadline: 1m}", func(s *scene) { s.settings.MaxDelay = time.Hour }},
		"--max-delay, no policy": {"", func(s *scene) { s.settings.MaxDelay = time.Hour }},
		"--max-delay, bad policy": {
			"windows: [{start: '02:00', duration: 1h, timeZone: Mars/Olympus}]", func(s *scene) { s.settings.MaxDelay = time.Hour },
		},
		"a request's": {"strategies: [Replace]", func(s *scene) {
			s.annotate(s.vm(1).vmi, v1alpha1.RequestAnnotation,
				`{"vmiUID":"`+string(s.vm(1).vmi.UID)+`","host":"host-7","at":"2027-01-04T12:00:00Z","deadline":"2027-01-04T13:00:00Z"}`)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene(t, four, test.policy)
			s.pdbBlocks, s.hostsFull = true, true
			test.prepare(s)
			s.marks(1)
			s.pass(time.Hour - 2*time.Second)
			g.Expect(s.vm(1).pods[0].Terminating).To(BeFalse())
			g.Expect(s.think(s.vm(1), decide.Next).RecheckAfter).To(Equal(time.Second))

			s.pass(time.Second)
			g.Expect(s.vm(1).pods[0].Terminating).To(BeTrue())
			g.Expect(s.vm(1).node.Annotations).NotTo(HaveKey(machinecontroller.SkipEvictionAnnotation), "the pod is within its grace period")
			s.pass(gracePeriod)
			g.Expect(s.vm(1).node.Annotations).To(HaveKey(machinecontroller.SkipEvictionAnnotation))
			s.playOut()
			s.ended(v1alpha1.OutcomeForced, 1)
		})
	}
}

func TestAPausePostponesThePolicysDeadlineAndStopsEveryForce(t *testing.T) {
	g, s := NewWithT(t), newScene(t, four, "{strategies: [Delete], deadline: 1h, onDeadline: Force}")
	s.pdbBlocks, s.settings.MaxDelay = true, 4*time.Hour
	s.marks(1)
	s.paused = true
	s.pass(0)
	s.pass(2 * time.Hour)
	s.paused = false
	s.pass(0)
	s.waits(1, v1alpha1.ReasonPDBBlocked, "")
	g.Expect(s.status(1).ForceAt.UTC().Format(time.TimeOnly)).To(Equal("15:00:00"))

	s.paused = true
	s.pass(0)
	s.pass(24 * time.Hour)
	s.waits(1, v1alpha1.ReasonPaused, "The cluster is paused")
	g.Expect(s.vm(1).pods[0].Terminating).To(BeFalse())

	// The pause has outlasted --max-delay, so a graceful drain gets its lead first.
	s.paused = false
	s.pass(0)
	s.pass(15*time.Minute - time.Second)
	s.waits(1, v1alpha1.ReasonPDBBlocked, "")
	s.playOut()
	s.ended(v1alpha1.OutcomeForced, 1)
}

func TestHoldsAndWindowsEndAtTheDeadline(t *testing.T) {
	const weekend = "windows: [{days: [Sat], start: '02:00', duration: 4h, timeZone: Europe/Berlin}]"
	for name, test := range map[string]struct {
		policy, hold string
		reason       v1alpha1.Reason
		message      string
	}{
		"window": {weekend, "", v1alpha1.ReasonOutsideWindow, "The next window of policy default opens at 2027-01-09T02:00:00+01:00"},
		"hold":   {"", "2027-03-01T00:00:00+01:00", v1alpha1.ReasonHeld, "Node node-vm01 holds the drain until 2027-02-28T23:00:00Z"},
		"notice": {"notice: 5h", "", v1alpha1.ReasonNoticePeriod, "Node node-vm01 is on notice until 2027-01-04T17:00:00Z"},
		"malformed hold": {"", "soon\x1b[2J", v1alpha1.ReasonInvalidAnnotation,
			`Node node-vm01 has evacuator.dev/hold-until="soon\x1b[2J", which is not an RFC 3339 time; write it like 2027-01-09T04:00:00Z, or remove it`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, four, "strategies: [Delete]\ndeadline: 2h\n"+test.policy)
			if test.hold != "" {
				s.annotate(s.vm(1).node, v1alpha1.HoldUntilAnnotation, test.hold)
			}
			s.marks(1)
			s.waitsUntil(1, test.reason, test.message+"; the deadline ends this wait at 2027-01-04T14:00:00Z", "2027-01-04T14:00:00Z")
			s.pass(2 * time.Hour)
			s.waits(1, v1alpha1.ReasonPodsLeaving, "")
		})
	}
}

func TestAWindowOpensOnADaylightSavingNight(t *testing.T) {
	s := newScene(t, four, "windows: [{days: [Sun], start: '02:30', duration: 1h, timeZone: Europe/Berlin}]")
	s.now = time.Date(2027, time.March, 27, 12, 0, 0, 0, time.UTC)
	s.marks(1)
	s.waitsUntil(1, v1alpha1.ReasonOutsideWindow, "The next window of policy default opens at 2027-03-28T03:30:00+02:00", "2027-03-28T01:30:00Z")

	s.now = s.status(1).Blocker.Until.Time
	s.pdbBlocks = true
	s.playOut()
	s.pass(3 * time.Hour)
	s.waits(1, v1alpha1.ReasonPDBBlocked, "") // A drain that has begun outlasts its window.
}

func TestEveryBlockerIsLookedAtAgainWithinTenSeconds(t *testing.T) {
	s := newScene(t, four, "strategies: [Delete]")
	s.pdbBlocks = true
	s.marks(1, 2)
	s.pass(24 * time.Hour)
	for _, number := range []int{1, 2} {
		NewWithT(t).Expect(s.think(s.vm(number), decide.Next).RecheckAfter).To(And(BeNumerically(">", 0), BeNumerically("<=", 10*time.Second)))
	}
}

func TestAPauseDoesNotUseUpAForcedPodsGracePeriod(t *testing.T) {
	g, s := NewWithT(t), newScene(t, four, "strategies: [Delete]")
	s.pdbBlocks, s.settings.MaxDelay = true, time.Hour
	s.marks(1)
	s.now = s.now.Add(time.Hour)
	s.carryOut(s.think(s.vm(1), decide.Next))
	g.Expect(s.status(1).Reached(v1alpha1.StepForced)).To(BeTrue())
	s.paused = true
	s.pass(0)
	s.pass(time.Hour)

	s.paused = false
	s.pass(0)
	g.Expect(s.vm(1).pods[0].Terminating).To(BeTrue())
	g.Expect(s.vm(1).machine.DeletionTimestamp).To(BeNil())
}
