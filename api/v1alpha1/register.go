// Package v1alpha1 holds the evacuator.dev API: its kinds, the annotations that
// people and tools exchange with Evacuator, and the reasons that it gives.
//
// +kubebuilder:object:generate=true
// +groupName=evacuator.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "evacuator.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Evacuation{}, &EvacuationList{},
		&EvacuationPolicy{}, &EvacuationPolicyList{},
		&EvacuationHook{}, &EvacuationHookList{},
		&UserCluster{}, &UserClusterList{},
		&Command{}, &CommandList{},
		&HostMaintenance{}, &HostMaintenanceList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
