package strategy

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// remove is the Delete strategy. With no policy it is all that happens, and only a control-plane node
// waits, for the others to serve.
type remove struct{}

func (remove) obstacle(e *Evaluation) (string, snapshot.Part) { return whyUndeletable(e), "" }

// whyUndeletable returns "" if the VMI has a Machine that Evacuator may delete.
func whyUndeletable(e *Evaluation) string {
	switch {
	case e.Machine == nil:
		return "the VMI has no Machine"
	case e.Machine.ControlPlane:
		return "the Machine belongs to the control plane, and is never deleted"
	default:
		return ""
	}
}

func (remove) advance(e *Evaluation, _ v1alpha1.Strategy) Result {
	return e.Run(emptyNode(awaitSpareNode), skipSecondDrain, deleteMachine)
}

func deleteMachine(e *Evaluation) Result {
	e.Status.Phase = v1alpha1.PhaseDeleting
	intendDeletion(e)
	return Result{Step: step.DeleteMachine{Machine: e.Machine}}
}

// intendDeletion records the deletion before it is sent, so that after a crash we still know that it was
// ours.
func intendDeletion(e *Evaluation) {
	at, intended := e.Record.Status.TimeOf(v1alpha1.StepDeleted)
	if !intended {
		at = e.Now
	}
	e.Status.Reach(v1alpha1.StepDeleted, at)
}
