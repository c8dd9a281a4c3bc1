package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Evacuation records one move of a VMI off its host. Evacuator writes it; creating one by hand triggers
// nothing.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=evac,categories=evacuator
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.spec.host`
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.status.node.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Blocker",type=string,JSONPath=`.status.blocker.reason`
// +kubebuilder:printcolumn:name="Outcome",type=string,JSONPath=`.status.outcome`
// +kubebuilder:printcolumn:name="Deadline",type=string,JSONPath=`.status.deadline`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.status.policy`,priority=1
// +kubebuilder:printcolumn:name="Strategy",type=string,JSONPath=`.status.strategy`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Evacuation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which VMI must leave which host.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable: an Evacuation is a record, not a request"
	Spec EvacuationSpec `json:"spec"`

	// status says what has happened and what the evacuation waits for.
	// +optional
	Status EvacuationStatus `json:"status,omitzero"`
}

// EvacuationList is a list of Evacuations.
//
// +kubebuilder:object:root=true
type EvacuationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Evacuation `json:"items"`
}

// EvacuationSpec says which VMI must leave which host.
type EvacuationSpec struct {
	// vmi is the VirtualMachineInstance in the infra cluster.
	VMI Reference `json:"vmi"`

	// host is the infra node that the VMI must leave.
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host"`

	// startedAt is when Evacuator first saw the mark or request. Deadlines count from here.
	StartedAt Instant `json:"startedAt"`

	// deleteAtOnce is the Machine that release v0.1 was about to delete when it created this Evacuation.
	// Later releases read it, to finish such an evacuation, and do not set it.
	// +optional
	DeleteAtOnce *Reference `json:"deleteAtOnce,omitempty"`
}

