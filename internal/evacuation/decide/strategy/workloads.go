package strategy

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/placement"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// maxWorkloads is the limit of status.workloads.
const maxWorkloads = 256

// noteWorkloads lists the workloads of the pods that the drain must still move, and marks the others as moved.
func noteWorkloads(e *Evaluation, remaining []workload.Pod) {
	for i := range e.Status.Workloads {
		if entry := &e.Status.Workloads[i]; entry.State == v1alpha1.WorkloadWaiting {
			entry.State = evictedState(entry.Kind)
		}
	}
	for _, pod := range remaining {
		if entry := entryFor(e, pod); !pod.Terminating {
			entry.State = v1alpha1.WorkloadWaiting
		}
	}
}

func noteForced(e *Evaluation, pods []workload.Pod) {
	for _, pod := range pods {
		entryFor(e, pod).State = v1alpha1.WorkloadForced
	}
}

func evictedState(kind string) v1alpha1.WorkloadState {
	if kind == "Pod" {
		return v1alpha1.WorkloadDeleted
	}
	return v1alpha1.WorkloadMoved
}

// entryFor adds the pod's workload to the status if it is not there yet. Past the limit, the entry is not kept.
func entryFor(e *Evaluation, pod workload.Pod) *v1alpha1.WorkloadStatus {
	ref := pod.WorkloadOrSelf()
	if i := slices.IndexFunc(e.Status.Workloads, func(entry v1alpha1.WorkloadStatus) bool { return refOf(entry) == ref }); i >= 0 {
		return &e.Status.Workloads[i]
	}
	entry := v1alpha1.WorkloadStatus{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, State: evictedState(ref.Kind)}
	if len(e.Status.Workloads) == maxWorkloads {
		return &entry
	}
	e.Status.Workloads = append(e.Status.Workloads, entry)
	return &e.Status.Workloads[len(e.Status.Workloads)-1]
}

func refOf(entry v1alpha1.WorkloadStatus) workload.Ref {
	return workload.Ref{Kind: entry.Kind, Namespace: entry.Namespace, Name: entry.Name}
}

// SettleWorkloads gives each workload its final state, just before the evacuation ends.
func SettleWorkloads(e *Evaluation) Result {
	if !slices.ContainsFunc(e.Status.Workloads, func(entry v1alpha1.WorkloadStatus) bool { return entry.Kind != "Pod" }) {
		dropUnmoved(e)
		return Result{}
	}
	if e.Successors == nil {
		return Result{Needs: snapshot.PartSuccessors}
	}
	dropUnmoved(e)
	for i := range e.Status.Workloads {
		entry := &e.Status.Workloads[i]
		if slices.ContainsFunc(e.Successors[entry.Namespace], func(pod workload.Pod) bool { return pod.Workload == refOf(*entry) && e.leavesPending(pod) }) {
			entry.State = v1alpha1.WorkloadPending
		}
	}
	return Result{}
}

// dropUnmoved removes the workloads that were never evicted: after a cancel they stay where they are.
// If the VM is gone, someone else removed it under them, and the outcome says so.
func dropUnmoved(e *Evaluation) {
	e.Status.Workloads = slices.DeleteFunc(e.Status.Workloads, func(entry v1alpha1.WorkloadStatus) bool { return entry.State == v1alpha1.WorkloadWaiting })
}

// leavesPending does not count a pod that can go back to the evacuated node, which was uncordoned only a moment ago.
func (e *Evaluation) leavesPending(pod workload.Pod) bool {
	if !pod.Unschedulable || pod.Terminating {
		return false
	}
	if !node.TakesPods(e.Node) {
		return true
	}
	// Kubernetes removes the cordon's taint a moment after the cordon.
	uncordoned := e.Node.DeepCopy()
	uncordoned.Spec.Taints = slices.DeleteFunc(uncordoned.Spec.Taints, func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "node.kubernetes.io/") })
	return placement.Refusal(uncordoned, pod, nil) != ""
}
