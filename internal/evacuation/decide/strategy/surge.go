package strategy

import (
	"fmt"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// wantsSurge reports whether the pod is a Deployment's only one, and should get a second before it is evicted.
// The second pod of one that ignores the cordon could start on the same node, and would then be no help.
func (e *Evaluation) wantsSurge(pod workload.Pod) bool {
	w := e.Pods.Workloads[pod.Workload]
	return e.Policy != nil && e.Policy.SurgeSingleReplica && w != nil && w.CanSurge && pod.Ready && !pod.IgnoresCordon && !pod.Terminating
}

// AwaitsSurge reports whether the pod will be evicted only once a second pod is Ready. Its PodDisruptionBudget is then no obstacle.
func (e *Evaluation) AwaitsSurge(pod workload.Pod) bool {
	return pod.Surged != nil || e.wantsSurge(pod)
}

// addSurge starts a second pod for a Deployment of one replica, and evicts the first once the second is Ready.
func (r *round) addSurge(w *workload.Workload, pods []workload.Pod) Result {
	pod := pods[slices.IndexFunc(pods, r.AwaitsSurge)]
	if pod.Surged == nil {
		unplaced, result := r.Unplaced(pods, OnAnySchedulableNode)
		if result.Stops() {
			return result
		}
		if len(unplaced) == 0 {
			return startSurge(r.Evaluation, pod)
		}
		r.evict = append(r.evict, pod)
		return Result{}
	}
	if r.Cluster == nil {
		return Result{Needs: snapshot.PartCluster}
	}
	state := r.replicasOf(w)
	replaced := slices.ContainsFunc(state.serving, func(other workload.Pod) bool { return other.Node != pod.Node && other.Surged == nil })
	r.lastProgress = later(r.lastProgress, pod.Surged.At.Time)
	// If someone uncordoned the node for a while, the second pod may have started here, where it is no help.
	r.evict = append(r.evict, workload.Filter(pods, func(other workload.Pod) bool { return other.UID != pod.UID })...)
	switch {
	case replaced || !pod.Ready || w.Gone || state.desired == 0:
		r.evict = append(r.evict, pod)
	case r.Now.Sub(pod.Surged.At.Time) < r.podReadyTimeout():
		r.waits = append(r.waits, Wait(v1alpha1.ReasonPodSurging, "Pod %s keeps serving until the second pod of %s is Ready", pod, w))
	default:
		r.waits = append(r.waits, Wait(v1alpha1.ReasonWorkloadUnhealthy,
			"The second pod of %s has not become Ready within %s, so pod %s keeps serving; find out why, or delete that pod yourself", w, r.podReadyTimeout(), pod))
	}
	return Result{}
}

// awaitTakeover keeps the second pod of another node's surge, since that drain may be evicting the first at this
// moment. Afterwards the pod is the only one, and gets a surge of its own. The timeout covers a drain that is held up.
func (e *Evaluation) awaitTakeover(w *workload.Workload, pod workload.Pod) Result {
	if w == nil || !pod.Ready || e.Now.Sub(later(pod.ReadinessSince, e.cordonedAt())) >= e.podReadyTimeout() {
		return Result{}
	}
	surged := workload.Filter(workload.Running(w.Pods), func(other workload.Pod) bool { return other.Surged != nil })
	if len(surged) == 0 {
		return Result{}
	}
	return Wait(v1alpha1.ReasonPodSurging, "Pod %s is taking over from %s, and stays until that has been evicted", pod, surged[0])
}

func startSurge(e *Evaluation, pod workload.Pod) Result {
	if result := e.prepare(undo.ExpectSurge(e.Node, e.owner()), "note on Node %s that some of its pods get a second replica"); result.Stops() {
		return result
	}
	return Result{Step: step.PatchPod{
		Purpose: fmt.Sprintf("take pod %s out of its ReplicaSet, so that a second one starts", pod),
		Before:  pod.Object,
		After:   undo.Surge(pod.Object, e.owner(), pod.Workload.Name, v1alpha1.NewInstant(e.Now)),
	}}
}

// putPodsBack returns surged pods to their ReplicaSets.
func putPodsBack(e *Evaluation) Result {
	if changes := undo.ChangesOf(e.Node); !changes.Surges || changes.VMI != e.Record.Spec.VMI.Name {
		return Result{}
	}
	if e.Pods == nil {
		return Result{Needs: snapshot.PartPods}
	}
	for _, pod := range workload.Running(e.Pods.Evictable) {
		switch w := e.Pods.Workloads[pod.Workload]; {
		case pod.Surged == nil || w == nil:
		case w.Gone || e.Status.Reached(v1alpha1.StepLeftHost) && !e.Machine.Alive() && e.Status.Machine != nil:
			// No ReplicaSet would take it back, or its VM is gone. Left alone, it would never be deleted.
			return Result{Step: step.DeletePods{Pods: []workload.Pod{pod}}}
		default:
			return Result{Step: step.PatchPod{Purpose: fmt.Sprintf("put pod %s back into its ReplicaSet", pod), Before: pod.Object, After: undo.PutBack(pod.Object)}}
		}
	}
	return Result{}
}
