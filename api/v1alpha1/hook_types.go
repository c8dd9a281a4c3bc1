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

	// when is BeforeDrain, AfterDrain or Finished. The first two hold the evacuation until they succeed.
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

	// values are strings that the templates may use as .Values.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Values map[string]string `json:"values,omitempty"`

	// resources are objects of any namespaced kind, whose string values are templates.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:XPreserveUnknownFields
	// +listType=atomic
	Resources []runtime.RawExtension `json:"resources"`
}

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
// +kubebuilder:validation:Enum=BeforeDrain;AfterDrain;Finished
type HookPoint string

const (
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
	// HookStateAbandoned means that the evacuation no longer waits for the hook: it was forced or has ended, or the hook was removed from the policy.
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
