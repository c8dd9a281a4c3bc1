package strategy

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

const noMachine = "the VMI has no Machine"

// remove is the Delete strategy. With no policy it is all that happens, and it waits for nothing.
type remove struct{}

func (remove) obstacle(t *Turn) (string, snapshot.Part) {
	if t.Machine == nil {
		return noMachine, ""
	}
	return "", ""
}

func (remove) advance(t *Turn, _ bool) Result {
	return t.Run(emptyNode(withPool(awaitBudget)), skipSecondDrain, deleteMachine)
}

func deleteMachine(t *Turn) Result {
	t.Status.Phase = v1alpha1.PhaseDeleting
	intendDeletion(t)
	return Result{Step: step.DeleteMachine{Machine: t.Machine}}
}

// intendDeletion notes the deletion ahead of time, so that after a crash it is still known to be ours.
func intendDeletion(t *Turn) {
	at, intended := t.Record.Status.TimeOf(v1alpha1.StepDeleted)
	if !intended {
		at = t.Now
	}
	t.Status.Reach(v1alpha1.StepDeleted, at)
}
