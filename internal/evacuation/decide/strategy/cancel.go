package strategy

import (
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// detachesWithin is how long a detachment can take to arrive after the reads behind it, if a webhook delays it.
const detachesWithin = time.Minute

// Cancel undoes everything that was done for a VMI that stays on its host.
func Cancel(e *Evaluation) Result {
	e.Status.Reach(v1alpha1.StepCancelStarted, e.Now)
	e.Status.Claimed = e.Draining()
	AbandonHooks(e, "the evacuation was cancelled")
	return e.Run(endOurMigrations(""), CleanUp)
}

// CleanUp undoes the evacuation's changes to Nodes and Machines. It also runs during a pause.
func CleanUp(e *Evaluation) Result {
	e.Status.SurgeClaimed = false
	if result := e.Run(putPodsBack, restoreMachine, restoreNode); result.Stops() {
		return result
	}
	if e.Status.Policy == "" && !e.HasUndoNotes && !e.detached() {
		return Result{}
	}
	return withPool(func(e *Evaluation, pool *budget.Pool) Result {
		// If the VMI must move again, its next evacuation takes the replacement over.
		if !e.ShouldEvacuate(e.VMI) {
			if result := rollBack(e, pool); result.Stops() {
				return result
			}
		}
		if result := settleGiveBack(e, pool); result.Stops() {
			return result
		}
		return releaseReplacement(e, pool)
	})(e)
}

// restoreMachine leaves a Machine that is being deleted as it is, so that its drain stays skipped.
func restoreMachine(e *Evaluation) Result {
	if !e.Machine.Alive() {
		return Result{}
	}
	return updateMachine(e.Machine, undo.Unannotate(e.Machine, undo.AnnotatedOf(e.Machine).Keys), "remove our annotations from Machine %s")
}

// restoreNode removes the undo note last, since that is how a half-finished clean-up is found again.
func restoreNode(e *Evaluation) Result {
	if e.Node == nil || undo.ChangesOf(e.Node).VMI != e.Record.Spec.VMI.Name {
		return Result{}
	}
	if node.Condition(e.Node, v1alpha1.NodeEvacuating) != nil {
		return Result{Step: step.SetNodeCondition{Node: e.Node}}
	}
	if e.Status.Machine != nil && (!e.Machine.Alive() || e.Machine.UID != e.Status.Machine.UID) {
		return patchNode(e.Node, undo.Abandon(e.Node), "remove our taint and annotation from Node %s")
	}
	return patchNode(e.Node, undo.Restore(e.Node, e.MachineAPI), "undo the changes to Node %s")
}

// releaseReplacement removes the note that ties a replacement to this evacuation. If it has taken our
// Machine's place, that is first noted on the other detached Machines, so that none of them counts it as
// its own replacement.
func releaseReplacement(e *Evaluation, pool *budget.Pool) Result {
	for _, replacement := range pool.Everyone {
		if undo.ReplacesOf(replacement.Node).VMI != e.Record.Spec.VMI.Name {
			continue
		}
		if !e.Machine.Alive() && replacement.Machine != nil && undo.PairedWith(replacement.Node) != "" {
			for _, other := range pool.InSameDeployment(replacement) {
				if result := awaitDetachment(e, other, replacement); result.Stops() {
					return result
				}
				if detached := undo.DetachedOf(other.Machine); detached != nil && detached.Newcomers.Include(replacement.Machine) {
					return updateMachine(other.Machine, undo.RuleOut(other.Machine, replacement.Machine.Name), "note on Machine %s that a new Machine has replaced another one")
				}
			}
		}
		return patchNode(replacement.Node, undo.Unpair(replacement.Node), "remove our annotations from the new Node %s")
	}
	return Result{}
}

// awaitDetachment waits for a Machine that is about to be detached. If that was decided while our Machine was alive,
// it counts our replacement among its newcomers, and only its undo note can say otherwise.
func awaitDetachment(e *Evaluation, other, replacement budget.Member) Result {
	leftAt, left := e.Status.TimeOf(v1alpha1.StepLeftHost)
	end := leftAt.Add(detachesWithin)
	if !left || !e.Now.Before(end) || other.Record == nil || !other.Record.Status.SurgeClaimed || !other.Machine.Alive() || undo.DetachedOf(other.Machine) != nil {
		return Result{}
	}
	return Wait(v1alpha1.ReasonReplacementPending, "Waiting until Machine %s is detached, so that it does not count on the new Node %s too", other.Machine.Name, replacement.Node.Name).
		until(end).pollSince(leftAt)
}
