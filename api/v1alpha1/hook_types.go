package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// EvacuationLabel on a hook's resource holds the UID of its Evacuation.
	EvacuationLabel = "evacuator.dev/evacuation-uid"

	// HookLabel on a hook's resource holds the hook's name.
	HookLabel = "evacuator.dev/hook"
)

// Hook creates the tenant's own resources at one point of each evacuation.
type Hook struct {
	// name tells the policy's hooks apart, and is part of their resources' names.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// when is Announced, BeforeDrain, AfterDrain or Finished. BeforeDrain and AfterDrain hold the evacuation until they succeed.
	When HookPoint `json:"when"`

	// timeout is how long the resources may take to be ready or, for Jobs and Pods, to complete.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// onFailure is Wait or Continue: what the evacuation does when the hook fails or times out.
	// +kubebuilder:default=Wait
	// +optional
	OnFailure FailureAction `json:"onFailure,omitempty"`

	// serviceAccount creates and reads the resources, in its own namespace. That must be one of --hook-namespaces.
	ServiceAccount ServiceAccountReference `json:"serviceAccount"`

	// Values has the strings among the values.
	Values map[string]string `json:"-"`

	// values is data that the templates may use as .Values: strings, numbers, booleans, lists and maps.
	// ---
	// Decoding moves the strings to Values, and encoding joins the two again.
	// +kubebuilder:validation:Type=object
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	StructuredValues *runtime.RawExtension `json:"values,omitempty"`

	// copyFromNode names the Node's labels and annotations that each resource gets too.
	// +optional
	CopyFromNode *NodeMetadataKeys `json:"copyFromNode,omitempty"`

	// resources are objects of any namespaced kind, whose string values are templates.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:XPreserveUnknownFields
	// +listType=atomic
	Resources []runtime.RawExtension `json:"resources"`
}

// NodeMetadataKeys names some of a Node's labels and annotations.
type NodeMetadataKeys struct {
	// labels are keys of labels. One that ends in * stands for all that begin so.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Labels []KeyPattern `json:"labels,omitempty"`

	// annotations are keys of annotations. One that ends in * stands for all that begin so.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Annotations []KeyPattern `json:"annotations,omitempty"`
}

// KeyPattern is the key of a label or an annotation, or the beginning of one followed by *.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=317
// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_./]*[*]?$`
type KeyPattern string

// ServiceAccountReference names a service account of the user cluster.
type ServiceAccountReference struct {
	// namespace is the service account's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// name is the service account's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// HookPoint is when a hook runs.
//
// +kubebuilder:validation:Enum=Announced;BeforeDrain;AfterDrain;Finished
type HookPoint string

const (
	// HookAnnounced is when the node gets its notice, before any window, budget or move.
	HookAnnounced HookPoint = "Announced"
	// HookBeforeDrain is when the budget allows the node to go, before it is cordoned.
	HookBeforeDrain HookPoint = "BeforeDrain"
	// HookAfterDrain is when the pods and volumes have left the node, before the deletion.
	HookAfterDrain HookPoint = "AfterDrain"
	// HookFinished is when the evacuation has ended, whatever its outcome.
	HookFinished HookPoint = "Finished"
)

// FailureAction is what happens when a hook fails or times out.
//
// +kubebuilder:validation:Enum=Wait;Continue
type FailureAction string

const (
	// FailureWait holds the evacuation until the hook succeeds after all, or a deadline forces it.
	FailureWait FailureAction = "Wait"
	// FailureContinue lets the evacuation go on.
	FailureContinue FailureAction = "Continue"
)

// HookState is the state of a hook, or of one of its resources.
type HookState string

const (
	// HookStatePending means that a resource could not be created or read yet, and is being tried again.
	HookStatePending HookState = "Pending"
	// HookStateRunning means that a resource is not ready or complete yet.
	HookStateRunning HookState = "Running"
	// HookStateSucceeded means that every resource is ready or complete.
	HookStateSucceeded HookState = "Succeeded"
	// HookStateFailed means that a resource has failed, or was refused.
	HookStateFailed HookState = "Failed"
	// HookStateLost means that a resource was deleted before its result was seen. It is not created again.
	HookStateLost HookState = "Lost"
	// HookStateTimedOut means that the hook did not succeed within its timeout.
	HookStateTimedOut HookState = "TimedOut"
	// HookStateAbandoned means that the evacuation no longer waits for the hook: it was forced or has ended, or the hook was removed.
	HookStateAbandoned HookState = "Abandoned"
)

// HookStatus is one run of a hook.
type HookStatus struct {
	// name is the hook's name.
	// +kubebuilder:validation:MaxLength=40
	Name string `json:"name"`
	// when is the point at which it runs.
	When HookPoint `json:"when"`
	// startedAt is when the evacuation reached the hook. Its timeout counts from here.
	StartedAt Instant `json:"startedAt"`
	// state sums up the resources.
	State HookState `json:"state"`
	// done is true once nothing waits for the hook, and its resources are no longer tracked.
	// +optional
	Done bool `json:"done,omitempty"`
	// message names the resources that have failed or are not finished.
	// +optional
	Message string `json:"message,omitempty"`
	// resources has one entry for each of the hook's resources.
	// +listType=atomic
	// +optional
	Resources []HookResource `json:"resources,omitempty"`
}

// HookResource is one object that a hook creates, in its service account's namespace.
type HookResource struct {
	// kind is the object's kind.
	Kind string `json:"kind"`
	// name is the object's name.
	Name string `json:"name"`
	// state is Pending, Running, Succeeded, Failed or Lost.
	State HookState `json:"state"`
	// created is true once the object has been seen to exist.
	// +optional
	Created bool `json:"created,omitempty"`
	// message gives the cause of the state.
	// +optional
	Message string `json:"message,omitempty"`
	// status is the object's own status when it was last read, within 2 KiB.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Status *runtime.RawExtension `json:"status,omitempty"`
	// statusTruncated is true if the largest fields of the status were left out to keep to that limit.
	// +optional
	StatusTruncated bool `json:"statusTruncated,omitempty"`
}

// HookLabels are the labels that templates see. They are kept, because the objects may be gone when a hook runs.
type HookLabels struct {
	// vmi has the VMI's labels.
	// +optional
	VMI map[string]string `json:"vmi,omitempty"`
	// machine has the Machine's labels.
	// +optional
	Machine map[string]string `json:"machine,omitempty"`
	// node has the Node's labels.
	// +optional
	Node map[string]string `json:"node,omitempty"`
	// nodeAnnotations has those of the Node's annotations that a hook's copyFromNode names.
	// +optional
	NodeAnnotations map[string]string `json:"nodeAnnotations,omitempty"`
}

// Hook returns the run of the named hook, or nil if it has not started.
func (s *EvacuationStatus) Hook(name string) *HookStatus {
	for i := range s.Hooks {
		if s.Hooks[i].Name == name {
			return &s.Hooks[i]
		}
	}
	return nil
}

// HooksRun reports whether a hook has started and is not done.
func (s *EvacuationStatus) HooksRun() bool {
	return slices.ContainsFunc(s.Hooks, func(run HookStatus) bool { return !run.Done })
}
