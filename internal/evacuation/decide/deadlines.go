package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// noteDeadlines works out the deadlines from stored times, so that a restart of the manager does not move
// them.
func noteDeadlines(e *strategy.Evaluation) {
	if !e.Pause.Holds() {
		endPause(e)
	} else if e.Status.PausedSince == nil {
		e.Status.PausedSince = new(v1alpha1.NewInstant(e.Now))
	}

	e.Status.Deadline, e.Status.ForceAt = nil, nil
	start := e.Record.Spec.StartedAt.Time
	if p := e.Policy; p != nil && p.Fault == nil && p.Deadline > 0 {
		// The policy's clock stands still during a pause.
		clock := e.Now
		if e.Status.PausedSince != nil {
			clock = e.Status.PausedSince.Time
		}
		addDeadline(e, start.Add(p.Deadline).Add(time.Duration(e.Status.PausedMilliseconds)*time.Millisecond), clock, p.Forces)
	}
	if e.MaxDelay > 0 {
		addDeadline(e, start.Add(e.MaxDelay), e.Now, true)
	}
	if request, _ := predicate.Request(e.VMI); request != nil && request.Deadline != nil && !request.Deadline.IsZero() {
		addDeadline(e, request.Deadline.Time, e.Now, true)
	}
}

func endPause(e *strategy.Evaluation) {
	if since := e.Status.PausedSince; since != nil {
		e.Status.PausedMilliseconds += max(e.Now.Sub(since.Time).Milliseconds(), 0)
		e.Status.PausedSince = nil
	}
}

func addDeadline(e *strategy.Evaluation, at, clock time.Time, forces bool) {
	deadline := wholeSecond(at)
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

// wholeSecond rounds up to what the API can store, so that nothing happens ahead of the time shown.
func wholeSecond(at time.Time) *metav1.Time {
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
