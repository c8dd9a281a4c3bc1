// Package strategy has the ways to get a VMI off its host, and to take them back.
// All of it is pure: it reads a Turn, notes progress in the Turn's status and
// returns a Result.
package strategy

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// Turn is one decision in the making.
type Turn struct {
	*snapshot.Snapshot
	Now time.Time
	// Status is the record's next status. Record.Status is the stored one.
	Status *v1alpha1.EvacuationStatus
	// Policy is nil if none applies.
	Policy *policy.Policy
	// Overdue is true once any deadline has passed, and Forced once a forcing one has.
	Overdue, Forced bool
	// Preview passes over steps and waits that only prepare, to show the first that matters.
	Preview bool
}

// Result is what a stage calls for. The zero Result lets the next stage run.
type Result struct {
	Step step.Step
	// Reason, Message and Until say what is being waited for. They may accompany a Step.
	Reason  v1alpha1.Reason
	Message string
	Until   time.Time
	// PollSince is set for a wait whose end no watch reports, to when it began.
	PollSince time.Time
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
type Stage func(*Turn) Result

// Run runs stages until one stops.
func (t *Turn) Run(stages ...Stage) Result {
	for _, stage := range stages {
		if result := stage(t); result.Stops() {
			return result
		}
	}
	return Result{}
}

// withPool makes a stage of a function that needs the pool.
func withPool(stage func(*Turn, *budget.Pool) Result) Stage {
	return func(t *Turn) Result {
		if t.Cluster == nil {
			return Result{Needs: snapshot.PartCluster}
		}
		record := *t.Record
		record.Status = *t.Status
		self := budget.Member{Name: record.Spec.VMI.Name, Node: t.Node, Machine: t.Machine, Record: &record}
		return stage(t, budget.NewPool(&t.Cluster.Inventory, self, t.Deployment, t.Policies))
	}
}

func (t *Turn) owner() undo.Owner { return undo.OwnerFor(t.Record) }

func (t *Turn) draining() bool { return undo.ChangesOf(t.Node).Draining }

func (t *Turn) detached() bool { return undo.DetachedOf(t.Machine) != nil }

// dead reports whether the VM has no pods left to protect: its Node never joined, is gone, or has long been unready.
func (t *Turn) dead() bool { return t.Node == nil || node.Dead(t.Node, t.Now) }

// patchNode lets the next stage run if the change is there already.
func patchNode(before, after *corev1.Node, purpose string) Result {
	if equality.Semantic.DeepEqual(before, after) {
		return Result{}
	}
	return Result{Step: step.PatchNode{Purpose: fmt.Sprintf(purpose, before.Name), Before: before, After: after}}
}

// prepare is patchNode for a change that a preview passes over.
func (t *Turn) prepare(edit func(*corev1.Node, undo.Owner) *corev1.Node, purpose string) Result {
	if t.Preview || t.Node == nil {
		return Result{}
	}
	return patchNode(t.Node, edit(t.Node, t.owner()), purpose)
}
