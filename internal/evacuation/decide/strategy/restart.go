package strategy

import (
	"fmt"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// restart is the Restart strategy.
type restart struct{}

func (restart) obstacle(t *Turn) (string, snapshot.Part) {
	switch {
	case t.detached():
		return alreadyDetached, ""
	case t.Node == nil:
		return "the VMI has no Node", ""
	case !t.VMI.HasVM:
		return "the VMI has no VirtualMachine that would start it again", ""
	case t.VM == nil:
		return "", snapshot.PartVM
	case t.VM.Denied != "":
		return lacksRight(t.VM.Denied), ""
	case t.VM.RunStrategy == "":
		return "the VMI's VirtualMachine is gone", ""
	case t.VM.RunStrategy != kubevirtv1.RunStrategyAlways && t.VM.RunStrategy != kubevirtv1.RunStrategyOnce:
		return fmt.Sprintf("run strategy %s would not start the VM again; it must be Always or Once", t.VM.RunStrategy), ""
	default:
		return "", ""
	}
}

func (restart) advance(t *Turn, _ bool) Result {
	return t.Run(emptyNode(withPool(awaitBudget)), noteBootID, deleteVMI)
}

func noteBootID(t *Turn) Result {
	return t.prepare(undo.NoteBootID, "note the boot ID of Node %s")
}

func deleteVMI(t *Turn) Result {
	t.Status.Phase = v1alpha1.PhaseRestarting
	intendDeletion(t)
	return Result{Step: step.DeleteVMI{VMI: t.VMI}}
}

// AwaitReturn holds a restarted node's claim until it is back. Readiness alone
// would not do: a Node stays Ready for a while after its VM has gone.
func AwaitReturn(t *Turn) Result {
	if node.Ready(t.Node) && t.Node.Status.NodeInfo.BootID != t.Status.BootID {
		return Result{}
	}
	if t.VM == nil {
		return Result{Needs: snapshot.PartVM}
	}
	leftAt, _ := t.Status.TimeOf(v1alpha1.StepLeftHost)
	end := leftAt.Add(node.DeadAfter)
	if t.Node == nil && t.VMI == nil && t.VM.RunStrategy == "" && (t.VM.Denied == "" || !t.Now.Before(end)) {
		return Result{} // The node has been retired.
	}
	t.Status.Phase = v1alpha1.PhaseRestarting
	result := Wait(v1alpha1.ReasonNodeRestarting, "The VMI has left host %s; waiting for its Node to be Ready with a new boot ID", t.Record.Spec.Host)
	// With no Node, only this record keeps the member's place in its pool, unless a MachineDeployment does.
	if !predicate.Asks(t.VMI) || node.Ready(t.Node) || t.Node == nil && (t.Deployment == nil || t.Status.ControlPlane) {
		return result
	}
	// A guest that never comes back must not keep its next evacuation waiting.
	if t.Now.Before(end) {
		result.Message += ". The new VMI must leave host " + t.VMI.Host + " too, and is next"
		return result.until(end)
	}
	return Result{}
}

func lacksRight(right string) string {
	return "the infra kubeconfig may not " + right
}
