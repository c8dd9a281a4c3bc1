package decide

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// takeOverRestart continues a restart whose Evacuation someone has deleted, from the undo note on the
// Node.
func takeOverRestart(e *strategy.Evaluation) {
	changes := undo.ChangesOf(e.Node)
	if e.Status.Strategy == "" && changes.RestartFrom != nil && changes.VMIUID == e.Record.Spec.VMI.UID && vmiGoing(e) {
		e.Status.Strategy, e.Status.BootID = v1alpha1.StrategyRestart, *changes.RestartFrom
		e.Status.Reach(v1alpha1.StepDeleted, e.Now)
	}
}

// awaitDeparture waits for a VMI whose Machine, or the VMI itself, is being deleted. That cannot be
// undone, and only a forcing deadline still calls for a step.
func awaitDeparture(e *strategy.Evaluation) strategy.Result {
	e.Status.Claimed, e.Status.SurgeClaimed = e.Status.Claimed || e.Record.Status.Claimed, false
	e.Policy = e.Policies.Named(e.Status.Policy)
	noteDeadlines(e)
	host := e.Record.Spec.Host

	if machineGoing(e) && machineRecreated(e) && !deletedByUs(e) {
		return strategy.Wait(v1alpha1.ReasonMachineRecreated,
			"Machine %s has been recreated since the VMI was marked and is left alone; delete this Evacuation to evacuate it", e.Machine.Name)
	}
	if e.Forced && e.Machine != nil && machineGoing(e) && !machineRecreated(e) && !vmiGoing(e) && e.Node != nil && hasValidMarkOrRequest(e) {
		if result := e.Run(holdUnlessExternal, holdWhilePaused, strategy.ForceDeletingMachine); result.Stops() {
			e.Status.Phase = v1alpha1.PhaseDeleting
			return result
		}
	}

	e.Status.Phase = v1alpha1.PhaseDeleting
	switch {
	case e.Status.Strategy == v1alpha1.StrategyRestart && deletedByUs(e):
		e.Status.Phase = v1alpha1.PhaseRestarting
		fallthrough
	case vmiGoing(e):
		return strategy.Wait(v1alpha1.ReasonVMILeaving, "The VMI is shutting down on host %s", host)
	case e.Machine == nil || machineRecreated(e):
		return strategy.Wait(v1alpha1.ReasonVMILeaving, "Machine %s is gone, but the VMI is still on host %s", e.Status.Machine.Name, host)
	default:
		return strategy.Wait(v1alpha1.ReasonVMILeaving, "Machine %s is being deleted; waiting for %s to drain its node and remove the VM from host %s", e.Machine.Name, e.MachineAPI.Controller, host)
	}
}

func conclude(e *strategy.Evaluation) strategy.Result {
	e.Status.Reach(v1alpha1.StepLeftHost, e.Now)
	outcome := outcomeOf(e)
	switch {
	case mustAwaitReturn(e, outcome):
		e.Status.Claimed, e.Status.SurgeClaimed, e.Status.Phase = true, false, v1alpha1.PhaseRestarting
		return finishAfter(e, e.Run(strategy.AwaitReturn, strategy.CleanUp), orCutOff(e, outcome))
	case outcome == v1alpha1.OutcomeMigrated:
		e.Status.Claimed = e.Status.Claimed || e.Record.Status.Claimed
		return finishAfter(e, e.Run(strategy.AwaitHeartbeat, strategy.CleanUp), orCutOff(e, outcome))
	case deletedByUs(e):
		e.Status.Claimed, e.Status.Phase = e.Status.Claimed || e.Record.Status.Claimed, v1alpha1.PhaseDeleting
	}
	return finishAfter(e, strategy.CleanUp(e), outcome)
}

// mustAwaitReturn reports whether the node must be back before the evacuation may end. That also holds
// when someone else restarted the VM. Its Node stays Ready for a while, so otherwise the next node would
// be drained too early, or the replacement that is doing its work would be given back.
func mustAwaitReturn(e *strategy.Evaluation, outcome v1alpha1.Outcome) bool {
	if deletedByUs(e) {
		return e.Status.Strategy == v1alpha1.StrategyRestart
	}
	return outcome == v1alpha1.OutcomeRemovedExternally && !machineGoing(e) && e.Status.BootID != "" &&
		(e.Status.Claimed || e.Record.Status.Claimed || e.Status.ControlPlane || undo.DetachedOf(e.Machine) != nil)
}
