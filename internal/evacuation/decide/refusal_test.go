package decide_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
)

func refusing(prefix string) func(step.Step) bool {
	return func(s step.Step) bool { return strings.HasPrefix(s.Describe(), prefix) }
}

func TestARefusedStepGivesWayAtItsStrategysTimeout(t *testing.T) {
	for refused, shape := range map[string]poolShape{
		"migrate VMI":           fourMigratable,
		"exempt Node node-vm01": four,
		"detach Machine":        four,
		"take Node node-vm05":   four,
	} {
		t.Run(refused, func(t *testing.T) {
			s := newScene(t, shape, "{migrate: {timeout: 10m}, replace: {timeout: 10m}}")
			s.refuses = refusing(refused)
			s.marks(1)
			s.playOut()
			s.pass(8 * time.Minute)
			s.waits(1, v1alpha1.ReasonStepFailed, "")

			s.pass(time.Minute)
			s.playOut()
			NewWithT(t).Expect(s.status(1)).To(And(
				HaveField("Phase", v1alpha1.PhaseSucceeded),
				HaveField("PassedOver", ContainElement(And(HaveField("GaveUp", true), HaveField("Message", ContainSubstring("within 10m0s")))))))
		})
	}
}

func TestARefusedAbortNeverGivesWay(t *testing.T) {
	s := newScene(t, fourMigratable, "{}")
	s.refuses = refusing("abort migration")
	s.marks(1)
	s.pass(time.Hour)
	s.pass(time.Hour)
	s.waits(1, v1alpha1.ReasonStepFailed, "")
	NewWithT(t).Expect(s.counted()).To(HaveLen(4))
	s.keeps(1)
}

func TestACrashBeforeTheDetachIsNoRefusal(t *testing.T) {
	s := newScene(t, four, "{}")
	for s.mark(s.vm(1), true); s.records["vm01"] == nil || !s.status(1).Reached(v1alpha1.StepDetachTried); {
		s.carryOut(s.think(s.vm(1), decide.Next))
	}
	s.pass(time.Hour)
	s.playOut()
	s.ended(v1alpha1.OutcomeReplaced, 1)
}
