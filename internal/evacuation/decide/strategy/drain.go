package strategy

import (
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

// forceTimeout bounds the deletion of pods under force, so that a webhook that refuses it cannot hold the host.
const forceTimeout = 30 * time.Second

// emptyNode is the part that Replace, Delete and Restart share. It lets the next
// stage run once the VM may go. The gate says whether the pool can spare the node.
func emptyNode(gate Stage) Stage {
	return func(e *Evaluation) Result {
		beforeDrain, afterDrain := awaitHooks(v1alpha1.HookBeforeDrain), awaitHooks(v1alpha1.HookAfterDrain)
		switch {
		case e.Forced:
			return e.Run(guardControlPlane, claim, forceDrain)
		case e.Policy == nil && !e.Status.ControlPlane:
			return Result{}
		case e.Policy == nil || e.Node == nil:
			return e.Run(guardControlPlane, claim)
		case e.dead() && e.draining():
			return e.Run(awaitNodeHold, guardControlPlane, claim, afterDrain)
		case e.dead():
			return e.Run(untilHooksBegin(awaitWindow), awaitNodeHold, guardControlPlane, claim, beforeDrain, afterDrain)
		case !e.draining():
			return e.Run(untilHooksBegin(awaitWindow, awaitNotice), awaitNodeHold, guardControlPlane,
				untilHooksBegin(gate, withPool(awaitPeersNotice)), awaitPodHolds, claim, beforeDrain, cordon)
		case HooksBegun(e.Status, v1alpha1.HookAfterDrain) && e.Status.Reached(v1alpha1.StepDrained):
			// The hook may have put a pod of its own on the node.
			return e.Run(guardControlPlane, awaitNodeHold, awaitPodHolds, cordon, awaitVolumes, afterDrain)
		default:
			// A drain that has begun outlasts its window, but a new hold still stops it.
			return e.Run(guardControlPlane, awaitNodeHold, awaitPodHolds, cordon, evictPods, awaitVolumes, afterDrain)
		}
	}
}

// untilHooksBegin is for what settles a node's turn. With its first hook, it has had that.
func untilHooksBegin(stages ...Stage) Stage {
	return func(e *Evaluation) Result {
		if HooksBegun(e.Status, v1alpha1.HookBeforeDrain) && e.Record.Status.Claimed {
			return Result{}
		}
		return e.Run(stages...)
	}
}

func cordon(e *Evaluation) Result {
	if e.draining() && e.Node.Spec.Unschedulable {
		e.Status.Reach(v1alpha1.StepCordoned, e.Now)
	} else {
		// If someone has uncordoned the node, the drain begins anew.
		e.Status.Retract(v1alpha1.StepCordoned, v1alpha1.StepDrained)
	}
	e.Status.Phase = v1alpha1.PhaseDraining
	return patchNode(e.Node, undo.Cordon(e.Node, e.owner()), "cordon and drain Node %s")
}

func evictPods(e *Evaluation) Result {
	cordonedAt, _ := e.Status.TimeOf(v1alpha1.StepCordoned)
	remaining := e.Workload.Remaining(cordonedAt)
	if len(remaining) == 0 {
		e.Status.Reach(v1alpha1.StepDrained, e.Now)
		return Result{}
	}
	result := Result{PollSince: cordonedAt}
	result.Reason, result.Message = workload.Explain(remaining)
	// Pods that a budget seems to block are tried too: some operators take the attempt as their cue to move.
	if running := workload.Running(remaining); len(running) > 0 {
		result.Step = step.EvictPods{Pods: running}
	}
	return result
}

func awaitVolumes(e *Evaluation) Result {
	drainedAt, _ := e.Status.TimeOf(v1alpha1.StepDrained)
	end := drainedAt.Add(e.Policy.VolumeDetachTimeout)
	if len(e.Workload.Volumes) == 0 || !e.Now.Before(end) {
		return Result{}
	}
	return Wait(v1alpha1.ReasonVolumesAttached, "Waiting for volumes to detach from Node %s: %s", e.Node.Name, phrase.Names(e.Workload.Volumes)).
		until(end).pollSince(drainedAt)
}

func forceDrain(e *Evaluation) Result {
	forcedAt := e.Status.Reach(v1alpha1.StepForced, e.Now)
	AbandonHooks(e, "a deadline has forced the evacuation")
	if e.Node == nil {
		return Result{}
	}
	if result := cordon(e); result.Stops() || e.Now.Sub(forcedAt) >= forceTimeout {
		return result
	}
	// The patience must be running before a read that could fail for good.
	if !e.Record.Status.Reached(v1alpha1.StepForced) && !e.Preview {
		return Wait(v1alpha1.ReasonPodsLeaving, "A deadline forces the drain of Node %s", e.Node.Name).pollSince(forcedAt)
	}
	if e.Workload == nil {
		return Result{Needs: snapshot.PartWorkload}
	}
	if running := workload.Running(e.Workload.Remaining(forcedAt)); len(running) > 0 {
		return Result{Step: step.DeletePods{Pods: running}, PollSince: forcedAt}
	}
	return Result{}
}

// skipSecondDrain keeps machine-controller from waiting two hours for pods that will not leave: those that are
// forced, those of a dead node, which it waits for before v1.66, and those that come back in spite of the cordon.
func skipSecondDrain(e *Evaluation) Result {
	// An essential pod must be evicted by then, or it would go down with the VM.
	cameBack := e.Workload != nil && e.Status.Reached(v1alpha1.StepDrained) && !e.Workload.HasEssentialPod && len(workload.Running(e.Workload.Pods)) > 0
	switch {
	case e.Node == nil:
		return Result{}
	case e.Forced, e.Policy != nil && (e.dead() || cameBack):
		return e.prepare(undo.SkipEviction(e.Node, e.owner(), e.MachineAPI), "tell "+e.MachineAPI.Controller+" to skip the drain of Node %s")
	case undo.ChangesOf(e.Node).SkipEviction:
		return e.prepare(undo.AllowEviction(e.Node, e.owner(), e.MachineAPI), "let "+e.MachineAPI.Controller+" drain Node %s after all")
	default:
		return Result{}
	}
}

// ForceDeletingMachine forces the drain that machine-controller runs for a deleted Machine.
func ForceDeletingMachine(e *Evaluation) Result {
	return e.Run(awaitAnyMigration, guardControlPlane, claim, forceDrain, skipSecondDrain)
}
