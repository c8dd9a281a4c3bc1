package watcher

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// longestLead is the most by which waits end ahead of a forcing deadline.
const longestLead = 15 * time.Minute

// deadline is that of a policy or of a request.
type deadline struct {
	at     time.Time
	forces bool
	// lead is how long before it a graceful drain may begin.
	lead time.Duration
}

func leadOf(available time.Duration) time.Duration { return min(max(available/2, 0), longestLead) }

// deadlinesOf returns the deadlines of one version of an Evacuation. The policy may be nil.
func (t *checker) deadlinesOf(evacuation *Evacuation, policy *Policy) (deadlines []deadline) {
	start := evacuation.Spec.StartedAt.Time
	if policy != nil {
		length := policy.Spec.Deadline.Duration
		own := deadline{at: start.Add(length + evacuation.pausedFor()), forces: policy.Spec.OnDeadline == "Force"}
		if own.forces {
			own.lead = leadOf(length)
		}
		deadlines = append(deadlines, own)
	}
	if requested := t.requestedDeadline(evacuation); !requested.IsZero() {
		fixed := deadline{at: requested, forces: true, lead: leadOf(requested.Sub(start))}
		// A pause does not stop this clock. But if one outlasts it, the graceful drain still gets its lead.
		if resumed := t.lastResume(evacuation); !resumed.Before(requested) {
			fixed.at = resumed.Add(fixed.lead)
		}
		deadlines = append(deadlines, fixed)
	}
	return deadlines
}

// requestedDeadline returns the deadline of the VMI's request, or zero. No scenario changes a request.
func (t *checker) requestedDeadline(evacuation *Evacuation) (at time.Time) {
	t.infras.ever(func(i Infra) bool {
		if vmi := i.VMIs[evacuation.Spec.VMI.Name]; vmi != nil && vmi.UID == evacuation.Spec.VMI.UID {
			at = decode[struct{ Deadline metav1.Time }]([]byte(vmi.Annotations[RequestAnnotation])).Deadline.Time
		}
		return !at.IsZero()
	})
	return at
}

// lastResume returns when the last pause before this version of the Evacuation ended, or zero.
// A pause in the middle of a forced drain does not count, since the graceful drain has had its time.
func (t *checker) lastResume(evacuation *Evacuation) (at time.Time) {
	var earlier *Evacuation
	t.users.ever(func(u User) bool {
		version := u.Evacuations[evacuation.Name]
		if earlier != nil && version != nil && earlier.Status.PausedSince != nil && version.Status.PausedSince == nil && !earlier.forceHasBegun() {
			at = earlier.Status.PausedSince.Add(version.pausedFor() - earlier.pausedFor())
		}
		earlier = version
		return version == evacuation
	})
	return at
}

// earliestOf returns the least of the times that the deadlines give, or zero if none gives one.
func earliestOf(deadlines []deadline, timeOf func(deadline) time.Time) time.Time {
	var times []time.Time
	for _, d := range deadlines {
		if at := timeOf(d); !at.IsZero() {
			times = append(times, at)
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (d deadline) due() time.Time { return d.at }

func (d deadline) forceAt() time.Time {
	if !d.forces {
		return time.Time{}
	}
	return d.at
}

// waitsEnd is rounded down to a second, as the time that the manager shows is.
func (d deadline) waitsEnd() time.Time { return d.at.Add(-d.lead).Truncate(time.Second) }

// readsUsableFor is the longest time between the manager's reads and the step that rests on them.
const readsUsableFor = 10 * time.Second

// noteForce works out whether a deadline forced the step. Someone may have deleted its Evacuation since that was read.
func (t *checker) noteForce(s *takenStep) {
	for _, m := range slices.Backward(t.users.until(s.userRevision).since(s.at.Add(-readsUsableFor))) {
		if evacuation := m.state.OpenEvacuationOf(s.vmi); evacuation != nil {
			s.forceAt = earliestOf(t.deadlinesOf(evacuation, m.state.Policies[s.pool]), deadline.forceAt)
			s.forced = !s.forceAt.IsZero() && !s.at.Before(s.forceAt)
			return
		}
	}
}

// checkNotice checks that a deadline cuts the notice period short by no more than its lead.
func (t *checker) checkNotice(s *takenStep) {
	if s.step != Cordon {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		evacuation, policy := u.OpenEvacuationOf(s.vmi), u.Policies[s.pool]
		if evacuation == nil || policy == nil || s.at.Sub(evacuation.Spec.StartedAt.Time) >= policy.Spec.Notice.Duration ||
			!s.at.Before(earliestOf(t.deadlinesOf(evacuation, policy), deadline.waitsEnd)) {
			return ""
		}
		return "came within the notice period, and no deadline was near"
	})
}

func (t *checker) checkForce(s *takenStep) {
	if s.step != DeletePod {
		return
	}
	if !s.forced {
		t.violation("harm: pod %s was deleted, although no forcing deadline had passed", s.Name)
	}
	if s.deleteOptions().GracePeriodSeconds != nil {
		t.violation("harm: pod %s was deleted with another grace period than its own", s.Name)
	}
}
