// Package clusterapi is the Machine provider for Cluster API with its KubeVirt provider, which HyperShift uses too.
//
// Its types have only the fields that Evacuator reads. Those are the same in v1beta1 and v1beta2, or have
// both places here, so one set of types serves either version. Use them for reads, patches and deletions.
//
// +kubebuilder:object:generate=true
// +kubebuilder:skip
package clusterapi

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Reference names an object in the same namespace.
type Reference struct {
	Kind string `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
}

// Cluster is one user cluster.
// +kubebuilder:object:root=true
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ClusterSpec `json:"spec,omitzero"`
}

// ClusterSpec is the spec of a Cluster.
type ClusterSpec struct {
	Paused            bool      `json:"paused,omitempty"`
	InfrastructureRef Reference `json:"infrastructureRef,omitzero"`
}

// OnKubeVirt reports whether the KubeVirt provider makes the Cluster's infrastructure.
func (c *Cluster) OnKubeVirt() bool { return c.Spec.InfrastructureRef.Kind == "KubevirtCluster" }

// Machine is one node.
// +kubebuilder:object:root=true
type Machine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              MachineSpec   `json:"spec,omitzero"`
	Status            MachineStatus `json:"status,omitzero"`
}

// MachineSpec is the spec of a Machine, or of a template for Machines.
type MachineSpec struct {
	ClusterName       string         `json:"clusterName,omitempty"`
	Bootstrap         Bootstrap      `json:"bootstrap,omitzero"`
	InfrastructureRef Reference      `json:"infrastructureRef,omitzero"`
	Version           string         `json:"version,omitempty"`
	FailureDomain     string         `json:"failureDomain,omitempty"`
	Taints            []corev1.Taint `json:"taints,omitempty"`
	// MinReadySeconds is here since v1beta2.
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
}

// Bootstrap says where a Machine gets its configuration.
type Bootstrap struct {
	ConfigRef      Reference `json:"configRef,omitzero"`
	DataSecretName string    `json:"dataSecretName,omitempty"`
}

// MachineStatus is the status of a Machine.
type MachineStatus struct {
	NodeRef    Reference   `json:"nodeRef,omitzero"`
	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition is what the conditions of both versions have in common.
type Condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
}

// Set is a MachineSet.
// +kubebuilder:object:root=true
type Set struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              PoolSpec `json:"spec,omitzero"`
}

// Deployment is a MachineDeployment.
// +kubebuilder:object:root=true
type Deployment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              PoolSpec `json:"spec,omitzero"`
}

// PoolSpec is the spec of a Set or a Deployment.
type PoolSpec struct {
	Replicas *int32               `json:"replicas,omitempty"`
	Selector metav1.LabelSelector `json:"selector,omitzero"`
	Template Template             `json:"template,omitzero"`
	// Paused exists only on a Deployment.
	Paused bool `json:"paused,omitempty"`
	// MinReadySeconds is here in v1beta1.
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
}

// Template describes the Machines of a Set or a Deployment.
type Template struct {
	Spec MachineSpec `json:"spec,omitzero"`
}

// DrainRule is a MachineDrainRule.
// +kubebuilder:object:root=true
type DrainRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              clusterv1.MachineDrainRuleSpec `json:"spec,omitzero"`
}

// KubevirtMachine is the KubeVirt provider's half of a Machine. Its VM has its name.
// +kubebuilder:object:root=true
type KubevirtMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}
