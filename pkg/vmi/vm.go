package vmi

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// VM is a VirtualMachine, for reading only.
type VM struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              VMSpec   `json:"spec"`
	Status            VMStatus `json:"status"`
}

// VMSpec says whether a VM should run, and which disks it has.
type VMSpec struct {
	RunStrategy kubevirtv1.VirtualMachineRunStrategy `json:"runStrategy,omitempty"`
	Running     bool                                 `json:"running,omitempty"`
	Template    *VMTemplate                          `json:"template,omitempty"`
}

// VMStatus says what KubeVirt is doing about a VM.
type VMStatus struct {
	PrintableStatus kubevirtv1.VirtualMachinePrintableStatus `json:"printableStatus,omitempty"`
	// Queue has the stops and starts that KubeVirt has accepted but not yet completed.
	Queue []StateChange `json:"stateChangeRequests,omitempty"`
}

// StateChange is a queued stop or start.
type StateChange struct {
	Action kubevirtv1.StateChangeRequestAction `json:"action"`
}

// RunStrategy returns spec.runStrategy, or the equivalent of the older spec.running.
func (v *VM) RunStrategy() kubevirtv1.VirtualMachineRunStrategy {
	switch {
	case v.Spec.RunStrategy != "":
		return v.Spec.RunStrategy
	case v.Spec.Running:
		return kubevirtv1.RunStrategyAlways
	default:
		return kubevirtv1.RunStrategyHalted
	}
}

// DeepCopyObject implements runtime.Object.
func (v *VM) DeepCopyObject() runtime.Object {
	out := &VM{TypeMeta: v.TypeMeta, ObjectMeta: *v.DeepCopy(), Spec: v.Spec, Status: v.Status}
	out.Spec.Template = v.Spec.Template.deepCopy()
	out.Status.Queue = slices.Clone(v.Status.Queue)
	return out
}
