package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// PausedAnnotation pauses evacuations while it is present on the Machine
	// namespace, a MachineDeployment, a Machine or a Node. Its value is the reason.
	PausedAnnotation = "evacuator.dev/paused"

	// HoldUntilAnnotation on a Node or Pod delays the drain until an RFC 3339 time.
	HoldUntilAnnotation = "evacuator.dev/hold-until"

	// AcknowledgedAnnotation on an Evacuation whose outcome is CutOff lets other nodes
	// of the cluster be moved in the same way again. Its value is free text.
	AcknowledgedAnnotation = "evacuator.dev/acknowledged"

	// RequestAnnotation on a VMI holds a RequestSet as JSON. A single Request is a valid one.
	RequestAnnotation = "evacuator.dev/request"

	// StatusAnnotation on a VMI holds an Answer as JSON.
	StatusAnnotation = "evacuator.dev/status"

	// ArchivedLabel is on an Evacuation that has finished, so that the manager can list those that have not.
	ArchivedLabel = "evacuator.dev/archived"

	// EvacuatingTaint is the key of the PreferNoSchedule taint on a Node that is going to be evacuated.
	EvacuatingTaint = "evacuator.dev/evacuating"

	// NodeEvacuating is the type of the condition on a Node that is going to be evacuated.
	NodeEvacuating corev1.NodeConditionType = "Evacuating"

	// AnswerVersion is the version of the Answer that this release writes.
	AnswerVersion = 1
)

// Request asks for a VMI's evacuation before KubeVirt marks it. It is void once
// the VMI has another UID or host, or has migrated since At.
type Request struct {
	// VMIUID is the UID of the VMI.
	VMIUID types.UID `json:"vmiUID"`
	// Host is the infra node that the VMI must leave.
	Host string `json:"host"`
	// At is when the request was made.
	At metav1.Time `json:"at"`
	// Deadline is when the evacuation is forced.
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// Owner says who made the request. Only that owner withdraws it, unless the
	// infra admin cancels all of the VMI's requests.
	Owner string `json:"owner,omitempty"`
}

// Answer is the value of the StatusAnnotation. It tells the infra admin how far a
// VMI's evacuation has come. It has no free text, so it cannot name a tenant's workload.
type Answer struct {
	// Version is AnswerVersion. Fields may be added without a new version.
	Version int `json:"version"`
	// VMIUID is the UID of the VMI that this status is about.
	VMIUID types.UID `json:"vmiUID"`
	// ClusterName is the name of the user cluster that wrote this status, if it was given one.
	ClusterName string `json:"clusterName,omitempty"`
	// Phase is the phase of the Evacuation.
	Phase Phase `json:"phase"`
	// Strategy is the one that is at work, if any.
	Strategy Strategy `json:"strategy,omitempty"`
	// Reason is what the evacuation waits for.
	Reason Reason `json:"reason,omitempty"`
	// Outcome is how the evacuation ended.
	Outcome Outcome `json:"outcome,omitempty"`
	// StartedAt is when the evacuation began.
	StartedAt metav1.Time `json:"startedAt"`
	// Since is when Reason, or Outcome, began to apply.
	Since metav1.Time `json:"since"`
	// Until is when Reason ends at the latest, where that is known.
	Until *metav1.Time `json:"until,omitempty"`
	// Deadline is the earliest deadline.
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// ForceAt is the earliest deadline that forces.
	ForceAt *metav1.Time `json:"forceAt,omitempty"`
	// Heartbeat is renewed each minute while the evacuation is open.
	Heartbeat metav1.Time `json:"heartbeat"`
}
