// Package vmi has reduced versions of KubeVirt's types, with only the fields that Evacuator
// uses. That keeps a cache of thousands of VMIs small. It also means that one VMI which
// KubeVirt's full Go type cannot decode does not stop the watch for all the others.
package vmi

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// VMI is a VirtualMachineInstance. Use it for reads, raw patches and deletions.
// Never send it in an update, which would erase the fields that it does not have.
//
// Its metadata has only the name, namespace, UID, resource version, creation and
// deletion time, and the annotations that Evacuator reads.
type VMI struct {
	metav1.TypeMeta
	metav1.ObjectMeta

	// ClusterID and ClusterName are the two labels that may name the user cluster.
	ClusterID, ClusterName string
	// Pool is the MachineDeployment, or HyperShift's NodePool, that the VMI's labels name, if any.
	Pool string
	// ClusterAPI is true for a VMI made by Cluster API's KubeVirt provider.
	ClusterAPI bool
	// ManagementNamespace is where that VMI's Cluster and Machine are, in the management cluster.
	ManagementNamespace string
	// HasVM is true if a VirtualMachine controls the VMI.
	HasVM bool
	// EvictionStrategy is empty if the VMI has none.
	EvictionStrategy kubevirtv1.EvictionStrategy
	Phase            kubevirtv1.VirtualMachineInstancePhase
	// Host is status.nodeName.
	Host string
	// Mark is status.evacuationNodeName.
	Mark string
	// Migratable is true if the LiveMigratable condition is True.
	Migratable bool
	// NotMigratableReason is that condition's reason if it is not True.
	NotMigratableReason string
	// Migrating is true while status.migrationState shows a migration that has not ended.
	Migrating bool
	// UnstartedMigration is that migration's UID, until its transfer begins.
	UnstartedMigration types.UID
	// MigratedAt is the end of the last migration, if it succeeded.
	MigratedAt time.Time
	// GracePeriodSeconds is how long the guest may take to shut down.
	GracePeriodSeconds int64
	// Unschedulable is true while the scheduler finds no host for the VMI's pod.
	Unschedulable bool
	// OverQuota is true while a ResourceQuota keeps KubeVirt from creating that pod.
	OverQuota bool
	// Unreadable says which of the fields above could not be decoded, if any.
	Unreadable string
}

// Ended reports whether the guest has stopped for good.
func (v *VMI) Ended() bool {
	return v.Phase == kubevirtv1.Succeeded || v.Phase == kubevirtv1.Failed
}

// ForeignCluster returns the cluster that the VMI's labels name, if that is not
// the given one. It returns "" if clusterName is empty.
func (v *VMI) ForeignCluster(clusterName string) string {
	for _, label := range []string{v.ClusterID, v.ClusterName} {
		if clusterName != "" && label != "" && label != clusterName {
			return label
		}
	}
	return ""
}

// LabelledFor reports whether the VMI's labels name the given cluster and no other.
func (v *VMI) LabelledFor(clusterName string) bool {
	return clusterName != "" && v.ForeignCluster(clusterName) == "" && (v.ClusterID != "" || v.ClusterName != "")
}

// DeepCopy returns a copy that shares nothing with the receiver.
func (v *VMI) DeepCopy() *VMI {
	out := *v
	v.DeepCopyInto(&out.ObjectMeta)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (v *VMI) DeepCopyObject() runtime.Object { return v.DeepCopy() }

// List is a list of VMIs.
type List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []VMI `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (l *List) DeepCopyObject() runtime.Object {
	out := &List{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: make([]VMI, len(l.Items))}
	for i := range l.Items {
		out.Items[i] = *l.Items[i].DeepCopy()
	}
	return out
}
