package decide

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
)

// With no policy, the only thing to write ahead is which Machine is about to be
// deleted. The record's spec can say that, so the main job takes one write and
// one live read before its deletion, where it would otherwise take two of each.

// immediateDeletion returns the Machine if the step deletes it with nothing else to note first.
func immediateDeletion(t *strategy.Turn, next step.Step) *v1alpha1.Reference {
	if _, deletes := next.(step.DeleteMachine); !deletes || !blank(t.Record.Status) || t.Policy != nil || t.Status.Claimed || t.Footprints {
		return nil
	}
	return t.Status.Machine
}

// presumeDeletion reads a record that was opened for a deletion, and has no status yet, as having announced it.
func presumeDeletion(t *strategy.Turn) {
	if target := t.Record.Spec.DeleteAtOnce; target != nil && blank(t.Record.Status) && !t.JustOpened {
		t.Status.Machine, t.Status.Strategy = target.DeepCopy(), v1alpha1.StrategyDelete
		t.Status.Reach(v1alpha1.StepDeleted, t.Record.Spec.StartedAt.Time)
	}
}

func blank(status v1alpha1.EvacuationStatus) bool {
	return equality.Semantic.DeepEqual(progress(status), v1alpha1.EvacuationStatus{})
}
