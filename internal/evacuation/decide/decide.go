// Package decide says what to do about one VMI. It is a pure function of a snapshot and the time, which
// the reconciler, the dry run and the plan share. Start with evaluate.go.
//
// Two rules make its decisions safe to act on. A step is returned only once the stored Evacuation holds
// the budget claim and the intent behind it, so a crash loses nothing. And a decision that makes progress
// may be followed only if its snapshot was read live, not from a cache.
package decide

import (
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

const (
	// MaxRecheck is the longest time between two checks of a blocker.
	MaxRecheck = 10 * time.Second

	// Where no watch reports the end of a wait, we poll at a twentieth of the time waited so far. Polling
	// then adds at most 5% to the wait.
	pollShare = 20
	minPoll   = 250 * time.Millisecond
	maxPoll   = 5 * time.Second
)

// Decision is what to record and what to do.
type Decision struct {
	// Needs names a part that the snapshot lacks: fill it in and decide again. If it is set, nothing else
	// is.
	Needs snapshot.Part
	// Status is the record's next status.
	Status v1alpha1.EvacuationStatus
	// Advances is true if Status records progress that later decisions rely on, and not only a new
	// description.
	Advances bool
	// StoreFirst is true if a step is due, but only after Status has been stored. Step is then nil: store
	// the status, observe again and decide again.
	StoreFirst bool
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
	if (decision.Advances || !record.Stored(s.Record)) && decision.Step != nil {
		decision.Step, decision.StoreFirst = nil, true
	}
	return decision
}

// Preview is Next for a plan or a dry run. It skips bookkeeping, and returns the first step or wait that
// the tenant would notice.
func Preview(s *snapshot.Snapshot, now time.Time) Decision {
	return decide(s, now, true)
}

// Resume returns the Evaluation behind a status that has been decided, with its policy and deadlines, for looking further ahead.
func Resume(s *snapshot.Snapshot, status *v1alpha1.EvacuationStatus, now time.Time) *strategy.Evaluation {
	e := &strategy.Evaluation{Snapshot: s, Now: now, Status: status.DeepCopy(), Preview: true}
	notePolicy(e)
	noteDeadlines(e)
	return e
}

func decide(s *snapshot.Snapshot, now time.Time, preview bool) Decision {
	e := &strategy.Evaluation{Snapshot: s, Now: now, Status: s.Record.Status.DeepCopy(), Preview: preview}
	// Claims on the budget are worked out anew in each decision. So an evacuation that has to wait for
	// something else, before it has begun to drain, gives its claim up.
	e.Status.Claimed = undo.ChangesOf(s.Node).Draining
	e.Status.SurgeClaimed = e.Status.SurgeClaimed && undo.DetachedOf(s.Machine) != nil
	e.Status.Phase = v1alpha1.PhaseWaiting
	if e.Status.Claimed {
		e.Status.Phase = v1alpha1.PhaseDraining
	}

	// Once a BeforeDrain hook has run, the node may no longer be doing its work, so it keeps its claim.
	e.Status.Claimed = e.Status.Claimed || s.Record.Status.Claimed && strategy.HooksBegun(e.Status, v1alpha1.HookBeforeDrain)

	adoptDeleteAtOnce(e)
	result := evaluate(e)
	if result.Needs == "" && (result.Step == nil || result.Reason != "" || preview) {
		// Finding the source costs a request and changes no step, so it is done only while there is a wait
		// anyway.
		result.Needs = noteSource(e, result.Reason)
	}
	if result.Needs == "" {
		result = blameHost(e, result)
	}
	if result.Needs != "" {
		return Decision{Needs: result.Needs}
	}
	report(e, result)
	return Decision{
		Status:       *e.Status,
		Advances:     advances(s.Record.Status, *e.Status),
		Step:         result.Step,
		RecheckAfter: recheckAfter(e, result),
	}
}

// progress returns the status without the fields that only describe it to people.
func progress(status v1alpha1.EvacuationStatus) v1alpha1.EvacuationStatus {
	status.Phase, status.Blocker, status.Conditions, status.Source, status.Workloads = "", nil, nil, "", nil
	status.Addresses = nil // The CRD of release v0.1 drops them, so no step may wait for them to be stored.
	return status
}

// blank reports whether a status records no progress yet.
func blank(status v1alpha1.EvacuationStatus) bool {
	return !advances(v1alpha1.EvacuationStatus{}, status)
}

func advances(from, to v1alpha1.EvacuationStatus) bool {
	return !equality.Semantic.DeepEqual(progress(from), progress(to))
}

// PollAfter returns when to check a wait again whose end no watch reports, given how long it has lasted.
func PollAfter(waited time.Duration) time.Duration {
	return min(max(waited/pollShare, minPoll), maxPoll)
}

func recheckAfter(e *strategy.Evaluation, result strategy.Result) time.Duration {
	if e.Status.Phase.Finished() {
		return 0
	}
	after := MaxRecheck
	if !result.PollSince.IsZero() {
		after = max(PollAfter(e.Now.Sub(result.PollSince)), result.MinPollInterval)
	}
	for _, moment := range []time.Time{result.Until, result.RecheckAt, timeOf(e.Status.Deadline), timeOf(e.Status.ForceAt)} {
		if moment.After(e.Now) {
			after = min(after, moment.Sub(e.Now))
		}
	}
	return after
}
