package strategy

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// skipSecondDrain keeps the Machine controller from waiting for hours for pods that will not leave: those that a deadline
// has forced, those of a dead node (machine-controller before v1.66 waits for them), and those that ignore the cordon.
func skipSecondDrain(e *Evaluation) Result {
	if e.Node == nil || e.Preview {
		return Result{}
	}
	api, n, m := e.MachineAPI, e.Node, e.Machine
	purpose := "let " + api.Controller + " do its own drain of %s after all"
	if e.Forced || e.Policy != nil && (e.Dead() || secondDrainMayHang(e)) {
		purpose = "tell " + api.Controller + " to skip its own drain of %s"
		m = undo.Annotate(m, e.owner(), api.SkipDrainMachineAnnotations)
		if api.SkipDrainAnnotation != "" {
			n = undo.SkipEviction(n, e.owner(), api)
		}
	} else {
		m = undo.Unannotate(m, api.SkipDrainMachineAnnotations)
		if undo.ChangesOf(n).SkipEviction {
			n = undo.AllowEviction(n, e.owner(), api)
		}
	}
	if result := patchNode(e.Node, n, purpose); result.Stops() {
		return result
	}
	return updateMachine(e.Machine, m, purpose)
}

// secondDrainMayHang reports whether pods are left that the Machine controller would try to evict: those that have
// come back, and those that a rule skips, since the rule may select the Machine by the label that a detach has removed.
func secondDrainMayHang(e *Evaluation) bool {
	// If an essential pod has stayed, that second drain is what evicts it, so it must run.
	if e.Pods == nil || !e.Status.Reached(v1alpha1.StepDrained) || len(e.PodsToMove()) < len(e.Pods.Evictable) {
		return false
	}
	return len(workload.Running(e.Pods.Evictable)) > 0 || e.Pods.SkippedByRule && e.detached()
}
