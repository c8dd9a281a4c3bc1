// Package strategy has the ways to get a VMI off its host, and to undo them. All of it is pure: a stage
// reads an Evaluation, notes progress in its Status and returns a Result.
package strategy

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// Evaluation is the input and the working state of one decision.
type Evaluation struct {
	*snapshot.Snapshot
	Now time.Time
	// Status is the record's next status. Record.Status is the stored one.
	Status *v1alpha1.EvacuationStatus
	// Policy is nil if none applies.
	Policy *policy.Policy
	// Overdue is true once any deadline has passed, and Forced once a forcing one has.
	Overdue, Forced bool
	// WaitsEnd is when a deadline ends windows, notice and holds. It is zero if none does.
	WaitsEnd time.Time
	// Preview skips the steps and waits that only prepare, to show the first one that the tenant would
	// notice.
	Preview bool

	knownDrains *drains
	// joined is the inventory of joinedFrom.
	joined     *budget.Inventory
	joinedFrom *snapshot.Cluster
}

// Result is what a stage asks for: a step, a wait, or more of the snapshot. The zero Result lets the next
// stage run.
type Result struct {
	Step step.Step
	// Reason, Message and Until say what is being waited for. They may accompany a Step.
	Reason  v1alpha1.Reason
	Message string
	Until   time.Time
	// PollSince is set for a wait whose end no watch reports, to when it began.
	PollSince time.Time
	// MinPollInterval is the shortest time between two of those polls. It is set where each is costly.
	MinPollInterval time.Duration
	// RecheckAt is when the wait may end with no event to tell of it.
	RecheckAt time.Time
	// Needs is a part of the snapshot without which the stage cannot tell.
	Needs snapshot.Part

	giveUp string
}

// Stops reports whether later stages must not run.
func (r Result) Stops() bool {
	return r.Step != nil || r.Reason != "" || r.Needs != "" || r.giveUp != ""
}

// Wait returns a Result that waits.
func Wait(reason v1alpha1.Reason, format string, args ...any) Result {
	return Result{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (r Result) until(end time.Time) Result {
	r.Until = end
	return r
}

func (r Result) pollSince(start time.Time) Result {
	r.PollSince = start
	return r
}

// Stage is one thing that must be done, or be true, before the next.
type Stage func(*Evaluation) Result

// Run runs stages until one stops.
func (e *Evaluation) Run(stages ...Stage) Result {
	for _, stage := range stages {
		if result := stage(e); result.Stops() {
			return result
		}
	}
	return Result{}
}

// withPool makes a stage of a function that needs the pool.
func withPool(stage func(*Evaluation, *budget.Pool) Result) Stage {
	return func(e *Evaluation) Result {
		if e.Cluster == nil {
			return Result{Needs: snapshot.PartCluster}
		}
		return stage(e, budget.NewPool(e.inventory(), e.Self(), e.Deployment, e.Policies))
	}
}

// inventory returns the snapshot's Cluster, which must have been read, with its members worked out once for all stages.
func (e *Evaluation) inventory() *budget.Inventory {
	if e.joinedFrom != e.Cluster {
		e.joined, e.joinedFrom = e.Cluster.Joined(), e.Cluster
	}
	return e.joined
}

// Self is the evacuation's own member, with the status that it has so far.
func (e *Evaluation) Self() budget.Member {
	record := *e.Record
	record.Status = *e.Status
	return budget.Member{Name: record.Spec.VMI.Name, Node: e.Node, Machine: e.Machine, Record: &record}
}

func (e *Evaluation) waitsAreOver() bool { return !e.WaitsEnd.IsZero() && !e.Now.Before(e.WaitsEnd) }

func (e *Evaluation) owner() undo.Owner { return undo.OwnerFor(e.Record) }

// Draining reports whether the node's drain has begun.
func (e *Evaluation) Draining() bool { return undo.ChangesOf(e.Node).Draining }

func (e *Evaluation) detached() bool { return undo.DetachedOf(e.Machine) != nil }

// patchNode returns the step that makes the change, or the zero Result if it is made already.
func patchNode(before, after *corev1.Node, purpose string) Result {
	if equality.Semantic.DeepEqual(before, after) {
		return Result{}
	}
	return Result{Step: step.PatchNode{Purpose: fmt.Sprintf(purpose, before.Name), Before: before, After: after}}
}

// prepare is patchNode for a change to the evacuation's own Node that only prepares a later step. A preview skips it.
func (e *Evaluation) prepare(changed *corev1.Node, purpose string) Result {
	if e.Preview {
		return Result{}
	}
	return patchNode(e.Node, changed, purpose)
}

// announce is prepare for a change that only tells others of the evacuation.
func (e *Evaluation) announce(changed *corev1.Node, purpose string) Result {
	result := e.prepare(changed, purpose)
	if patch, changes := result.Step.(step.PatchNode); changes {
		patch.Notice = true
		result.Step = patch
	}
	return result
}
