package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// noteDeadlines derives the deadlines from the record alone, so that a restart does not move them.
func noteDeadlines(t *strategy.Turn) {
	if !t.Pause.Holds() {
		endPause(t)
	} else if t.Status.PausedSince == nil {
		t.Status.PausedSince = new(v1alpha1.NewInstant(t.Now))
	}

	t.Status.Deadline, t.Status.ForceAt = nil, nil
	start := t.Record.Spec.StartedAt.Time
	if p := t.Policy; p != nil && p.Fault == nil && p.Deadline > 0 {
		// The policy's clock stands still during a pause.
		clock := t.Now
		if t.Status.PausedSince != nil {
			clock = t.Status.PausedSince.Time
		}
		addDeadline(t, start.Add(p.Deadline).Add(time.Duration(t.Status.PausedMilliseconds)*time.Millisecond), clock, p.Forces)
	}
	if t.MaxDelay > 0 {
		addDeadline(t, start.Add(t.MaxDelay), t.Now, true)
	}
	if request, _ := predicate.Request(t.VMI); request != nil && request.Deadline != nil && !request.Deadline.IsZero() {
		addDeadline(t, request.Deadline.Time, t.Now, true)
	}
}

func endPause(t *strategy.Turn) {
	if since := t.Status.PausedSince; since != nil {
		t.Status.PausedMilliseconds += max(t.Now.Sub(since.Time).Milliseconds(), 0)
		t.Status.PausedSince = nil
	}
}

func addDeadline(t *strategy.Turn, at, clock time.Time, forces bool) {
	deadline := wholeSecond(at)
	passed := !clock.Before(deadline.Time)
	t.Overdue = t.Overdue || passed
	if t.Status.Deadline == nil || deadline.Before(t.Status.Deadline) {
		t.Status.Deadline = deadline
	}
	if !forces {
		return
	}
	t.Forced = t.Forced || passed
	if t.Status.ForceAt == nil || deadline.Before(t.Status.ForceAt) {
		t.Status.ForceAt = deadline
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
