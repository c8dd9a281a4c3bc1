package decide

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
)

// adoptDeleteAtOnce reads a record that release v0.1 created for a node with no policy. That release
// named the Machine in spec.deleteAtOnce and deleted it before writing any status, so a record with
// the field and no status stands for a deletion that we intended.
func adoptDeleteAtOnce(e *strategy.Evaluation) {
	if target := e.Record.Spec.DeleteAtOnce; target != nil && blank(e.Record.Status) {
		e.Status.Machine, e.Status.Strategy = target.DeepCopy(), v1alpha1.StrategyDelete
		e.Status.Reach(v1alpha1.StepDeleted, e.Record.Spec.StartedAt.Time)
	}
}
