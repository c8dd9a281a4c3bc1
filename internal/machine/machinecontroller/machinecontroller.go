// Package machinecontroller knows how machine-controller's objects relate and behave.
package machinecontroller

import (
	"fmt"
	"maps"

	clusterv1alpha1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// These are machine-controller's kinds, under names that need no import alias.
//
//nolint:revive // A comment on each would only repeat its right-hand side.
type (
	Machine    = clusterv1alpha1.Machine
	List       = clusterv1alpha1.MachineList
	Set        = clusterv1alpha1.MachineSet
	SetList    = clusterv1alpha1.MachineSetList
	Deployment = clusterv1alpha1.MachineDeployment
)

var (
	// GroupVersion is machine-controller's API.
	GroupVersion = clusterv1alpha1.SchemeGroupVersion
	// AddToScheme registers machine-controller's kinds.
	AddToScheme = clusterv1alpha1.AddToScheme
)

const (
	// TemplateHashLabel ties a Machine to one MachineSet of its MachineDeployment.
	TemplateHashLabel = "machine-template-hash"
	// DeleteFirstAnnotation makes a Machine the first choice when its set scales down.
	DeleteFirstAnnotation = "cluster.k8s.io/delete-machine"
	// SkipEvictionAnnotation on a Node makes machine-controller delete its VM without a drain.
	SkipEvictionAnnotation = "kubermatic.io/skip-eviction"
	// OwnedByLabel on a Node holds the UID of its Machine.
	OwnedByLabel = "machine-controller/owned-by"

	revisionAnnotation = "machinedeployment.clusters.k8s.io/revision"
)

// Alive reports whether the Machine exists and is not being deleted.
func Alive(m *Machine) bool {
	return m != nil && m.DeletionTimestamp == nil
}

// NodeName returns the name of the Machine's Node, or "" if none has joined.
func NodeName(m *Machine) string {
	if m == nil || m.Status.NodeRef == nil {
		return ""
	}
	return m.Status.NodeRef.Name
}

// Errored reports whether machine-controller has put an error on the Machine.
func Errored(m *Machine) bool {
	return m.Status.ErrorReason != nil || m.Status.ErrorMessage != nil
}

// DeletedFirst reports whether a scale-down would take the Machine ahead of healthy ones.
func DeletedFirst(m *Machine) bool {
	return Errored(m) || m.Annotations[DeleteFirstAnnotation] != ""
}

// Counted reports whether the set counts the Machine towards its replicas.
func Counted(set *Set, m *Machine) bool {
	return Alive(m) && metav1.IsControlledBy(m, set) && m.Labels[TemplateHashLabel] == set.Spec.Selector.MatchLabels[TemplateHashLabel]
}

// Replicas returns the value of a replicas field, whose default is 1.
func Replicas(replicas *int32) int {
	return int(ptr.Deref(replicas, 1))
}

// Outdated reports whether the set's template is no longer the deployment's.
// Machines that an outdated set creates never boot.
func Outdated(set *Set, deployment *Deployment) bool {
	// An edit of a paused deployment makes no new revision, and it is by the revision that Machines boot.
	if revision := deployment.Annotations[revisionAnnotation]; deployment.Spec.Paused && revision != "" && revision == set.Annotations[revisionAnnotation] {
		return false
	}
	ours, theirs := set.Spec.Template, deployment.Spec.Template
	ours.Labels, theirs.Labels = maps.Clone(ours.Labels), maps.Clone(theirs.Labels)
	delete(ours.Labels, TemplateHashLabel)
	delete(theirs.Labels, TemplateHashLabel)
	return !equality.Semantic.DeepEqual(ours, theirs)
}

// RollingOut reports whether an outdated set of the deployment has replicas. Two
// sets with replicas count too, since they may differ in fields that our types lack.
func RollingOut(deployment *Deployment, sets []*Set) bool {
	populated := 0
	for _, set := range sets {
		if Replicas(set.Spec.Replicas) == 0 {
			continue
		}
		if populated++; populated > 1 || Outdated(set, deployment) {
			return true
		}
	}
	return false
}

// Installed reports whether the cluster has the Machine CRD.
func Installed(mapper meta.RESTMapper) (bool, error) {
	_, err := mapper.RESTMapping(GroupVersion.WithKind("Machine").GroupKind(), GroupVersion.Version)
	if err != nil && !meta.IsNoMatchError(err) {
		return false, fmt.Errorf("looking for the Machine CRD: %w", err)
	}
	return err == nil, nil
}
