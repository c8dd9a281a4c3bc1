// Package step has the changes that a decision can call for, as plain data.
package step

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Step is one change to one of the clusters.
type Step interface {
	// Describe says what the step does, as a phrase that fits after "would" or "cannot".
	Describe() string
}

// PatchNode changes a Node's spec or metadata, provided that it is still Before.
type PatchNode struct {
	Purpose       string
	Before, After *corev1.Node
	// Notice is true if the change only announces the evacuation, on its own Node.
	Notice bool
}

// SetNodeCondition puts Evacuator's condition on a Node, or takes it off if Condition is nil.
type SetNodeCondition struct {
	Node      *corev1.Node
	Condition *corev1.NodeCondition
}

// UpdateMachine changes a Machine's metadata, provided that it is still Before.
type UpdateMachine struct {
	Purpose       string
	Before, After *machine.Machine
}

// PatchPod changes a pod's metadata, provided that it is still Before.
type PatchPod struct {
	Purpose       string
	Before, After *corev1.Pod
}

// EvictPods asks for the pods' eviction.
type EvictPods struct{ Pods []workload.Pod }

// DeletePods deletes pods in spite of their PodDisruptionBudgets.
type DeletePods struct{ Pods []workload.Pod }

// DeleteMachine deletes exactly this Machine.
type DeleteMachine struct{ Machine *machine.Machine }

// DeleteVMI deletes exactly this VMI.
type DeleteVMI struct{ VMI *vmi.VMI }

// CreateMigration starts a migration of the VMI.
type CreateMigration struct {
	Name string
	VMI  *vmi.VMI
}

// AbortMigration deletes a migration, which is how KubeVirt is told to abort it.
type AbortMigration struct {
	types.NamespacedName
	UID types.UID
}

// IsNotice reports whether the step only announces the evacuation, or takes that back. Such a step claims
// nothing and costs no pod its place, so it need not be separated from other writes by fresh reads.
func IsNotice(s Step) bool {
	patch, _ := s.(PatchNode)
	_, condition := s.(SetNodeCondition)
	return patch.Notice || condition
}

// Describe implements Step.
func (s PatchNode) Describe() string { return s.Purpose }

// Describe implements Step.
func (s SetNodeCondition) Describe() string {
	if s.Condition == nil {
		return "remove the Evacuating condition from Node " + s.Node.Name
	}
	return "set the Evacuating condition on Node " + s.Node.Name
}

// Describe implements Step.
func (s UpdateMachine) Describe() string { return s.Purpose }

// Describe implements Step.
func (s PatchPod) Describe() string { return s.Purpose }

// Describe implements Step.
func (s EvictPods) Describe() string { return "evict " + workload.Names(s.Pods) }

// Describe implements Step.
func (s DeletePods) Describe() string { return "delete " + workload.Names(s.Pods) }

// Describe implements Step.
func (s DeleteMachine) Describe() string {
	return "delete Machine " + s.Machine.Namespace + "/" + s.Machine.Name
}

// Describe implements Step.
func (s DeleteVMI) Describe() string { return "delete VMI " + s.VMI.Namespace + "/" + s.VMI.Name }

// Describe implements Step.
func (s CreateMigration) Describe() string {
	return "migrate VMI " + s.VMI.Namespace + "/" + s.VMI.Name
}

// Describe implements Step.
func (s AbortMigration) Describe() string { return "abort migration " + s.String() }
