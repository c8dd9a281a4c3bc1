// Package decide says what to do about one VMI. It is a pure function of a
// snapshot and the time, shared by the reconciler, the dry run and the plan.
//
// Two rules make it safe to act on. A step comes only once the record holds
// every claim and intent behind it. And no step or progress may rest on a
// snapshot from a cache.
package decide

import (
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

const (
	// MaxRecheck is the longest that a blocker goes without another look.
	MaxRecheck = 10 * time.Second

	// A wait that no watch ends is polled at a twentieth of its length so far,
	// which adds at most that share to it.
	pollShare = 20
	minPoll   = 100 * time.Millisecond
	maxPoll   = 5 * time.Second
)

// Decision is what to record and what to do.
type Decision struct {
	// Needs is a part that the snapshot lacks. If it is set, nothing else is.
	Needs snapshot.Part
	// Status is the record's next status.
	Status v1alpha1.EvacuationStatus
	// Advances is true if Status changes something that later decisions rest on.
	Advances bool
	// Withholds is true if a step would follow but for that. Step is then nil:
	// store the status, observe afresh and decide again.
	Withholds bool
	// DeleteAtOnce is set if the step, withheld or not, is the deletion of this
	// Machine, and a record that names it in its spec needs no status first.
	DeleteAtOnce *v1alpha1.Reference
	// Step is nil if there is nothing to do but wait.
	Step step.Step
	// RecheckAfter is when to decide again if nothing changes. It is zero for a finished record.
	RecheckAfter time.Duration
}

// NeedsLiveSnapshot reports whether the decision may be followed only if its snapshot came from no cache.
func (d Decision) NeedsLiveSnapshot() bool {
	return d.Needs != "" || d.Advances || d.Step != nil
}

// Func is the type of Next, Preview and DryRun.
type Func func(*snapshot.Snapshot, time.Time) Decision

// Next decides the next step, or what blocks it and until when.
func Next(s *snapshot.Snapshot, now time.Time) Decision {
	decision := decide(s, now, false)
	announced := decision.DeleteAtOnce != nil && record.Stored(s.Record) && ptr.Equal(decision.DeleteAtOnce, s.Record.Spec.DeleteAtOnce)
	if decision.Advances && decision.Step != nil && !announced {
		decision.Step, decision.Withholds = nil, true
	}
	return decision
}

// Preview is Next for looking: it passes over bookkeeping and notice, to the first step or wait that matters.
func Preview(s *snapshot.Snapshot, now time.Time) Decision {
	return decide(s, now, true)
}

func decide(s *snapshot.Snapshot, now time.Time, preview bool) Decision {
	t := &strategy.Turn{Snapshot: s, Now: now, Status: s.Record.Status.DeepCopy(), Preview: preview}
	// Claims are derived anew each time, so any wait ahead of the step that needs one withdraws it.
	t.Status.Claimed = undo.ChangesOf(s.Node).Draining
	t.Status.SurgeClaimed = t.Status.SurgeClaimed && undo.DetachedOf(s.Machine) != nil
	t.Status.Phase = v1alpha1.PhaseWaiting
	if t.Status.Claimed {
		t.Status.Phase = v1alpha1.PhaseDraining
	}

	// A node that has begun to give up its duties keeps its turn.
	t.Status.Claimed = t.Status.Claimed || s.Record.Status.Claimed && strategy.HooksBegun(t.Status, v1alpha1.HookBeforeDrain)

	presumeDeletion(t)
	result := course(t)
	if result.Needs == "" && (result.Step == nil || result.Reason != "" || preview) {
		// Last, and only beside a wait, because the answer costs a request and changes no step.
		result.Needs = noteSource(t)
	}
	if result.Needs != "" {
		return Decision{Needs: result.Needs}
	}
	report(t, result)
	return Decision{
		Status:       *t.Status,
		Advances:     !equality.Semantic.DeepEqual(progress(*t.Status), progress(s.Record.Status)),
		DeleteAtOnce: immediateDeletion(t, result.Step),
		Step:         result.Step,
		RecheckAfter: recheckAfter(t, result),
	}
}

// progress strips a status of what only describes it.
func progress(status v1alpha1.EvacuationStatus) v1alpha1.EvacuationStatus {
	status.Phase, status.Blocker, status.Conditions, status.Source = "", nil, nil, ""
	return status
}

// PollAfter returns when to look again at a wait that no watch ends, given its length so far.
func PollAfter(waited time.Duration) time.Duration {
	return min(max(waited/pollShare, minPoll), maxPoll)
}

func recheckAfter(t *strategy.Turn, result strategy.Result) time.Duration {
	if t.Status.Phase.Finished() {
		return 0
	}
	after := MaxRecheck
	if !result.PollSince.IsZero() {
		after = PollAfter(t.Now.Sub(result.PollSince))
	}
	for _, moment := range []time.Time{result.Until, timeOf(t.Status.Deadline), timeOf(t.Status.ForceAt)} {
		if moment.After(t.Now) {
			after = min(after, moment.Sub(t.Now))
		}
	}
	return after
}