// EvacuationStatus says what has happened and what the evacuation waits for.
type EvacuationStatus struct {
	// phase is the kind of work that is under way.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// blocker is what the evacuation waits for.
	// +optional
	Blocker *Blocker `json:"blocker,omitempty"`

	// outcome is how the evacuation ended.
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// source is what asked for the evacuation.
	// +optional
	Source Source `json:"source,omitempty"`

	// machine is the VMI's Machine. A later Machine of the same name is never touched.
	// +optional
	Machine *Reference `json:"machine,omitempty"`

	// node is the VMI's Node in the user cluster.
	// +optional
	Node *Reference `json:"node,omitempty"`

	// controlPlane is true if the Node is a control-plane node.
	// +optional
	ControlPlane bool `json:"controlPlane,omitempty"`

	// policy is the name of the EvacuationPolicy that applies.
	// +optional
	Policy string `json:"policy,omitempty"`

	// pool names the nodes that share a budget with this one.
	// +optional
	Pool string `json:"pool,omitempty"`

	// strategy is the strategy in use.
	// +optional
	Strategy Strategy `json:"strategy,omitempty"`

	// passedOver says why each earlier strategy was skipped or given up.
	// +listType=map
	// +listMapKey=strategy
	// +optional
	PassedOver []PassedOverStrategy `json:"passedOver,omitempty"`

	// migration is Evacuator's latest migration of the VMI.
	// +optional
	Migration *MigrationAttempt `json:"migration,omitempty"`

	// replacementNode is the name of the Node that takes this one's place.
	// +optional
	ReplacementNode string `json:"replacementNode,omitempty"`

	// claimed is true while the node counts against its pool's maxUnavailable.
	// +optional
	Claimed bool `json:"claimed,omitempty"`

	// surgeClaimed is true while a replacement counts against the pool's maxSurge.
	// +optional
	SurgeClaimed bool `json:"surgeClaimed,omitempty"`

	// bootID is the Node's boot ID under this VMI. Another one shows that the node is back from a restart.
	// +optional
	BootID string `json:"bootID,omitempty"`

	// addresses are a control-plane Node's internal addresses from before the move. It must come back with them.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Addresses []string `json:"addresses,omitempty"`

	// workloads are those that had pods on the node when its drain began, and what has become of each.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Workloads []WorkloadStatus `json:"workloads,omitempty"`

	// hooks has the state of each hook that has been started.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Hooks []HookStatus `json:"hooks,omitempty"`

	// hookLabels are the labels that hooks' templates see. They are kept only if the policy has hooks, or the cluster has EvacuationHooks.
	// +optional
	HookLabels *HookLabels `json:"hookLabels,omitempty"`

	// deadline is the earliest of the policy's deadline, --max-delay and the request's deadline.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == google.protobuf.Timestamp",message="must be an RFC 3339 time"
	Deadline *metav1.Time `json:"deadline,omitempty"`

	// forceAt is the earliest deadline that forces.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == google.protobuf.Timestamp",message="must be an RFC 3339 time"
	ForceAt *metav1.Time `json:"forceAt,omitempty"`

	// pausedSince is when the current pause began.
	// +optional
	PausedSince *Instant `json:"pausedSince,omitempty"`

	// pausedMilliseconds is the length of all ended pauses. It postpones the policy's deadline.
	// +optional
	PausedMilliseconds int64 `json:"pausedMilliseconds,omitempty"`

	// steps has the time of each step, in order.
	// +listType=map
	// +listMapKey=name
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Steps []StepTime `json:"steps,omitempty"`

	// conditions are Ready, Reconciling, Stalled, DeadlineExceeded, Undrainable, Unreplaced and Unchecked.
	// +listType=map
	// +listMapKey=type
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(c, type(c.lastTransitionTime) == google.protobuf.Timestamp)",message="each lastTransitionTime must be an RFC 3339 time"
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Reference identifies exactly one object: a later one of the same name has another UID.
type Reference struct {
	// namespace is empty for a Node.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// uid is the object's UID.
	UID types.UID `json:"uid"`
}

// WorkloadStatus says what has become of a workload's pods on the node.
type WorkloadStatus struct {
	// kind is Deployment, StatefulSet, whatever else controls the pods, or Pod for a bare pod.
	Kind string `json:"kind"`
	// namespace is the workload's namespace.
	Namespace string `json:"namespace"`
	// name is the workload's name.
	Name string `json:"name"`
	// state is Waiting, Moved, Deleted, Forced or Pending.
	State WorkloadState `json:"state"`
}

// Blocker is what an evacuation waits for.
type Blocker struct {
	// reason is a stable name for scripts and alerts.
	Reason Reason `json:"reason"`
	// message explains the reason to a person.
	Message string `json:"message"`
	// since is when the reason began to apply.
	// +kubebuilder:validation:XValidation:rule="type(self) == google.protobuf.Timestamp",message="must be an RFC 3339 time"
	Since metav1.Time `json:"since"`
	// until is when the blocker ends at the latest, where that is known.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == google.protobuf.Timestamp",message="must be an RFC 3339 time"
	Until *metav1.Time `json:"until,omitempty"`
}

// PassedOverStrategy says why a strategy is not in use.
type PassedOverStrategy struct {
	// strategy is the strategy's name.
	Strategy Strategy `json:"strategy"`
	// gaveUp is true if the strategy was tried, and false if it could not apply.
	// +optional
	GaveUp bool `json:"gaveUp,omitempty"`
	// message says why.
	Message string `json:"message"`
}

// MigrationAttempt is one attempt to migrate the VMI.
type MigrationAttempt struct {
	// name is the name of the VirtualMachineInstanceMigration.
	Name string `json:"name"`
	// number counts the attempts, from 1.
	Number int32 `json:"number"`
	// startedAt is when the attempt began.
	StartedAt Instant `json:"startedAt"`
	// seen is true once the migration has been seen to exist.
	// +optional
	Seen bool `json:"seen,omitempty"`
	// failure says why the attempt failed.
	// +optional
	Failure string `json:"failure,omitempty"`
	// failedAt is when the attempt failed. The backoff counts from here.
	// +optional
	FailedAt *Instant `json:"failedAt,omitempty"`
}

// StepTime is when a step was reached.
type StepTime struct {
	// name is the step.
	Name StepName `json:"name"`
	// time is when it was reached.
	Time Instant `json:"time"`
}
