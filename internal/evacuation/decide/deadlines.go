package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// noteDeadlines works out the deadlines from stored times, so that a restart of the manager does not move
// them.
func noteDeadlines(e *strategy.Evaluation) {
	resumes := !e.Pause.Holds() && e.Status.PausedSince != nil
	if !e.Pause.Holds() {
		endPause(e)
	} else if e.Status.PausedSince == nil {
		e.Status.PausedSince = new(v1alpha1.NewInstant(e.Now))
	}

	e.Status.Deadline, e.Status.ForceAt, e.WaitsEnd = nil, nil, time.Time{}
	start := e.Record.Spec.StartedAt.Time
	if p := e.Policy; p != nil && p.Fault == nil && p.Deadline > 0 {
		// The policy's clock stands still during a pause.
		clock := e.Now
		if e.Status.PausedSince != nil {
			clock = e.Status.PausedSince.Time
		}
		addDeadline(e, start.Add(p.Deadline).Add(time.Duration(e.Status.PausedMilliseconds)*time.Millisecond), clock, p.Forces, p.Deadline)
	}
	if e.MaxDelay > 0 {
		addFixedDeadline(e, start.Add(e.MaxDelay), resumes)
	}
	if request, _ := predicate.Request(e.VMI); request != nil && request.Deadline != nil && !request.Deadline.IsZero() {
		addFixedDeadline(e, request.Deadline.Time, resumes)
	}
	if resumes && !e.Status.Reached(v1alpha1.StepDeleted) {
		// A pause must not use up the time that a forced drain gives pods to shut down.
		e.Status.Retract(v1alpha1.StepForced, v1alpha1.StepPodsDeleted)
	}
}

func endPause(e *strategy.Evaluation) {
	if since := e.Status.PausedSince; since != nil {
		e.Status.PausedMilliseconds += max(e.Now.Sub(since.Time).Milliseconds(), 0)
		e.Status.PausedSince = nil
	}
}

// addFixedDeadline adds a forcing deadline that a pause does not stop. If a pause has
// outlasted it, a graceful drain still comes first, and gets its lead from the pause's end.
func addFixedDeadline(e *strategy.Evaluation, at time.Time, resumes bool) {
	available := at.Sub(e.Record.Spec.StartedAt.Time)
	if resumes && !e.Now.Before(at) && !e.Status.Reached(v1alpha1.StepForced) {
		e.Status.Retract(v1alpha1.StepResumed)
		e.Status.Reach(v1alpha1.StepResumed, e.Now)
	}
	if resumedAt, resumed := e.Status.TimeOf(v1alpha1.StepResumed); resumed && !resumedAt.Before(at) {
		at = resumedAt.Add(policy.Lead(available))
	}
	addDeadline(e, at, e.Now, true, available)
}

// addDeadline notes one deadline. clock is the time to compare it with, which stands still while a pause
// postpones it, and available is the time from the evacuation's start to the deadline.
func addDeadline(e *strategy.Evaluation, at, clock time.Time, forces bool, available time.Duration) {
	deadline := WholeSecond(at)
	waitsEnd := deadline.Time
	if forces {
		waitsEnd = at.Add(-policy.Lead(available)).Truncate(time.Second)
	}
	if e.WaitsEnd.IsZero() || waitsEnd.Before(e.WaitsEnd) {
		e.WaitsEnd = waitsEnd
	}
	passed := !clock.Before(deadline.Time)
	e.Overdue = e.Overdue || passed
	if e.Status.Deadline == nil || deadline.Before(e.Status.Deadline) {
		e.Status.Deadline = deadline
	}
	if !forces {
		return
	}
	e.Forced = e.Forced || passed
	if e.Status.ForceAt == nil || deadline.Before(e.Status.ForceAt) {
		e.Status.ForceAt = deadline
	}
}

// WholeSecond rounds up to what the API can store, so that nothing happens ahead of the time shown.
func WholeSecond(at time.Time) *metav1.Time {
	if at.IsZero() {
		return nil
	}
	return new(metav1.NewTime(at.Add(time.Second - time.Nanosecond).Truncate(time.Second).UTC()))
}

func timeOf(at *metav1.Time) time.Time {
	if at == nil {
		return time.Time{}
	}
	return at.Time
}
