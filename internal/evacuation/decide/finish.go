package decide

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
)

func outcomeOf(e *strategy.Evaluation) v1alpha1.Outcome {
	switch {
	case !deletedByUs(e) && sameVMI(e) && e.VMI.Host != e.Record.Spec.Host:
		return v1alpha1.OutcomeMigrated
	case e.Status.Reached(v1alpha1.StepForced) && (deletedByUs(e) || machineGoing(e)):
		return v1alpha1.OutcomeForced
	case !deletedByUs(e):
		return v1alpha1.OutcomeRemovedExternally
	case e.Status.Strategy == v1alpha1.StrategyRestart:
		return v1alpha1.OutcomeRestarted
	case e.Status.Strategy == v1alpha1.StrategyReplace && e.Status.Reached(v1alpha1.StepReplaced):
		return v1alpha1.OutcomeReplaced
	default:
		return v1alpha1.OutcomeDeleted
	}
}

// orCutOff judges only the restarts and migrations that were ours.
func orCutOff(e *strategy.Evaluation, outcome v1alpha1.Outcome) v1alpha1.Outcome {
	ours := deletedByUs(e) || outcome == v1alpha1.OutcomeMigrated && e.Status.Migration != nil
	if ours && e.CutOff() != "" {
		return v1alpha1.OutcomeCutOff
	}
	return outcome
}

// finishAfter closes the record unless something is left to do first.
func finishAfter(e *strategy.Evaluation, result strategy.Result, outcome v1alpha1.Outcome) strategy.Result {
	if result.Stops() {
		return result
	}
	if result := strategy.SettleWorkloads(e); result.Stops() {
		return result
	}
	e.Status.Outcome, e.Status.Phase = outcome, v1alpha1.PhaseSucceeded
	if outcome == v1alpha1.OutcomeCancelled {
		e.Status.Phase = v1alpha1.PhaseCancelled
	}
	e.Status.Claimed, e.Status.SurgeClaimed = false, false
	endPause(e)
	strategy.AbandonHooks(e, "the evacuation has ended")
	strategy.CallFinishedHooks(e)
	e.Status.Reach(v1alpha1.StepFinished, e.Now)
	return result
}
