package strategy

import (
	"cmp"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

// drainSteps are the steps that a drain reaches again if it must begin anew.
var drainSteps = []v1alpha1.StepName{v1alpha1.StepCordoned, v1alpha1.StepDrained, v1alpha1.StepLastEviction}

// emptyNode is the part that Replace, Delete and Restart share. It lets the next
// stage run once the VM may go. The gate says whether the cluster can spare the node.
func emptyNode(gate Stage) Stage {
	return func(e *Evaluation) Result {
		if result := awaitEndOfOutage(e); result.Stops() {
			return result
		}
		beforeDrain, afterDrain := awaitHooks(v1alpha1.HookBeforeDrain), awaitHooks(v1alpha1.HookAfterDrain)
		switch {
		case e.Forced:
			return e.Run(guardControlPlane, claim, forceDrain)
		case e.Node == nil && e.Policy == nil && !e.Status.ControlPlane:
			return Result{}
		case e.Node == nil:
			return e.Run(guardControlPlane, claim)
		case e.Policy == nil && !e.Status.ControlPlane:
			return awaitHooksWithoutPolicy(e)
		case e.Policy == nil:
			return e.Run(guardControlPlane, claim, awaitHooksWithoutPolicy)
		// A node that has only just turned NotReady is not dead. It waits like a Ready one, since it may be back soon.
		case e.Dead() && e.Draining():
			return e.Run(awaitNodeHold, guardControlPlane, claim, afterDrain)
		case e.Dead():
			return e.Run(untilHooksBegin(awaitWindow), awaitNodeHold, guardControlPlane, claim, beforeDrain, afterDrain)
		case !e.Draining():
			return e.Run(untilHooksBegin(awaitWindow, awaitNotice), awaitNodeHold, guardControlPlane,
				untilHooksBegin(gate, withPool(confirmVMs), withPool(awaitPeersNotice)), awaitLastingPodHolds, claim, beforeDrain, cordon)
		default:
			// A drain that has begun outlasts its window, but a new hold still stops it.
			return e.Run(requeueIfUncordoned, guardControlPlane, awaitNodeHold, cordon, awaitPodHolds, evictPods, awaitVolumes, afterDrain, evictReturnedPods)
		}
	}
}

// untilHooksBegin runs stages that decide whether the drain may begin. Once a BeforeDrain hook has run, it has begun.
func untilHooksBegin(stages ...Stage) Stage {
	return func(e *Evaluation) Result {
		if HooksBegun(e.Status, v1alpha1.HookBeforeDrain) && e.Record.Status.Claimed {
			return Result{}
		}
		return e.Run(stages...)
	}
}

// requeueIfUncordoned sends a node back to the queue if its drain began under the tenant's cordon, and the tenant has
// lifted that. It may have passed the budget only because it was out of service already.
func requeueIfUncordoned(e *Evaluation) Result {
	if e.Node.Spec.Unschedulable || undo.ChangesOf(e.Node).Cordoned {
		return Result{}
	}
	e.Status.Retract(drainSteps...)
	return patchNode(e.Node, undo.StopDrain(e.Node, e.owner()), "put Node %s back in line, since its cordon was lifted")
}

func cordon(e *Evaluation) Result {
	if e.Draining() && e.Node.Spec.Unschedulable {
		e.Status.Reach(v1alpha1.StepCordoned, e.Now)
	} else {
		// If someone has uncordoned the node, the drain begins anew.
		e.Status.Retract(drainSteps...)
	}
	e.Status.Phase = v1alpha1.PhaseDraining
	return patchNode(e.Node, undo.Cordon(e.Node, e.owner()), "cordon and drain Node %s")
}

// PodsToMove returns the pods that the drain evicts. The last replica of a program that must finish
// the evacuation stays: Evacuator's always, and the Machine controller's if a Machine is to be deleted.
func (e *Evaluation) PodsToMove() []workload.Pod {
	return workload.Filter(e.Pods.Evictable, func(pod workload.Pod) bool {
		return pod.LastOf == "" || pod.LastOf == workload.MachineController && e.Status.Strategy == v1alpha1.StrategyRestart
	})
}

func (e *Evaluation) cordonedAt() time.Time {
	at, _ := e.Status.TimeOf(v1alpha1.StepCordoned)
	return at
}

func evictPods(e *Evaluation) Result {
	// An AfterDrain hook may have put a bare pod of its own on the node.
	hooksBegun := HooksBegun(e.Status, v1alpha1.HookAfterDrain) && e.Status.Reached(v1alpha1.StepDrained)
	remaining := workload.Filter(e.PodsToMove(), func(pod workload.Pod) bool {
		return !pod.CameAfter(e.cordonedAt()) && (!hooksBegun || !pod.Bare() || pod.Guarded())
	})
	noteWorkloads(e, remaining)
	if len(remaining) == 0 {
		e.Status.Reach(v1alpha1.StepDrained, e.Now)
		return Result{}
	}
	return evictInOrder(e, remaining)
}

// evictInOrder evicts those of the pods that may go now, and names what the others wait for.
func evictInOrder(e *Evaluation, pods []workload.Pod) Result {
	next := workload.FirstToLeave(pods)
	if awaited := workload.Filter(next, workload.Pod.MustComplete); len(awaited) == len(next) {
		return e.AwaitCompletion(awaited)
	}
	next = slices.DeleteFunc(next, workload.Pod.MustComplete)
	round := newRound(e)
	for _, pod := range next {
		round.lastProgress = later(round.lastProgress, pod.GraceBegan)
	}
	for ref, ofWorkload := range workload.ByWorkload(workload.Running(next)) {
		if result := round.add(e.Pods.Workloads[ref], ofWorkload); result.Stops() {
			return result
		}
	}
	if result := round.storeClaims(); result.Stops() {
		return result
	}
	// A pod that waits for its workload is not waiting for its PodDisruptionBudget.
	explained := workload.Filter(next, func(pod workload.Pod) bool { return pod.Terminating || round.evicts(pod) })
	reason, message := workload.Explain(explained, e.cordonedAt(), e.Now)
	result := worst(append(round.waits, Wait(reason, "%s", message))).pollSince(round.lastProgress)
	result.MinPollInterval = round.pollSpacing()
	if len(round.claims) > 0 {
		result.RecheckAt = e.Now.Add(time.Millisecond) // Those claims are next.
	}
	if len(round.evict) > 0 {
		result.Step = step.EvictPods{Pods: round.evict}
	}
	return result
}

// AwaitCompletion waits for pods that a rule of the Machine API forbids to evict. Only a forcing deadline ends that.
func (e *Evaluation) AwaitCompletion(pods []workload.Pod) Result {
	return Wait(v1alpha1.ReasonHeld, "Waiting for %s to finish, as %s asks", workload.Names(pods), pods[0].Rule.Source).pollSince(e.cordonedAt())
}

// drainBlockers are in the order in which they are worth showing.
var drainBlockers = []v1alpha1.Reason{
	v1alpha1.ReasonPDBNeverAllows, v1alpha1.ReasonWorkloadUnhealthy, v1alpha1.ReasonPodsStuck,
	v1alpha1.ReasonPDBBlocked, v1alpha1.ReasonWorkloadsRecovering, v1alpha1.ReasonPodSurging, v1alpha1.ReasonPodsLeaving,
}

func worst(waits []Result) Result {
	return slices.MinFunc(waits, func(a, b Result) int {
		return cmp.Compare(slices.Index(drainBlockers, a.Reason), slices.Index(drainBlockers, b.Reason))
	})
}

func awaitVolumes(e *Evaluation) Result {
	drainedAt, _ := e.Status.TimeOf(v1alpha1.StepDrained)
	end := drainedAt.Add(e.Policy.VolumeDetachTimeout)
	if len(e.Pods.Attached) == 0 || !e.Now.Before(end) {
		return Result{}
	}
	return Wait(v1alpha1.ReasonVolumesAttached, "Waiting for volumes to detach from Node %s: %s", e.Node.Name, phrase.Names(e.Pods.Attached)).
		until(end).pollSince(drainedAt)
}

// evictReturnedPods deals with the pods that have started on the node in spite of the cordon. Since each eviction
// may bring another, they cannot all be evicted. Those that a PodDisruptionBudget guards are evicted once more, just
// before the VM goes. Any that are left go down with the VM, but only once their workloads can spare them.
func evictReturnedPods(e *Evaluation) Result {
	returned := workload.Filter(e.PodsToMove(), func(pod workload.Pod) bool { return pod.CameAfter(e.cordonedAt()) })
	if awaited := workload.Filter(returned, workload.Pod.MustComplete); len(awaited) > 0 {
		return e.AwaitCompletion(awaited)
	}
	if slices.ContainsFunc(returned, workload.Pod.Guarded) {
		e.Status.Reach(v1alpha1.StepLastEviction, e.Now)
	}
	lastEviction, _ := e.Status.TimeOf(v1alpha1.StepLastEviction)
	var evict, awaited []workload.Pod
	for ref, pods := range workload.ByWorkload(returned) {
		if result := awaitReplicaElsewhere(e, e.Pods.Workloads[ref], pods); result.Stops() {
			return result
		}
		due := workload.Filter(pods, func(pod workload.Pod) bool {
			return pod.Guarded() && (pod.Created.Before(lastEviction) || pod.Blocked())
		})
		if result := awaitTruePDB(e, e.Pods.Workloads[ref], due); result.Stops() {
			return result
		}
		evict = append(evict, due...)
		awaited = slices.Concat(awaited, due, workload.Filter(pods, func(pod workload.Pod) bool { return pod.Terminating && e.Now.Before(pod.GraceEnds) }))
	}
	if len(awaited) == 0 {
		for ref, pods := range workload.ByWorkload(returned) {
			if result := awaitPDBRoom(e, e.Pods.Workloads[ref], pods); result.Stops() {
				return result
			}
		}
		return Result{}
	}
	reason, message := workload.Explain(awaited, e.cordonedAt(), e.Now)
	result := Wait(reason, "%s", message).pollSince(e.cordonedAt())
	if len(evict) > 0 {
		result.Step = step.EvictPods{Pods: evict}
	}
	return result
}
