package decide

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

// course picks among the four ways that an evacuation can stand: the VMI has
// left, it is on its way out, it may stay after all, or it must still be moved.
func course(t *strategy.Turn) strategy.Result {
	noteObjects(t)
	takeOverRestart(t)
	if !deletedByUs(t) {
		t.Status.Retract(v1alpha1.StepDeleted)
	}
	// A record may open too late for any step, and still has its policy's deadline and hooks.
	if blank(t.Record.Status) && t.Record.Spec.DeleteAtOnce == nil && (t.Heeds(t.VMI) || t.Footprints) {
		notePolicy(t)
		if result := strategy.NoteHookLabels(t); result.Stops() {
			return result
		}
	}
	switch {
	case sameVMI(t) && t.VMI.Unreadable != "":
		return strategy.Wait(v1alpha1.ReasonUnreadableVMI, "Holding because the VMI cannot be read: %s", t.VMI.Unreadable)
	case leftHost(t):
		return conclude(t)
	case deletedByUs(t) || vmiGoing(t) || machineGoing(t) && (t.Heeds(t.VMI) || t.Machine != nil):
		return awaitDeparture(t)
	case !t.Heeds(t.VMI):
		return finishAfter(t, strategy.Cancel(t), v1alpha1.OutcomeCancelled)
	default:
		notePolicy(t)
		noteDeadlines(t)
		return t.Run(strategy.NoteHookLabels, checkVMI, checkPause, checkAnnotations, checkPolicy, strategy.Advance)
	}
}

func sameVMI(t *strategy.Turn) bool {
	return t.VMI != nil && t.VMI.UID == t.Record.Spec.VMI.UID
}

// leftHost does not count a VMI that has ended while it is being removed: its pod may still hold volumes.
func leftHost(t *strategy.Turn) bool {
	return !sameVMI(t) || t.VMI.Host != t.Record.Spec.Host || t.VMI.Ended() && !vmiGoing(t) && !machineGoing(t)
}

func vmiGoing(t *strategy.Turn) bool {
	return !sameVMI(t) || t.VMI.DeletionTimestamp != nil
}

func machineGoing(t *strategy.Turn) bool {
	return t.Status.Machine != nil && (!machinecontroller.Alive(t.Machine) || machineRecreated(t))
}

func machineRecreated(t *strategy.Turn) bool {
	return t.Machine != nil && t.Machine.UID != t.Status.Machine.UID
}

// deletedByUs reports whether the deletion that the record announced has happened.
func deletedByUs(t *strategy.Turn) bool {
	switch {
	case !t.Status.Reached(v1alpha1.StepDeleted):
		return false
	case t.Status.Strategy == v1alpha1.StrategyRestart:
		return vmiGoing(t)
	default:
		return machineGoing(t)
	}
}

// takeOverRestart goes on with a restart whose record was deleted.
func takeOverRestart(t *strategy.Turn) {
	changes := undo.ChangesOf(t.Node)
	if t.Status.Strategy == "" && changes.RestartFrom != nil && changes.VMIUID == t.Record.Spec.VMI.UID && vmiGoing(t) {
		t.Status.Strategy, t.Status.BootID = v1alpha1.StrategyRestart, *changes.RestartFrom
		t.Status.Reach(v1alpha1.StepDeleted, t.Now)
	}
}

