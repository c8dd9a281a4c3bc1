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

// forcePatience bounds the deletion of pods under force, so that a webhook that refuses it cannot hold the host.
const forcePatience = 30 * time.Second

// emptyNode is the part that Replace, Delete and Restart share. It lets the next
// stage run once the VM may go. The gate says whether the pool can spare the node.
func emptyNode(gate Stage) Stage {
	return func(t *Turn) Result {
		beforeDrain, afterDrain := awaitHooks(v1alpha1.HookBeforeDrain), awaitHooks(v1alpha1.HookAfterDrain)
		switch {
		case t.Forced:
			return t.Run(guardControlPlane, claim, forceDrain)
		case t.Policy == nil && !t.Status.ControlPlane:
			return Result{}
		case t.Policy == nil || t.Node == nil:
			return t.Run(guardControlPlane, claim)
		case t.dead() && t.draining():
			return t.Run(awaitNodeHold, guardControlPlane, claim, afterDrain)
		case t.dead():
			return t.Run(untilHooksBegin(awaitWindow), awaitNodeHold, guardControlPlane, claim, beforeDrain, afterDrain)
		case !t.draining():
			return t.Run(untilHooksBegin(awaitWindow, awaitNotice), awaitNodeHold, guardControlPlane,
				untilHooksBegin(gate, withPool(awaitPeersNotice)), awaitPodHolds, claim, beforeDrain, cordon)
		case HooksBegun(t.Status, v1alpha1.HookAfterDrain) && t.Status.Reached(v1alpha1.StepDrained):
			// The hook may have put a pod of its own on the node.
			return t.Run(guardControlPlane, awaitNodeHold, awaitPodHolds, cordon, awaitVolumes, afterDrain)
		default:
			// A drain that has begun outlasts its window, but a new hold still stops it.
			return t.Run(guardControlPlane, awaitNodeHold, awaitPodHolds, cordon, evictPods, awaitVolumes, afterDrain)
		}
	}
}

// untilHooksBegin is for what settles a node's turn. With its first hook, it has had that.
func untilHooksBegin(stages ...Stage) Stage {
	return func(t *Turn) Result {
		if HooksBegun(t.Status, v1alpha1.HookBeforeDrain) && t.Record.Status.Claimed {
			return Result{}
		}
		return t.Run(stages...)
	}
}

func cordon(t *Turn) Result {
	if t.draining() && t.Node.Spec.Unschedulable {
		t.Status.Reach(v1alpha1.StepCordoned, t.Now)
	} else {
		// If someone has uncordoned the node, the drain begins anew.
		t.Status.Retract(v1alpha1.StepCordoned, v1alpha1.StepDrained)
	}
	t.Status.Phase = v1alpha1.PhaseDraining
	return patchNode(t.Node, undo.Cordon(t.Node, t.owner()), "cordon and drain Node %s")
}

func evictPods(t *Turn) Result {
	cordonedAt, _ := t.Status.TimeOf(v1alpha1.StepCordoned)
	remaining := t.Workload.Remaining(cordonedAt)
	if len(remaining) == 0 {
		t.Status.Reach(v1alpha1.StepDrained, t.Now)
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

func awaitVolumes(t *Turn) Result {
	drainedAt, _ := t.Status.TimeOf(v1alpha1.StepDrained)
	end := drainedAt.Add(t.Policy.VolumeDetachTimeout)
	if len(t.Workload.Volumes) == 0 || !t.Now.Before(end) {
		return Result{}
	}
	return Wait(v1alpha1.ReasonVolumesAttached, "Waiting for volumes to detach from Node %s: %s", t.Node.Name, phrase.Names(t.Workload.Volumes)).
		until(end).pollSince(drainedAt)
}

func forceDrain(t *Turn) Result {
	forcedAt := t.Status.Reach(v1alpha1.StepForced, t.Now)
	AbandonHooks(t, "a deadline has forced the evacuation")
	if t.Node == nil {
		return Result{}
	}
	if result := cordon(t); result.Stops() || t.Now.Sub(forcedAt) >= forcePatience {
		return result
	}
	// The patience must be running before a read that could fail for good.
	if !t.Record.Status.Reached(v1alpha1.StepForced) && !t.Preview {
		return Wait(v1alpha1.ReasonPodsLeaving, "A deadline forces the drain of Node %s", t.Node.Name).pollSince(forcedAt)
	}
	if t.Workload == nil {
		return Result{Needs: snapshot.PartWorkload}
	}
	if running := workload.Running(t.Workload.Remaining(forcedAt)); len(running) > 0 {
		return Result{Step: step.DeletePods{Pods: running}, PollSince: forcedAt}
	}
	return Result{}
}

// skipSecondDrain keeps machine-controller from waiting two hours for pods that will not leave: those that are
// forced, those of a dead node, which it waits for before v1.66, and those that come back in spite of the cordon.
func skipSecondDrain(t *Turn) Result {
	// An essential pod must be evicted by then, or it would go down with the VM.
	cameBack := t.Workload != nil && t.Status.Reached(v1alpha1.StepDrained) && !t.Workload.HasEssentialPod && len(workload.Running(t.Workload.Pods)) > 0
	switch {
	case t.Forced, t.Policy != nil && (t.dead() || cameBack):
		return t.prepare(undo.SkipEviction, "tell machine-controller to skip the drain of Node %s")
	case undo.ChangesOf(t.Node).SkipEviction:
		return t.prepare(undo.AllowEviction, "let machine-controller drain Node %s after all")
	default:
		return Result{}
	}
}

// Hurry forces the drain that machine-controller runs for a deleted Machine.
func Hurry(t *Turn) Result {
	return t.Run(awaitAnyMigration, guardControlPlane, claim, forceDrain, skipSecondDrain)
}
