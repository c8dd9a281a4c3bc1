package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EvacuationHook creates the tenant's own resources at one point of each evacuation of the nodes that it
// selects, beside whichever policy they have.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=evachook,categories=evacuator
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="When",type=string,JSONPath=`.spec.when`
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')",message="the name is part of the resources' names, so it must have at most 40 lower-case letters, digits and dashes, and begin with a letter"
type EvacuationHook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says when the hook runs, and what it creates.
	Spec EvacuationHookSpec `json:"spec"`

	// status says whether the hook is valid and how many nodes it selects.
	// +optional
	Status EvacuationHookStatus `json:"status,omitzero"`
}

// EvacuationHookList is a list of EvacuationHooks.
//
// +kubebuilder:object:root=true
type EvacuationHookList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EvacuationHook `json:"items"`
}

// EvacuationHookSpec is a node selector and the fields of a Hook, whose name is the object's.
type EvacuationHookSpec struct {
	// nodeSelector selects nodes by label. An empty one selects every node.
	// +optional
	NodeSelector metav1.LabelSelector `json:"nodeSelector,omitzero"`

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

	// values is data that the templates may use as .Values: strings, numbers, booleans, lists and maps.
	// +kubebuilder:validation:Type=object
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Values *runtime.RawExtension `json:"values,omitempty"`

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

// EvacuationHookStatus says whether a hook is valid and how many nodes it selects.
type EvacuationHookStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// nodes is the number of nodes for which the hook would run.
	// +optional
	Nodes int32 `json:"nodes"`

	// conditions are Ready and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(c, type(c.lastTransitionTime) == google.protobuf.Timestamp)",message="each lastTransitionTime must be an RFC 3339 time"
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Hook returns the object in the form that a policy's hooks have. The two share memory.
func (h *EvacuationHook) Hook() Hook {
	spec := &h.Spec
	return Hook{
		Name: h.Name, When: spec.When, Timeout: spec.Timeout, OnFailure: spec.OnFailure, ServiceAccount: spec.ServiceAccount,
		StructuredValues: spec.Values, CopyFromNode: spec.CopyFromNode, Resources: spec.Resources,
	}
}