// awaitDeparture is past the point of no return. Only a deadline can still call for a step.
func awaitDeparture(t *strategy.Turn) strategy.Result {
	t.Status.Claimed, t.Status.SurgeClaimed = t.Status.Claimed || t.Record.Status.Claimed, false
	t.Policy = t.Policies.Named(t.Status.Policy)
	noteDeadlines(t)
	host := t.Record.Spec.Host

	if machineGoing(t) && machineRecreated(t) && !deletedByUs(t) {
		return strategy.Wait(v1alpha1.ReasonMachineRecreated,
			"Machine %s has been recreated since the VMI was marked and is left alone; delete this record to evacuate it", t.Machine.Name)
	}
	if t.Forced && t.Machine != nil && machineGoing(t) && !machineRecreated(t) && !vmiGoing(t) && t.Node != nil && validlyAsks(t) {
		if result := t.Run(checkVMI, checkPause, strategy.Hurry); result.Stops() {
			t.Status.Phase = v1alpha1.PhaseDeleting
			return result
		}
	}

	t.Status.Phase = v1alpha1.PhaseDeleting
	switch {
	case t.Status.Strategy == v1alpha1.StrategyRestart && deletedByUs(t):
		t.Status.Phase = v1alpha1.PhaseRestarting
		fallthrough
	case vmiGoing(t):
		return strategy.Wait(v1alpha1.ReasonVMILeaving, "The VMI is shutting down on host %s", host)
	case t.Machine == nil || machineRecreated(t):
		return strategy.Wait(v1alpha1.ReasonVMILeaving, "Machine %s is gone, but the VMI is still on host %s", t.Status.Machine.Name, host)
	default:
		return strategy.Wait(v1alpha1.ReasonVMILeaving, "Machine %s is being deleted; waiting for machine-controller to drain its node and remove the VM from host %s", t.Machine.Name, host)
	}
}

func conclude(t *strategy.Turn) strategy.Result {
	t.Status.Reach(v1alpha1.StepLeftHost, t.Now)
	outcome := outcomeOf(t)
	switch {
	case rebooting(t, outcome):
		t.Status.Claimed, t.Status.SurgeClaimed, t.Status.Phase = true, false, v1alpha1.PhaseRestarting
		return finishAfter(t, t.Run(strategy.AwaitReturn, strategy.CleanUp), outcome)
	case deletedByUs(t):
		t.Status.Claimed, t.Status.Phase = t.Status.Claimed || t.Record.Status.Claimed, v1alpha1.PhaseDeleting
	}
	return finishAfter(t, strategy.CleanUp(t), outcome)
}

// rebooting reports whether the node must be back before the record may let go
// of it. That goes for someone else's restart too: the next node would go on the
// strength of this one's stale readiness, or its only working stand-in would be given back.
func rebooting(t *strategy.Turn, outcome v1alpha1.Outcome) bool {
	if deletedByUs(t) {
		return t.Status.Strategy == v1alpha1.StrategyRestart
	}
	return outcome == v1alpha1.OutcomeRemovedExternally && !machineGoing(t) && t.Status.BootID != "" &&
		(t.Status.Claimed || t.Record.Status.Claimed || t.Status.ControlPlane || undo.DetachedOf(t.Machine) != nil)
}

func outcomeOf(t *strategy.Turn) v1alpha1.Outcome {
	switch {
	case !deletedByUs(t) && sameVMI(t) && t.VMI.Host != t.Record.Spec.Host:
		return v1alpha1.OutcomeMigrated
	case t.Status.Reached(v1alpha1.StepForced) && (deletedByUs(t) || machineGoing(t)):
		return v1alpha1.OutcomeForced
	case !deletedByUs(t):
		return v1alpha1.OutcomeRemovedExternally
	case t.Status.Strategy == v1alpha1.StrategyRestart:
		return v1alpha1.OutcomeRestarted
	case t.Status.Strategy == v1alpha1.StrategyReplace && t.Status.Reached(v1alpha1.StepReplaced):
		return v1alpha1.OutcomeReplaced
	default:
		return v1alpha1.OutcomeDeleted
	}
}

// finishAfter closes the record unless something is left to do first.
func finishAfter(t *strategy.Turn, result strategy.Result, outcome v1alpha1.Outcome) strategy.Result {
	if result.Stops() {
		return result
	}
	t.Status.Outcome, t.Status.Phase = outcome, v1alpha1.PhaseSucceeded
	if outcome == v1alpha1.OutcomeCancelled {
		t.Status.Phase = v1alpha1.PhaseCancelled
	}
	t.Status.Claimed, t.Status.SurgeClaimed = false, false
	endPause(t)
	strategy.AbandonHooks(t, "the evacuation has ended")
	strategy.CallFinishedHooks(t)
	t.Status.Reach(v1alpha1.StepFinished, t.Now)
	return result
}
