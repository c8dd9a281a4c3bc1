package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UserCluster registers a user cluster with the hub. It lives in the infra
// cluster, in the namespace of that cluster's VMIs, and affects no other namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=evacuator
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Paused",type=boolean,JSONPath=`.spec.paused`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name becomes a label's value; use at most 63 characters"
type UserCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how to reach the cluster, and what it needs.
	// +required
	Spec UserClusterSpec `json:"spec"`

	// status says whether the cluster would be evacuated now.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status UserClusterStatus `json:"status,omitzero"`
}

// UserClusterSpec says how to reach a user cluster, and what it needs.
//
// +kubebuilder:validation:XValidation:rule="has(self.clusterAPI) || has(self.kubeconfigSecretRef) != has(self.manifestWork)",message="set one of kubeconfigSecretRef and manifestWork, or set clusterAPI"
// +kubebuilder:validation:XValidation:rule="!has(self.clusterAPI) || !has(self.manifestWork)",message="no manager is delivered to a cluster of Cluster API, since the hub can reach it as Cluster API does; remove manifestWork"
// +kubebuilder:validation:XValidation:rule="!has(self.clusterAPI) || !has(self.clusterName) || self.clusterName == self.clusterAPI.clusterName",message="Cluster API labels the VMIs with clusterAPI.clusterName; remove clusterName"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.clusterAPI) || has(self.clusterAPI) && self.clusterAPI.clusterName == oldSelf.clusterAPI.clusterName",message="clusterAPI cannot be changed or removed; delete the UserCluster and make a new one"
// +kubebuilder:validation:XValidation:rule="has(self.manifestWork) == has(oldSelf.manifestWork)",message="a cluster cannot move between kubeconfigSecretRef and manifestWork; delete the UserCluster and make a new one"
type UserClusterSpec struct {
	// kubeconfigSecretRef names a kubeconfig, with which the hub itself evacuates the cluster.
	// With clusterAPI, the default is Cluster API's own Secret: CLUSTER-kubeconfig, with the key value.
	// +optional
	KubeconfigSecretRef *SecretKeyReference `json:"kubeconfigSecretRef,omitempty"`

	// manifestWork delivers a manager into a cluster that the hub cannot connect to.
	// +optional
	ManifestWork *ManifestWorkDelivery `json:"manifestWork,omitempty"`

	// clusterAPI says that the cluster's Machines are Cluster API's. The infra cluster must be its
	// management cluster.
	// +optional
	ClusterAPI *ClusterAPIReference `json:"clusterAPI,omitempty"`

	// clusterName is the cluster's name in its VMIs' labels. The default is clusterAPI.clusterName, or else
	// the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	ClusterName string `json:"clusterName,omitempty"`

	// machineNamespace is where machine-controller's Machines are. It has no effect with clusterAPI.
	// +optional
	// +kubebuilder:default=kube-system
	MachineNamespace NamespaceName `json:"machineNamespace,omitempty"`

	// paused stops the cluster's evacuations from proceeding. Evacuations are still recorded, a cancelled one
	// is still rolled back, and the CRDs and policies are still applied.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// policies are kept in the user cluster as EvacuationPolicies, beside the tenant's own.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	Policies []NamedPolicy `json:"policies,omitempty"`

	// hookNamespaces are where this cluster's hooks may act, besides those of the hub's --hook-namespaces.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	HookNamespaces []NamespaceName `json:"hookNamespaces,omitempty"`
}

// NamespaceName is the name of a namespace.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
type NamespaceName string

// ObjectName is the name of an object.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
type ObjectName string

// SecretKeyReference names one value of a Secret in the UserCluster's namespace.
type SecretKeyReference struct {
	// name is the Secret's name.
	// +required
	Name ObjectName `json:"name"`

	// key is the value's key.
	// +optional
	// +kubebuilder:default=kubeconfig
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`
}

// ClusterAPIReference names a Cluster of Cluster API in the UserCluster's namespace.
type ClusterAPIReference struct {
	// clusterName is the Cluster's name. With HyperShift that is the HostedCluster's infra ID.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ClusterName string `json:"clusterName"`
}

// ManifestWorkDelivery configures a manager that is delivered in a ManifestWork.
type ManifestWorkDelivery struct {
	// infraKubeconfigSecretName names a Secret that is already in the user
	// cluster, in the manager's namespace, with the infra kubeconfig under the key kubeconfig.
	// +required
	InfraKubeconfigSecretName ObjectName `json:"infraKubeconfigSecretName"`
}

// NamedPolicy is an EvacuationPolicy for the user cluster.
type NamedPolicy struct {
	// name is the policy's name in the user cluster.
	// +required
	Name ObjectName `json:"name"`

	// spec is the policy's spec.
	// +optional
	// +kubebuilder:default={}
	Spec EvacuationPolicySpec `json:"spec,omitzero"`
}

// UserClusterStatus says whether the cluster would be evacuated now, and what the hub has put there.
type UserClusterStatus struct {
	// observedGeneration is the generation that the conditions describe.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// appliedGeneration is the last generation whose objects were all applied.
	// +optional
	AppliedGeneration int64 `json:"appliedGeneration,omitempty"`

	// lastHandledReconcileAt is the last value of the reconcile.fluxcd.io/requestedAt annotation that was acted on.
	// +optional
	LastHandledReconcileAt string `json:"lastHandledReconcileAt,omitempty"`

	// inventory lists what the hub has applied to the user cluster, or was about to.
	// +optional
	// +listType=map
	// +listMapKey=id
	Inventory []InventoryEntry `json:"inventory,omitempty"`

	// conditions are Connected, Applied and Available, and Ready, which is true when those three are.
	// Reconciling and Stalled follow the conventions of kstatus.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(c, type(c.lastTransitionTime) == google.protobuf.Timestamp)",message="each lastTransitionTime must be an RFC 3339 time"
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// InventoryEntry names an object in the user cluster, as Flux does.
type InventoryEntry struct {
	// id is namespace_name_group_kind.
	// +required
	ID string `json:"id"`

	// v is the object's API version, without the group.
	// +required
	Version string `json:"v"`
}

// ClusterName returns the cluster's name as its VMIs' labels have it.
func (c *UserCluster) ClusterName() string {
	if c.Spec.ClusterAPI != nil {
		return c.Spec.ClusterAPI.ClusterName
	}
	return cmp.Or(c.Spec.ClusterName, c.Name)
}

// KubeconfigSecret returns where the cluster's kubeconfig is, or nil if it has a delivered manager.
func (c *UserCluster) KubeconfigSecret() *SecretKeyReference {
	if c.Spec.KubeconfigSecretRef == nil && c.Spec.ClusterAPI != nil {
		return &SecretKeyReference{Name: ObjectName(c.ClusterName() + "-kubeconfig"), Key: "value"}
	}
	return c.Spec.KubeconfigSecretRef
}

// UserClusterList is a list of UserClusters.
//
// +kubebuilder:object:root=true
type UserClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []UserCluster `json:"items"`
}
