package strategy

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/phrase"
)

// creationTimeout is how long we wait for a MachineSet to create the replacement before we reattach. If we
// reattached while it did so, it would have one Machine too many and delete one at random.
const creationTimeout = 5 * time.Second

// rollBack reattaches a detached Machine. Its set then has one too many, so we first mark the replacement
// as the one to delete, which is called giving it back.
func rollBack(e *Evaluation, pool *budget.Pool) Result {
	detached := undo.DetachedOf(e.Machine)
	if detached == nil || e.Set == nil || e.Deployment == nil || e.Set.DeletionTimestamp != nil {
		return reattach(e)
	}
	e.Status.Phase = v1alpha1.PhaseReplacing
	siblings := countedSiblings(e, pool)
	if len(siblings) < e.Set.Replicas {
		if end := shortSince(e, pool).Add(creationTimeout); e.Now.Before(end) {
			return Wait(v1alpha1.ReasonRollingBack, "Waiting to see whether MachineSet %s still creates the replacement", e.Set.Name).until(end)
		}
		return reattach(e)
	}
	// The set will delete the unhealthy Machine in any case, so the replacement is still needed.
	if _, chosen := givenBack(e, pool); e.Machine.AwaitsRemediation && !chosen {
		return reattach(e)
	}
	// Someone else, such as Cluster API's provider, may have drained the Node's pods onto the replacement.
	if (e.Status.Reached(v1alpha1.StepLeftHost) || e.MachineAPI.LeavesCordons) && e.Node != nil && e.Node.Spec.Unschedulable {
		return Wait(v1alpha1.ReasonRollbackBlocked,
			"Someone else has left Node %s cordoned, so its replacement stays; uncordon the Node to remove the replacement, or delete Machine %s to keep it", e.Node.Name, e.Machine.Name)
	}
	return giveBack(e, pool, detached.Newcomers, siblings)
}

// shortSince returns the latest time at which the set may have lost a Machine. A cancel that has
// waited for long can still meet a set that is about to replace another one.
func shortSince(e *Evaluation, pool *budget.Pool) time.Time {
	since := e.Status.Reach(v1alpha1.StepCancelStarted, e.Now)
	for _, m := range pool.Others {
		if detached := undo.DetachedOf(m.Machine); detached != nil {
			since = later(since, detached.At.Time)
		} else if m.Machine != nil && m.Machine.DeletionTimestamp != nil {
			since = later(since, m.Machine.DeletionTimestamp.Time)
		}
	}
	return since
}

func giveBack(e *Evaluation, pool *budget.Pool, newcomers undo.Newcomers, siblings []budget.Member) Result {
	given, chosen := givenBack(e, pool)
	// The replacement is waiting for a replacement of its own, which this cancel could otherwise give
	// back. A Machine that this cancel has marked for deletion does not count as serving, so that mark is
	// removed. Otherwise the two evacuations could wait for each other for ever.
	if chained := pool.BeingReplaced(newcomers); len(chained) > 0 {
		if chosen {
			return updateMachine(given.Machine, undo.Keep(given.Machine), "keep Machine %s while the replacement is being evacuated itself")
		}
		return Wait(v1alpha1.ReasonRollingBack, "The replacement is being evacuated itself, and that must end first: %s", machineNames(chained))
	}
	spare := budget.Filter(pool.Unpaired(newcomers), func(m budget.Member) bool { return e.Set.Counts(m.Machine) })
	// To give a replacement back is a write to its Machine, and to take it one to its Node, so no precondition keeps them apart.
	if chosen && !slices.ContainsFunc(spare, func(m budget.Member) bool { return m.Name == given.Name }) {
		return updateMachine(given.Machine, undo.Keep(given.Machine), "keep Machine %s, which another evacuation has taken as its replacement")
	}
	removable := budget.Filter(spare, func(m budget.Member) bool {
		return !m.Machine.DeleteFirst
	})
	if !chosen && len(removable) == 0 {
		return rollBackWithoutReplacement(e, siblings)
	}
	atRisk := budget.Filter(append(siblings, pool.Self), func(m budget.Member) bool {
		return m.Machine.PreferredForScaleDown() && undo.GivenBackBy(m.Machine) == "" &&
			!slices.ContainsFunc(spare, func(s budget.Member) bool { return s.Name == m.Name })
	})
	if len(atRisk) > 0 {
		return Wait(v1alpha1.ReasonRollbackBlocked, "Cannot give the replacement back, because MachineSet %s might delete %s instead; clear the error or the %s annotation there",
			e.Set.Name, machineNames(atRisk), e.MachineAPI.DeleteFirstAnnotation)
	}
	if chosen {
		return reattach(e)
	}
	removable, result := withoutData(e, removable)
	if result.Stops() {
		return result
	}
	replacement := removable[0].Machine
	return updateMachine(replacement, undo.GiveBack(replacement, e.owner()), "give back the replacement, Machine %s")
}

