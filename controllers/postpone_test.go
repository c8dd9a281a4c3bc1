package controllers_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
)

func TestTheTimeSinceAMaintenanceWasAnnouncedCountsAsNotice(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], notice: 3h, maxUnavailable: 2}")
	onTime, early := tn.addWorker("on-time"), tn.addWorker("early")
	tn.plan(time.Now().Add(time.Hour), onTime)
	tn.plan(time.Now().Add(24*time.Hour), early)
	tn.start()
	tn.nodeComesTo(onTime, plannedCondition())
	tn.nodeComesTo(early, plannedCondition())
	toldAt := node.Condition(current(tn, user, onTime.node), corev1.NodeMaintenancePlanned).LastTransitionTime

	tn.skip(2 * time.Hour)
	tn.request(onTime)
	tn.request(early)
	noticeEnd := func(w *worker) time.Time {
		return tn.record(w, 1, blockedBy(v1alpha1.ReasonNoticePeriod)).Status.Blocker.Until.Time
	}
	tn.Expect(noticeEnd(onTime)).To(BeTemporally("==", toldAt.Add(3*time.Hour)))
	tn.Expect(noticeEnd(early)).To(BeTemporally(">=", toldAt.Add(5*time.Hour)), "it was told of a later time")

	tn.skip(time.Hour)
	tn.machineGoes(onTime)
	tn.machineStays(early)
}

func TestAPauseEndsAtItsTime(t *testing.T) {
	tn := newTenant(t)
	w, malformed := tn.addWorker("a"), tn.addWorker("malformed")
	end := time.Now().Add(time.Hour).Truncate(time.Second)
	tn.pause()
	tn.annotate(user, tn.namespace(), v1alpha1.PausedUntilAnnotation, end.Format(time.RFC3339))
	tn.annotate(user, malformed.node, v1alpha1.PausedAnnotation, "")
	tn.annotate(user, malformed.node, v1alpha1.PausedUntilAnnotation, "Monday")
	tn.start()
	tn.mark(w, malformed)
	tn.Expect(tn.record(w, 1, blockedBy(v1alpha1.ReasonPaused)).Status.Blocker.Until.Time).To(BeTemporally("==", end))
	tn.Expect(tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonPaused)).Until.Time).To(BeTemporally("==", end))

	tn.skip(time.Until(end) - 2*time.Second) // No event tells of the end itself.
	tn.machineGoes(w)
	tn.Expect(tn.holds(malformed, v1alpha1.ReasonPaused)).To(ContainSubstring(`annotation is "Monday" and not a time`))
}
