package strategy

import (
	"fmt"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// restart is the Restart strategy.
type restart struct{}

func (restart) obstacle(e *Evaluation) (string, snapshot.Part) {
	switch {
	case e.detached():
		return alreadyDetached, ""
	case e.Node == nil:
		return "the VMI has no Node", ""
	case !e.VMI.HasVM:
		return "the VMI has no VirtualMachine that would start it again", ""
	case e.VM == nil:
		return "", snapshot.PartVM
	case e.VM.Denied != "":
		return lacksRight(e.VM.Denied), ""
	case e.VM.RunStrategy == "":
		return "the VMI's VirtualMachine is gone", ""
	case e.VM.RunStrategy != kubevirtv1.RunStrategyAlways && e.VM.RunStrategy != kubevirtv1.RunStrategyOnce:
		return fmt.Sprintf("run strategy %s would not start the VM again; it must be Always or Once", e.VM.RunStrategy), ""
	case e.Machine != nil && e.Machine.ControlPlane && len(e.VM.WipedDisks) > 0:
		// Its provider would not notice that the etcd member has lost its data, so no policy may allow this.
		return fmt.Sprintf("a restart would wipe the disk %s of a control-plane Machine", phrase.Quote(e.VM.WipedDisks[0])), ""
	default:
		return "", ""
	}
}

func (restart) advance(e *Evaluation, _ v1alpha1.Strategy) Result {
	return e.Run(holdUnsafeRestart, emptyNode(awaitSpareNode), skipRemediation, noteBootID, deleteVMI)
}

// skipRemediation keeps a health check from deleting the Machine, and with it the disks, while its Node is down.
func skipRemediation(e *Evaluation) Result {
	if e.Machine == nil || e.Preview {
		return Result{}
	}
	return updateMachine(e.Machine, undo.Annotate(e.Machine, e.owner(), e.MachineAPI.SkipRemediationAnnotations), "exempt Machine %s from remediation")
}

func noteBootID(e *Evaluation) Result {
	return e.prepare(undo.NoteBootID(e.Node, e.owner()), "note the boot ID of Node %s")
}

func deleteVMI(e *Evaluation) Result {
	e.Status.Phase = v1alpha1.PhaseRestarting
	intendDeletion(e)
	return Result{Step: step.DeleteVMI{VMI: e.VMI}}
}

// AwaitReturn keeps a restarted node counted against the budget until it is Ready with a new boot ID.
// Readiness alone is not enough, since a Node stays Ready for a while after its VM has gone.
func AwaitReturn(e *Evaluation) Result {
	// A cloud controller may set the addresses only after the Node is Ready.
	if node.Ready(e.Node) && e.Node.Status.NodeInfo.BootID != e.Status.BootID && (len(e.Status.Addresses) == 0 || len(node.InternalIPs(e.Node)) > 0) {
		return Result{}
	}
	if e.VM == nil {
		return Result{Needs: snapshot.PartVM}
	}
	leftAt, _ := e.Status.TimeOf(v1alpha1.StepLeftHost)
	end := leftAt.Add(node.DeadAfter)
	if e.Node == nil && e.VMI == nil && e.VM.RunStrategy == "" && (e.VM.Denied == "" || !e.Now.Before(end)) {
		return Result{} // The node has been retired.
	}
	e.Status.Phase = v1alpha1.PhaseRestarting
	result := Wait(v1alpha1.ReasonNodeRestarting, "The VMI has left host %s; waiting for its Node to be Ready with a new boot ID", e.Record.Spec.Host)
	if lack := shortageOf(e.VMI); lack.message != "" {
		result = Wait(v1alpha1.ReasonNoRoom, "The VMI has left host %s, and its node is down until the VM can start again: %s", e.Record.Spec.Host, lack.message)
	}
	// If the Node is gone, only this Evacuation shows that its pool is one short, unless a
	// MachineDeployment gives the pool's size.
	if !predicate.Asks(e.VMI) || node.Ready(e.Node) || e.Node == nil && (e.Deployment == nil || e.Status.ControlPlane) {
		return result
	}
	// A guest that never comes back must not keep its next evacuation waiting.
	if e.Now.Before(end) {
		result.Message += ". The new VMI must leave host " + e.VMI.Host + " too, and is next"
		return result.until(end)
	}
	return Result{}
}

func lacksRight(right string) string {
	return "the infra kubeconfig may not " + right
}
