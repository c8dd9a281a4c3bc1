package strategy

import (
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

const (
	// forceTimeout bounds the attempts to delete pods, so that a webhook that refuses them cannot hold the host.
	forceTimeout = 30 * time.Second
	// maxForcedGrace bounds the wait for deleted pods to shut down, however long their grace periods are.
	maxForcedGrace = 5 * time.Minute
)

// forceDrain deletes the node's pods in the usual order, whatever their PodDisruptionBudgets say, and lets them shut down.
func forceDrain(e *Evaluation) Result {
	forcedAt := e.Status.Reach(v1alpha1.StepForced, e.Now)
	AbandonHooks(e, "a deadline has forced the evacuation")
	if e.Node == nil {
		return Result{}
	}
	end := forcedAt.Add(forceTimeout)
	if e.Status.Reached(v1alpha1.StepPodsDeleted) {
		end = forcedAt.Add(maxForcedGrace)
	}
	if result := cordon(e); result.Stops() || !e.Now.Before(end) {
		return result
	}
	// The timeout must be stored, and so running, before a read that could keep failing.
	if !e.Record.Status.Reached(v1alpha1.StepForced) && !e.Preview {
		return Wait(v1alpha1.ReasonPodsLeaving, "A deadline forces the drain of Node %s", e.Node.Name).pollSince(forcedAt)
	}
	if e.Pods == nil {
		return Result{Needs: snapshot.PartPods}
	}
	// Nothing shuts down on a node whose kubelet is gone.
	kubeletRuns := node.Ready(e.Node)
	remaining := workload.Filter(e.PodsToMove(), func(pod workload.Pod) bool {
		if pod.Terminating {
			return kubeletRuns && e.Now.Before(pod.GraceEnds)
		}
		return !pod.CameAfter(forcedAt)
	})
	noteForced(e, workload.Running(remaining))
	if len(remaining) == 0 {
		return Result{}
	}
	next := workload.FirstToLeave(remaining)
	running := workload.Running(next)
	if len(running) < len(next) {
		e.Status.Reach(v1alpha1.StepPodsDeleted, e.Now)
	}
	result := Wait(v1alpha1.ReasonPodsLeaving, "A deadline forces the drain of Node %s; waiting for pods to shut down: %s", e.Node.Name, workload.Names(next)).
		until(forcedAt.Add(maxForcedGrace)).pollSince(forcedAt)
	if len(running) > 0 {
		result.Step = step.DeletePods{Pods: running}
	}
	return result
}

// ForceDeletingMachine forces the drain that the Machine controller runs for a Machine that is being deleted.
func ForceDeletingMachine(e *Evaluation) Result {
	return e.Run(awaitAnyMigration, guardControlPlane, claim, forceDrain, skipSecondDrain)
}
