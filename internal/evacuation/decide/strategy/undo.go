package strategy

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

// Cancel takes back all that was done for a VMI that stays on its host.
func Cancel(t *Turn) Result {
	t.Status.Reach(v1alpha1.StepCancelStarted, t.Now)
	t.Status.Claimed = t.draining()
	AbandonHooks(t, "the evacuation was cancelled")
	return t.Run(endOurMigrations(""), CleanUp)
}

// CleanUp removes the evacuation's footprint. It runs while paused too.
func CleanUp(t *Turn) Result {
	t.Status.SurgeClaimed = false
	if result := restoreNode(t); result.Stops() {
		return result
	}
	if t.Status.Policy == "" && !t.Footprints && !t.detached() {
		return Result{}
	}
	return withPool(func(t *Turn, pool *budget.Pool) Result {
		// If the VMI must move again, its next evacuation takes the replacement over.
		if !t.Heeds(t.VMI) {
			if result := rollBack(t, pool); result.Stops() {
				return result
			}
		}
		if result := settleGiveBack(t, pool); result.Stops() {
			return result
		}
		return releaseReplacement(t, pool)
	})(t)
}

// restoreNode removes the annotation last, since that is how leftovers are found.
func restoreNode(t *Turn) Result {
	if t.Node == nil || undo.ChangesOf(t.Node).VMI != t.Record.Spec.VMI.Name {
		return Result{}
	}
	if node.Condition(t.Node, v1alpha1.NodeEvacuating) != nil {
		return Result{Step: step.SetNodeCondition{Node: t.Node}}
	}
	if t.Status.Machine != nil && (!machinecontroller.Alive(t.Machine) || t.Machine.UID != t.Status.Machine.UID) {
		return patchNode(t.Node, undo.Abandon(t.Node), "let go of Node %s")
	}
	return patchNode(t.Node, undo.Undo(t.Node), "undo the changes to Node %s")
}

// releaseReplacement unpairs the replacement. If it has taken the Machine's
// place, the other detached Machines learn that first, lest it release a second.
func releaseReplacement(t *Turn, pool *budget.Pool) Result {
	for _, replacement := range pool.Everyone {
		if undo.ReplacesOf(replacement.Node).VMI != t.Record.Spec.VMI.Name {
			continue
		}
		if !machinecontroller.Alive(t.Machine) && replacement.Machine != nil {
			for _, other := range pool.Beside(replacement) {
				if detached := undo.DetachedOf(other.Machine); detached != nil && detached.Newcomers.Include(replacement.Machine) {
					return patchMachine(other.Machine, undo.RuleOut(other.Machine, replacement.Name), "note on Machine %s that a replacement is used up")
				}
			}
		}
		return patchNode(replacement.Node, undo.Unpair(replacement.Node), "let go of the replacement, Node %s")
	}
	return Result{}
}
