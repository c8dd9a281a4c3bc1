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
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/phrase"
)

// creationPatience is how long a set that is short of a Machine gets to create
// it. Reattaching while it does would leave it with one too many, and it would delete one at random.
const creationPatience = 5 * time.Second

// rollBack reattaches a detached Machine. Its set then has one too many, so the
// replacement is first made the one that the set will delete.
func rollBack(t *Turn, pool *budget.Pool) Result {
	detached := undo.DetachedOf(t.Machine)
	if detached == nil || t.Set == nil || t.Deployment == nil || t.Set.DeletionTimestamp != nil {
		return reattach(t)
	}
	t.Status.Phase = v1alpha1.PhaseReplacing
	siblings := countedSiblings(t, pool)
	if len(siblings) < machinecontroller.Replicas(t.Set.Spec.Replicas) {
		if end := t.Status.Reach(v1alpha1.StepCancelStarted, t.Now).Add(creationPatience); t.Now.Before(end) {
			return Wait(v1alpha1.ReasonRollingBack, "Waiting to see whether MachineSet %s still creates the replacement", t.Set.Name).until(end)
		}
		return reattach(t)
	}
	return giveBack(t, pool, detached.Newcomers, siblings)
}

func giveBack(t *Turn, pool *budget.Pool, newcomers undo.Newcomers, siblings []budget.Member) Result {
	// Otherwise this cancel could give back the Machine that theirs will need.
	if chained := pool.BeingReplaced(newcomers); len(chained) > 0 {
		return Wait(v1alpha1.ReasonRollingBack, "The replacement is being evacuated itself, and that must end first: %s", machineNames(chained))
	}
	spare := budget.Filter(pool.Unpaired(newcomers), func(m budget.Member) bool { return machinecontroller.Counted(t.Set, m.Machine) })
	_, chosen := givenBack(t, pool)
	giveable := slices.IndexFunc(spare, func(m budget.Member) bool {
		return m.Machine.Annotations[machinecontroller.DeleteFirstAnnotation] == ""
	})
	if !chosen && giveable < 0 {
		return rollBackWithoutReplacement(t, siblings)
	}
	atRisk := budget.Filter(append(siblings, pool.Self), func(m budget.Member) bool {
		return machinecontroller.DeletedFirst(m.Machine) && undo.GivenBackBy(m.Machine) == "" &&
			!slices.ContainsFunc(spare, func(s budget.Member) bool { return s.Name == m.Name })
	})
	if len(atRisk) > 0 {
		return Wait(v1alpha1.ReasonRollbackBlocked, "Cannot give the replacement back, because MachineSet %s might delete %s instead; clear the error or the %s annotation there",
			t.Set.Name, machineNames(atRisk), machinecontroller.DeleteFirstAnnotation)
	}
	if chosen {
		return reattach(t)
	}
	replacement := spare[giveable].Machine
	return patchMachine(replacement, undo.GiveBack(replacement, t.owner()), "give back the replacement, Machine %s")
}

// rollBackWithoutReplacement is for a set that is full although our replacement is gone, as after a scale-down.
func rollBackWithoutReplacement(t *Turn, siblings []budget.Member) Result {
	if slices.ContainsFunc(siblings, func(m budget.Member) bool { return undo.GivenBackBy(m.Machine) != "" }) {
		return Wait(v1alpha1.ReasonRollingBack, "Waiting for another cancel in MachineSet %s to end", t.Set.Name)
	}
	tenantChose := t.Machine.Annotations[machinecontroller.DeleteFirstAnnotation] != "" ||
		slices.ContainsFunc(siblings, func(m budget.Member) bool {
			return m.Machine.Annotations[machinecontroller.DeleteFirstAnnotation] != ""
		})
	// A rollout is taking every Machine of an outdated set anyway.
	if tenantChose || machinecontroller.Outdated(t.Set, t.Deployment) {
		return reattach(t)
	}
	return Wait(v1alpha1.ReasonRollbackBlocked,
		"MachineSet %s is full without Machine %s and has no replacement to give back, so it would delete a Machine at random; raise the replicas, or annotate the one that should go with %s=true",
		t.Set.Name, t.Machine.Name, machinecontroller.DeleteFirstAnnotation)
}

func reattach(t *Turn) Result {
	if !machinecontroller.Alive(t.Machine) {
		return Result{}
	}
	return patchMachine(t.Machine, undo.Reattach(t.Machine), "reattach Machine %s to its set")
}

// settleGiveBack waits for the set to delete the Machine that was given back, or keeps it if the set has no need to.
func settleGiveBack(t *Turn, pool *budget.Pool) Result {
	given, found := givenBack(t, pool)
	if !found {
		return Result{}
	}
	if t.Set != nil {
		counted := len(countedSiblings(t, pool))
		if t.Machine != nil && machinecontroller.Counted(t.Set, t.Machine) {
			counted++
		}
		if counted > machinecontroller.Replicas(t.Set.Spec.Replicas) {
			t.Status.Phase = v1alpha1.PhaseReplacing
			return Wait(v1alpha1.ReasonRollingBack, "Waiting for MachineSet %s to delete the replacement, Machine %s", t.Set.Name, given.Name)
		}
	}
	return patchMachine(given.Machine, undo.Keep(given.Machine), "keep Machine %s after all")
}

func givenBack(t *Turn, pool *budget.Pool) (budget.Member, bool) {
	i := slices.IndexFunc(pool.Everyone, func(m budget.Member) bool {
		return machinecontroller.Alive(m.Machine) && undo.GivenBackBy(m.Machine) == t.Record.Spec.VMI.Name
	})
	if i < 0 {
		return budget.Member{}, false
	}
	return pool.Everyone[i], true
}

func countedSiblings(t *Turn, pool *budget.Pool) []budget.Member {
	return budget.Filter(pool.Everyone, func(m budget.Member) bool { return machinecontroller.Counted(t.Set, m.Machine) })
}

func machineNames(members []budget.Member) string {
	var names []string
	for _, member := range members {
		names = append(names, member.Machine.Name)
	}
	return phrase.Names(names)
}

// patchMachine lets the next stage run if the change is there already.
func patchMachine(before, after *machinecontroller.Machine, purpose string) Result {
	if equality.Semantic.DeepEqual(before.ObjectMeta, after.ObjectMeta) {
		return Result{}
	}
	return Result{Step: step.PatchMachine{Purpose: fmt.Sprintf(purpose, before.Name), Before: before, After: after}}
}
