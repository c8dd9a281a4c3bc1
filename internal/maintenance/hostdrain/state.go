package hostdrain

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// State is what one pass tells the next. A drain starts with the zero value.
// Losing the state is safe: the drain then resumes as if it had been started again.
type State struct {
	// Started is true once a pass has listed the VMs. Any VM that appears afterwards has arrived late.
	Started bool `json:"started,omitempty"`
	// VMs are the VMs on the host that Evacuator moves, including those that have left.
	VMs []VMState `json:"vms,omitempty"`
	// Evicting is true once the eviction of the other pods has begun.
	Evicting bool `json:"evicting,omitempty"`
	// Pods are the pods that are still to go.
	Pods []PodState `json:"pods,omitempty"`
	// PodRefused is true if kubectl drain's rules refused a pod in the last pass.
	PodRefused bool `json:"podRefused,omitempty"`
}

// VMState is what a drain remembers of a VM.
type VMState struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// Requested is true once the VMI has had the drain's request. If the request is gone later, someone has cancelled it.
	Requested bool `json:"requested,omitempty"`
	// Left is true once the VM is off the host.
	Left bool `json:"left,omitempty"`
	// MigratedTo is the VM's new host, if it left by live migration.
	MigratedTo string `json:"migratedTo,omitempty"`
	// ForceAt is the VM's forcing deadline, as last seen. It is kept here because the status annotation goes with the VMI.
	ForceAt *metav1.Time `json:"forceAt,omitempty"`
	// DeletedAt is when the VMI was deleted, or else when a pass first missed it.
	DeletedAt *metav1.Time `json:"deletedAt,omitempty"`
	ProviderState
}

// forced reports whether the VM was still running when its forcing deadline passed.
func (vm VMState) forced() bool {
	return vm.ForceAt != nil && vm.DeletedAt != nil && !vm.DeletedAt.Before(vm.ForceAt)
}

// PodState is what a drain remembers of a pod.
type PodState struct {
	UID types.UID `json:"uid"`
	// TriedAt is the time of the last attempt to evict the pod.
	TriedAt metav1.Time `json:"triedAt,omitzero"`
	// Refusal is why the API server refused that attempt.
	Refusal string `json:"refusal,omitempty"`
	// Marked is true once the pod's VM has had a mark. If the VM is still there without it later, someone has cancelled it.
	Marked bool `json:"marked,omitempty"`
	ProviderState
}

// vm returns nil for a VM that no pass has seen.
func (s *State) vm(uid types.UID) *VMState {
	if i := slices.IndexFunc(s.VMs, func(vm VMState) bool { return vm.UID == uid }); i >= 0 {
		return &s.VMs[i]
	}
	return nil
}

// pod returns nil for a pod that the drain is not evicting.
func (s *State) pod(uid types.UID) *PodState {
	if i := slices.IndexFunc(s.Pods, func(pod PodState) bool { return pod.UID == uid }); i >= 0 {
		return &s.Pods[i]
	}
	return nil
}
