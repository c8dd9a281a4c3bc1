package clusterapi

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

var provider = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1"}

// Kinds whose Go types this module cannot import: the provider's need an older Cluster API.
var (
	KubevirtClusterKind         = provider.WithKind("KubevirtCluster")
	KubevirtMachineKind         = provider.WithKind("KubevirtMachine")
	KubevirtMachineTemplateKind = provider.WithKind("KubevirtMachineTemplate")
	// ControlPlaneKind stands in for a control plane provider, such as kubeadm's.
	ControlPlaneKind = schema.GroupVersionKind{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta1", Kind: "LabControlPlane"}

	hostedControlPlaneKind = schema.GroupVersionKind{Group: "hypershift.openshift.io", Version: "v1beta1", Kind: "HostedControlPlane"}
)

// Object returns an object of the kind that has only its name.
func Object(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// Reference returns what Cluster API refers to a provider's object by.
func Reference(obj *unstructured.Unstructured) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Name: obj.GetName()}
}