// rollBackWithoutReplacement is for a set that is full although our replacement is gone, as after a scale-down.
func rollBackWithoutReplacement(e *Evaluation, siblings []budget.Member) Result {
	if slices.ContainsFunc(siblings, func(m budget.Member) bool { return undo.GivenBackBy(m.Machine) != "" }) {
		return Wait(v1alpha1.ReasonRollingBack, "Waiting for another cancel in MachineSet %s to end", e.Set.Name)
	}
	tenantChose := e.Machine.DeleteFirst ||
		slices.ContainsFunc(siblings, func(m budget.Member) bool {
			return m.Machine.DeleteFirst
		})
	// A rollout is taking every Machine of an outdated set anyway.
	if tenantChose || e.Set.Outdated(e.Deployment) {
		return reattach(e)
	}
	return Wait(v1alpha1.ReasonRollbackBlocked,
		"MachineSet %s is full without Machine %s and has no replacement to give back, so it would delete a Machine at random; raise the replicas, or annotate the one that should go with %s=true",
		e.Set.Name, e.Machine.Name, e.MachineAPI.DeleteFirstAnnotation)
}

func reattach(e *Evaluation) Result {
	if !e.Machine.Alive() {
		return Result{}
	}
	return updateMachine(e.Machine, undo.Reattach(e.Machine), "reattach Machine %s to its set")
}

// settleGiveBack waits for the set to delete the Machine that was given back. If the set has no Machine
// too many after all, the Machine is kept.
func settleGiveBack(e *Evaluation, pool *budget.Pool) Result {
	given, found := givenBack(e, pool)
	if !found {
		return Result{}
	}
	if e.Set != nil {
		counted := len(countedSiblings(e, pool))
		if e.Machine != nil && e.Set.Counts(e.Machine) {
			counted++
		}
		if counted > e.Set.Replicas {
			e.Status.Phase = v1alpha1.PhaseReplacing
			return Wait(v1alpha1.ReasonRollingBack, "Waiting for MachineSet %s to delete the replacement, Machine %s", e.Set.Name, given.Name)
		}
	}
	return updateMachine(given.Machine, undo.Keep(given.Machine), "keep Machine %s after all")
}

func givenBack(e *Evaluation, pool *budget.Pool) (budget.Member, bool) {
	i := slices.IndexFunc(pool.Everyone, func(m budget.Member) bool {
		return m.Machine.Alive() && undo.GivenBackBy(m.Machine) == e.Record.Spec.VMI.Name
	})
	if i < 0 {
		return budget.Member{}, false
	}
	return pool.Everyone[i], true
}

func countedSiblings(e *Evaluation, pool *budget.Pool) []budget.Member {
	return budget.Filter(pool.Everyone, func(m budget.Member) bool { return e.Set.Counts(m.Machine) })
}

func machineNames(members []budget.Member) string {
	var names []string
	for _, member := range members {
		names = append(names, member.Machine.Name)
	}
	return phrase.Names(names)
}

// updateMachine returns the step that makes the change, or the zero Result if it is made already.
func updateMachine(before, after *machine.Machine, purpose string) Result {
	if equality.Semantic.DeepEqual(before, after) {
		return Result{}
	}
	return Result{Step: step.UpdateMachine{Purpose: fmt.Sprintf(purpose, before.Name), Before: before, After: after}}
}
