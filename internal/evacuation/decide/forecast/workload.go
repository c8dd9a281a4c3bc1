package forecast

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

// foreseeWorkload takes the workload's running pods on the node.
func (f *forecaster) foreseeWorkload(ref workload.Ref, pods []workload.Pod) {
	if awaited := workload.Filter(pods, workload.Pod.MustComplete); len(awaited) > 0 && !f.forced {
		// Nothing but a person or a deadline ends a pod that is meant to keep running.
		never := !awaited[0].RunsToCompletion && f.Status.ForceAt == nil
		f.hold(ref, v1alpha1.ReasonHeld, f.AwaitCompletion(awaited).Message, never)
		return
	}
	if local := workload.Filter(pods, func(pod workload.Pod) bool { return pod.LocalData }); len(local) > 0 {
		f.add(ref, EffectLost, ReasonLocalData, "The drain loses the emptyDir data of %s", workload.Names(local))
	}
	if pods[0].Bare() {
		f.add(ref, EffectLost, ReasonBarePods, "Nothing will recreate %s", pods[0])
	}
	if message := f.noRoom[ref]; message != "" {
		f.hold(ref, v1alpha1.ReasonNoRoomForPods, message, !f.forced)
	}
	surged := !f.forced && len(f.unplaced[ref]) == 0 && f.AwaitsSurge(pods[0])
	stuck := !surged && f.foreseeRefusal(ref, pods)
	f.foreseeAnnotations(ref, pods)
	forced := f.forced || stuck && f.Status.ForceAt != nil
	switch {
	case forced:
		f.add(ref, EffectForced, "", "The deadline at %s deletes its pods, whatever guards them", phrase.Time(f.Status.ForceAt.Time))
	case stuck || f.noRoom[ref] != "":
		return
	case surged:
		f.add(ref, EffectSurged, "", "Its only pod is evicted once a second one is Ready")
		return
	}
	if w := f.Pods.Workloads[ref]; w != nil && !w.Gone {
		f.foreseeService(w, pods, forced)
	}
	if len(f.effects[ref]) == 0 {
		f.add(ref, EffectMoves, "", "")
	}
}

// foreseeRefusal notes what would keep the pods from being evicted, and reports whether waiting cannot end that.
func (f *forecaster) foreseeRefusal(ref workload.Ref, pods []workload.Pod) bool {
	cordonedAt, _ := f.Status.TimeOf(v1alpha1.StepCordoned)
	reason, message := workload.Explain(pods, cordonedAt, f.Now)
	if w := f.Pods.Workloads[ref]; reason == v1alpha1.ReasonPodsLeaving && f.Policy != nil && w != nil && desiredReplicas(w) > 1 && len(ready(pods)) > 0 {
		if spare, wait := f.Pace(w, ready(pods)); spare <= 0 {
			reason, message = wait.Reason, wait.Message
		}
	}
	if reason != v1alpha1.ReasonPodsLeaving {
		f.hold(ref, reason, message, reason.NeedsPerson() && f.Status.ForceAt == nil)
	}
	return reason.NeedsPerson()
}

func (f *forecaster) foreseeAnnotations(ref workload.Ref, pods []workload.Pod) {
	if f.Policy != nil {
		if wait := f.HoldOf(pods); wait.Reason != "" {
			f.hold(ref, wait.Reason, wait.Message, wait.Reason.NeedsPerson() && f.WaitsEnd.IsZero())
		}
	}
	ignored := workload.Filter(pods, func(pod workload.Pod) bool {
		return pod.DoNotDisrupt != "" && (f.Policy == nil || !pod.RunsToCompletion)
	})
	if len(ignored) > 0 {
		f.add(ref, EffectMoves, ReasonDoNotDisrupt,
			"The annotation %s does not keep %s from being evicted. It holds a drain only under a policy, and only for a pod that ends by itself; for any other, use %s",
			ignored[0].DoNotDisrupt, workload.Names(ignored), v1alpha1.HoldUntilAnnotation)
	}
}

// foreseeService says whether a workload keeps serving while its pods leave.
func (f *forecaster) foreseeService(w *workload.Workload, pods []workload.Pod, forced bool) {
	serving := ready(pods)
	all := ready(w.Pods)
	leaving := workload.Filter(all, f.leaves)
	guarded := !forced && slices.ContainsFunc(serving, workload.Pod.Guarded)
	paced := f.Policy != nil && !forced
	unplaced := f.unplaced[w.Ref]
	// An operator moves the pod's work to another pod before its PodDisruptionBudget allows the eviction.
	handedOver := guarded && pods[0].GuardedByOperator()
	down := len(serving) > 0 && !handedOver && (desiredReplicas(w) <= 1 || !paced && !guarded && len(leaving) == len(all))
	switch {
	case down && len(unplaced) > 0:
		f.add(w.Ref, EffectDown, "", "It has no Ready pod until a node can take %s (%s)", unplaced[0], unplaced[0].Why)
	case down && desiredReplicas(w) <= 1:
		f.add(w.Ref, EffectDown, "", "It has one replica, and is down until that is Ready on another node%s", f.surgeAdvice(w))
	case down:
		f.add(w.Ref, EffectDown, "", "Every Ready pod is on a node that leaves, and nothing paces their eviction")
	case len(unplaced) > 0:
		f.add(w.Ref, EffectPending, "", "Pod %s stays Pending until a node can take it (%s)", unplaced[0], unplaced[0].Why)
	}
	if paced && len(serving) > 0 && desiredReplicas(w) > 1 {
		f.foreseePace(w, serving, len(leaving))
	}
}

func (f *forecaster) foreseePace(w *workload.Workload, serving []workload.Pod, leaving int) {
	if spare, _ := f.Pace(w, serving); spare > 0 && spare < leaving {
		f.add(w.Ref, EffectPaced, "", "Its pods leave %d at a time, and the next wait until the new ones are Ready", spare)
	}
}

func (f *forecaster) surgeAdvice(w *workload.Workload) string {
	if w.Kind != workload.KindDeployment || f.Policy != nil && f.Policy.SurgeSingleReplica {
		return ""
	}
	return "; add a replica, or set drain.surge: SingleReplica in a policy"
}

// leaves reports whether the pod's node would be drained.
func (f *forecaster) leaves(pod workload.Pod) bool {
	return pod.Node == f.Node.Name || slices.ContainsFunc(f.Cluster.Records, func(record v1alpha1.Evacuation) bool {
		return record.Status.Node != nil && record.Status.Node.Name == pod.Node
	})
}

func desiredReplicas(w *workload.Workload) int {
	return ptr.Deref(w.Replicas, len(workload.Running(w.Pods)))
}

func ready(pods []workload.Pod) []workload.Pod {
	return workload.Filter(pods, func(pod workload.Pod) bool { return pod.Ready && !pod.Terminating })
}
