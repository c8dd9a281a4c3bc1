package decide

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
)

// evaluate tells four cases apart: the VMI has left its host, it is leaving, it may stay after all, or it
// must still be moved.
func evaluate(e *strategy.Evaluation) strategy.Result {
	noteObjects(e)
	takeOverRestart(e)
	if !deletedByUs(e) {
		e.Status.Retract(v1alpha1.StepDeleted)
	}
	// The VMI may be leaving already when we first see it. Its policy's deadline and hooks still apply.
	if blank(e.Record.Status) && e.Record.Spec.DeleteAtOnce == nil && (e.ShouldEvacuate(e.VMI) || e.HasUndoNotes) {
		notePolicy(e)
		if result := strategy.NoteHookLabels(e); result.Stops() {
			return result
		}
	}
	switch {
	case sameVMI(e) && e.VMI.Unreadable != "":
		return strategy.Wait(v1alpha1.ReasonUnreadableVMI, "Holding because the VMI cannot be read: %s", e.VMI.Unreadable)
	case leftHost(e):
		return conclude(e)
	case deletedByUs(e) || vmiGoing(e) || machineGoing(e) && (e.ShouldEvacuate(e.VMI) || e.Machine != nil):
		return awaitDeparture(e)
	case !e.ShouldEvacuate(e.VMI):
		return finishAfter(e, strategy.Cancel(e), v1alpha1.OutcomeCancelled)
	default:
		return evacuate(e)
	}
}

// evacuate is Evacuator's rule: the Machine of a marked VMI is deleted, unless the cluster is paused.
// A policy can delay the deletion, or move the VM in another way. The other checks hold when in doubt.
func evacuate(e *strategy.Evaluation) strategy.Result {
	notePolicy(e)
	noteDeadlines(e)
	return e.Run(
		strategy.NoteHookLabels,
		holdUnlessExternal,
		holdWhilePaused,
		holdOnInvalidAnnotation,
		holdOnPolicyProblem,
		strategy.Advance, // With no policy, this is deleteMachine in strategy/delete.go.
	)
}

func sameVMI(e *strategy.Evaluation) bool {
	return e.VMI != nil && e.VMI.UID == e.Record.Spec.VMI.UID
}

// leftHost reports whether the VMI is off the host. One that has stopped but is still being removed is
// not: its pod may still hold volumes.
func leftHost(e *strategy.Evaluation) bool {
	return !sameVMI(e) || e.VMI.Host != e.Record.Spec.Host || e.VMI.Ended() && !vmiGoing(e) && !machineGoing(e)
}

func vmiGoing(e *strategy.Evaluation) bool {
	return !sameVMI(e) || e.VMI.DeletionTimestamp != nil
}

func machineGoing(e *strategy.Evaluation) bool {
	return e.Status.Machine != nil && (!e.Machine.Alive() || machineRecreated(e))
}

func machineRecreated(e *strategy.Evaluation) bool {
	return e.Machine != nil && e.Machine.UID != e.Status.Machine.UID
}

// deletedByUs reports whether the deletion that the record announced has happened.
func deletedByUs(e *strategy.Evaluation) bool {
	switch {
	case !e.Status.Reached(v1alpha1.StepDeleted):
		return false
	case e.Status.Strategy == v1alpha1.StrategyRestart:
		return vmiGoing(e)
	default:
		return machineGoing(e)
	}
}
