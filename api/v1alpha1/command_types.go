package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// DefaultCommandLifetime is how long a Command without expiresAt may take, from its creation.
const DefaultCommandLifetime = time.Hour

// Command asks the hub to do one thing, once, to a VM or Flux object of the Command's own namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=evacuator
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.origin.requestID`
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.target.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Actor",type=string,JSONPath=`.spec.origin.actor`,priority=1
// +kubebuilder:printcolumn:name="Request",type=string,JSONPath=`.spec.origin.requestID`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
type Command struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what to do.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable: make a new Command"
	Spec CommandSpec `json:"spec"`

	// status reports its progress.
	// +optional
	Status CommandStatus `json:"status,omitzero"`
}

// CommandSpec says what to do, to what, and until when.
//
// +kubebuilder:validation:XValidation:rule="(self.action == 'Reconcile') == (self.target.kind != 'VirtualMachine')",message="Reconcile takes a HelmRelease or Kustomization, and every other action a VirtualMachine"
// +kubebuilder:validation:XValidation:rule="!has(self.force) || !self.force || self.action in ['Stop', 'Restart', 'Reconcile']",message="only Stop, Restart and Reconcile can be forced"
type CommandSpec struct {
	// action is what to do.
	// +required
	Action Action `json:"action"`

	// target is the object to do it to, in the Command's namespace.
	// +required
	Target CommandTarget `json:"target"`

	// force allows Stop and Restart on a VM that is a node of a UserCluster. With Reconcile, it forces a Helm release.
	// +optional
	// +kubebuilder:default=false
	Force bool `json:"force,omitempty"`

	// expiresAt is when the Command fails if its effect has not been observed yet. The default is an hour after its creation.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == google.protobuf.Timestamp",message="must be an RFC 3339 time"
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// timeoutSeconds makes the Command expire sooner: this many seconds after status.startedAt.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// after lists Commands that must finish first, whether they succeed or fail. One that does not exist counts as finished.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	After []CommandReference `json:"after,omitempty"`

	// origin is the signed message that the hub made the Command from.
	// +optional
	Origin *CommandOrigin `json:"origin,omitempty"`
}

// CommandTarget names an object in the Command's namespace.
type CommandTarget struct {
	// kind is the object's kind.
	// +required
	Kind TargetKind `json:"kind"`

	// name is the object's name.
	// +required
	Name ObjectName `json:"name"`
}

// CommandReference names another Command.
type CommandReference struct {
	// namespace is that Command's namespace. The default is this one's.
	// +optional
	Namespace NamespaceName `json:"namespace,omitempty"`

	// name is that Command's name.
	// +required
	Name ObjectName `json:"name"`
}

// CommandOrigin says who asked, for the audit trail.
type CommandOrigin struct {
	// actor is the name that belongs to the signing key.
	// +required
	// +kubebuilder:validation:MaxLength=128
	Actor string `json:"actor"`

	// keyFingerprint tells which key has signed the message.
	// +required
	// +kubebuilder:validation:MaxLength=128
	KeyFingerprint string `json:"keyFingerprint"`

	// requestID is the ID that the sender gave the message.
	// +required
	// +kubebuilder:validation:MaxLength=128
	RequestID string `json:"requestID"`

	// messageID is the ID that Pub/Sub gave the message.
	// +required
	// +kubebuilder:validation:MaxLength=128
	MessageID string `json:"messageID"`
}

// CommandStatus reports the progress of a Command.
type CommandStatus struct {
	// phase is Pending, Running, Succeeded or Failed. Succeeded and Failed are final.
	// +optional
	Phase CommandPhase `json:"phase,omitempty"`

	// reason is a stable name for what the Command waits for, or for how it ended.
	// +optional
	Reason CommandReason `json:"reason,omitempty"`

	// message explains the reason to a person.
	// +optional
	Message string `json:"message,omitempty"`

	// shard is the --watch-label-selector of the hub that has taken the Command.
	// +optional
	Shard string `json:"shard,omitempty"`

	// startedAt is when the Command stopped waiting for earlier Commands.
	// +optional
	StartedAt *Instant `json:"startedAt,omitempty"`

	// finishedAt is when it succeeded or failed.
	// +optional
	FinishedAt *Instant `json:"finishedAt,omitempty"`

	// attempt is the latest request to KubeVirt or Flux. It is recorded before it is sent.
	// +optional
	Attempt *CommandAttempt `json:"attempt,omitempty"`

	// conditions has Finished, for kubectl wait.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(c, type(c.lastTransitionTime) == google.protobuf.Timestamp)",message="each lastTransitionTime must be an RFC 3339 time"
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// CommandAttempt is what a hub needs, after a crash, to tell whether a request has had its effect.
type CommandAttempt struct {
	// sentAt is when the request was about to be sent.
	// +required
	SentAt Instant `json:"sentAt"`

	// vmiUID is the UID that the target's VMI had at sentAt.
	// +optional
	VMIUID types.UID `json:"vmiUID,omitempty"`

	// host is where that VMI ran.
	// +optional
	Host string `json:"host,omitempty"`

	// releaseVersion is the version of a HelmRelease's latest release at sentAt.
	// +optional
	ReleaseVersion int64 `json:"releaseVersion,omitempty"`

	// reply says whether the request was accepted or declined. It is absent while that is unknown.
	// +optional
	Reply Reply `json:"reply,omitempty"`
}

// Expiry returns when the Command fails if its effect has not been observed yet.
func (c *Command) Expiry() time.Time {
	expiry := c.CreationTimestamp.Add(DefaultCommandLifetime)
	if c.Spec.ExpiresAt != nil {
		expiry = c.Spec.ExpiresAt.Time
	}
	if c.Spec.TimeoutSeconds > 0 && c.Status.StartedAt != nil {
		if timeout := c.Status.StartedAt.Add(time.Duration(c.Spec.TimeoutSeconds) * time.Second); timeout.Before(expiry) {
			return timeout
		}
	}
	return expiry
}

// CommandList is a list of Commands.
//
// +kubebuilder:object:root=true
type CommandList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Command `json:"items"`
}
