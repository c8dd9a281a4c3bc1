// Package workload describes what runs on a node, and what keeps it from leaving.
package workload

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/phrase"
)

// The lowest priorities of Kubernetes' classes system-cluster-critical and system-node-critical.
const (
	clusterCriticalPriority = 2_000_000_000
	nodeCriticalPriority    = clusterCriticalPriority + 1000
)

// Pod is a pod that has not finished.
type Pod struct {
	types.NamespacedName
	UID     types.UID
	Created time.Time
	// Node is empty until the pod is scheduled.
	Node string
	// Workload is what recreates the pod. It is zero for a bare pod.
	Workload Ref

	Ready bool
	// ReadinessSince is when Ready last changed.
	ReadinessSince time.Time
	// Unschedulable is true if the scheduler has found no node for the pod.
	Unschedulable bool
	Terminating   bool
	// GraceBegan and GraceEnds are the bounds of a terminating pod's grace period.
	GraceBegan, GraceEnds time.Time

	Priority int32
	// RunsToCompletion is true for the pods of Jobs and their like, which end by themselves.
	RunsToCompletion bool
	// IgnoresCordon is true if the pod can start on a cordoned node, by a toleration or by naming the node.
	IgnoresCordon bool
	// DoNotDisrupt is the annotation by which the pod asks other tools to leave it running, if it has one.
	DoNotDisrupt string
	// LocalData is true if the pod has an emptyDir volume, which eviction loses.
	LocalData bool
	// Claims are the names of its PersistentVolumeClaims.
	Claims []string
	// Surged is set while Evacuator has taken the pod out of its ReplicaSet.
	Surged *undo.Surged

	// PDBs, LastOf and Rule are filled in only for the pods of the node that is evacuated.

	// PDBs are the PodDisruptionBudgets that have a say in the pod's eviction.
	PDBs []PDB
	// LastOf is set if the pod is the last replica of a program that the evacuation itself needs.
	LastOf Program
	// Rule is what the cluster's Machine API says about the pod's drain.
	Rule machine.DrainRule

	// Object is the pod itself, for the scheduler's helpers and for patches. It must not be changed.
	Object *corev1.Pod
}

// Program is one without which an evacuation cannot end.
type Program string

// The programs.
const (
	Evacuator         Program = "Evacuator"
	MachineController Program = "machine-controller"
)

// Bare reports whether no controller will recreate the pod.
func (p Pod) Bare() bool { return p.Workload == Ref{} }

// IsReplica reports whether the pod is a replica of something that is meant to keep running.
func (p Pod) IsReplica() bool { return !p.Bare() && !p.RunsToCompletion }

// MustComplete reports whether the drain must wait for the pod to end by itself.
func (p Pod) MustComplete() bool { return p.Rule.AwaitCompletion && !p.Terminating }

// WorkloadOrSelf returns the pod's workload. A bare pod counts as a workload of the kind Pod.
func (p Pod) WorkloadOrSelf() Ref {
	if p.Bare() {
		return Ref{Kind: "Pod", Namespace: p.Namespace, Name: p.Name}
	}
	return p.Workload
}

// CameAfter reports whether the pod has started on its node in spite of a cordon that was set at that time.
// Evicting such a pod would only bring another.
func (p Pod) CameAfter(cordonedAt time.Time) bool {
	// Creation times have whole seconds.
	return p.IgnoresCordon && !p.Created.Before(cordonedAt.Truncate(time.Second))
}

// EvictionRank returns when a pod of that priority leaves a node or a host. Lower ranks go first.
func EvictionRank(priority int32) int {
	switch {
	case priority >= nodeCriticalPriority:
		return 2
	case priority >= clusterCriticalPriority:
		return 1
	default:
		return 0
	}
}

// FirstToLeave returns the pods that must be gone before any of the others is evicted. The order of their rules comes first.
// Within it, ordinary pods go first, then system-cluster-critical ones and then system-node-critical ones, which serve the rest.
func FirstToLeave(pods []Pod) []Pod {
	if len(pods) == 0 {
		return nil
	}
	compare := func(a, b Pod) int {
		return cmp.Or(cmp.Compare(a.Rule.Order, b.Rule.Order), cmp.Compare(EvictionRank(a.Priority), EvictionRank(b.Priority)))
	}
	first := slices.MinFunc(pods, compare)
	return Filter(pods, func(pod Pod) bool { return compare(pod, first) == 0 })
}

// Filter returns the pods that pass.
func Filter(pods []Pod, passes func(Pod) bool) []Pod {
	var passing []Pod
	for _, pod := range pods {
		if passes(pod) {
			passing = append(passing, pod)
		}
	}
	return passing
}

// Running returns the pods that have not begun to shut down.
func Running(pods []Pod) []Pod {
	return Filter(pods, func(pod Pod) bool { return !pod.Terminating })
}

// Names lists pods for a message.
func Names(pods []Pod) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.String())
	}
	return phrase.Names(names)
}
