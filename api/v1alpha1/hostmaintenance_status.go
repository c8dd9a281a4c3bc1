package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// MaxMaintenanceHosts is the most hosts that one HostMaintenance may select. Their history has to fit into it.
const MaxMaintenanceHosts = 1000

// HostMaintenanceStatus reports the progress and the history of each host.
type HostMaintenanceStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// phase is Pending, Running, Succeeded or Failed. Only Succeeded is final: a maintenance
	// that has failed goes on when its failed hosts are done, or maxFailures is raised.
	// +optional
	Phase MaintenancePhase `json:"phase,omitempty"`

	// startedAt is when the hosts were fixed.
	// +optional
	StartedAt *Instant `json:"startedAt,omitempty"`

	// finishedAt is when the maintenance succeeded or failed.
	// +optional
	FinishedAt *Instant `json:"finishedAt,omitempty"`

	// total is the number of hosts.
	// +optional
	Total int32 `json:"total"`

	// done is the number of hosts that are done.
	// +optional
	Done int32 `json:"done"`

	// failed is the number of hosts that have failed.
	// +optional
	Failed int32 `json:"failed"`

	// hosts are the selected hosts, by name.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Hosts []HostStatus `json:"hosts,omitempty"`

	// conditions are Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(c, type(c.lastTransitionTime) == google.protobuf.Timestamp)",message="each lastTransitionTime must be an RFC 3339 time"
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// HostStatus is the progress and the history of one host.
type HostStatus struct {
	// name is the name of the host's Node.
	// +required
	Name string `json:"name"`

	// phase is Pending, Draining, Empty, Done or Failed.
	// +required
	Phase HostPhase `json:"phase"`

	// reason is what the host waits for, or why it has failed. A host that only awaits its turn has none.
	// +optional
	Reason MaintenanceReason `json:"reason,omitempty"`

	// message explains the reason to a person.
	// +optional
	Message string `json:"message,omitempty"`

	// startedAt is when the latest attempt to drain the host began.
	// +optional
	StartedAt *Instant `json:"startedAt,omitempty"`

	// emptyAt is when the host was found empty, and its work could begin.
	// +optional
	EmptyAt *Instant `json:"emptyAt,omitempty"`

	// finishedAt is when the host was done, or failed.
	// +optional
	FinishedAt *Instant `json:"finishedAt,omitempty"`

	// skipped tells of the attempts that ended because of skipAfter.
	// +optional
	Skipped *SkippedAttempts `json:"skipped,omitempty"`

	// moves are the VMs that have left the host. To keep the object within its size, entries
	// are merged: first those of one namespace, and then those of several.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Moves []Move `json:"moves,omitempty"`

	// waits say what the host's VMs have waited for. They are merged as moves are.
	// +listType=atomic
	// +optional
	Waits []Wait `json:"waits,omitempty"`

	// drain is present while the host is Draining.
	// +optional
	Drain *HostDrainStatus `json:"drain,omitempty"`

	// work is present while the host is Empty, and after its work has failed.
	// +optional
	Work *WorkStatus `json:"work,omitempty"`
}

// SkippedAttempts tells of the attempts to drain a host that ended because of skipAfter.
type SkippedAttempts struct {
	// count is the number of those attempts.
	// +required
	Count int32 `json:"count"`

	// seconds is how long they took in all.
	// +required
	Seconds int32 `json:"seconds"`

	// startedAt is when the latest of them began.
	// +required
	StartedAt Instant `json:"startedAt"`

	// endedAt is when it ended.
	// +required
	EndedAt Instant `json:"endedAt"`

	// retryAt is when the host may begin again. It is absent once it has.
	// +optional
	RetryAt *Instant `json:"retryAt,omitempty"`
}

// Move is a VM that has left a host, or several that have left it in the same way.
type Move struct {
	// namespace is the VM's, and so names its tenant. It is empty for the VMs of several namespaces.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// vm is the VM's name. It is empty in a merged entry.
	// +optional
	VM string `json:"vm,omitempty"`

	// count is the number of VMs.
	// +required
	Count int32 `json:"count"`

	// outcome is how the VM left: Migrated, Replaced, Deleted, Restarted, Forced, CutOff, Stopped or RemovedExternally.
	// +required
	Outcome Outcome `json:"outcome"`

	// to is the host to which the VM migrated. It is empty in a merged entry.
	// +optional
	To string `json:"to,omitempty"`

	// at is when the VM had left. It is absent in a merged entry.
	// +optional
	At *Instant `json:"at,omitempty"`
}

// Wait is the time that a tenant's VMs on one host have waited for one reason.
type Wait struct {
	// namespace is that of the VMs. It is empty for the VMs of several namespaces.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// reason is what they waited for. It is empty in an entry that merges several reasons.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// seconds is the sum over the VMs.
	// +required
	Seconds int32 `json:"seconds"`
}

// HostDrainStatus is the state of a drain that is under way.
type HostDrainStatus struct {
	// forceAt is when the evacuations are forced.
	// +optional
	ForceAt *Instant `json:"forceAt,omitempty"`

	// stalledSince is when the host began to wait for a person or a pause.
	// +optional
	StalledSince *Instant `json:"stalledSince,omitempty"`

	// vms are the VMs that are still on the host.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	VMs []LeavingVM `json:"vms,omitempty"`

	// state is what one pass of the drain tells the next. Only the hub reads it.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	State *runtime.RawExtension `json:"state,omitempty"`
}

// LeavingVM is a VM on a host that is being drained.
type LeavingVM struct {
	// namespace is the VM's namespace.
	// +required
	Namespace string `json:"namespace"`

	// name is the VM's name.
	// +required
	Name string `json:"name"`

	// uid is that of its VMI.
	// +required
	UID types.UID `json:"uid"`

	// outcome is how the VM is on its way to leave.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// reason is what its evacuation waits for.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// since is when the hub first saw that reason.
	// +required
	Since Instant `json:"since"`

	// until is when that reason ends at the latest, where that is known, as with a pause that has an end.
	// +optional
	Until *Instant `json:"until,omitempty"`
}

// WorkStatus is what the hub needs to tell when the work on a host is done.
type WorkStatus struct {
	// bootID is the one that the host had when it became empty.
	// +optional
	BootID string `json:"bootID,omitempty"`

	// job is the name of the host's Job, once that has been created.
	// +optional
	Job string `json:"job,omitempty"`
}
