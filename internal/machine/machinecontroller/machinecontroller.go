// Package machinecontroller is the Machine provider for Kubermatic's machine-controller, which KKP and KubeOne use.
package machinecontroller

import (
	"fmt"

	clusterv1alpha1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evacuator/evacuator/internal/machine"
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
	TemplateHashLabel = machine.TemplateHashLabel
	// DeleteFirstAnnotation makes a Machine the first choice when its set scales down.
	DeleteFirstAnnotation = "cluster.k8s.io/delete-machine"
	// SkipEvictionAnnotation on a Node makes machine-controller delete its VM without a drain.
	SkipEvictionAnnotation = "kubermatic.io/skip-eviction"
	// OwnedByLabel on a Node holds the UID of its Machine.
	OwnedByLabel = "machine-controller/owned-by"

	revisionAnnotation = "machinedeployment.clusters.k8s.io/revision"
)

// Installed reports whether the cluster has the Machine CRD.
func Installed(mapper meta.RESTMapper) (bool, error) {
	_, err := mapper.RESTMapping(GroupVersion.WithKind("Machine").GroupKind(), GroupVersion.Version)
	if err != nil && !meta.IsNoMatchError(err) {
		return false, fmt.Errorf("looking for the Machine CRD: %w", err)
	}
	return err == nil, nil
}

// Trim drops the large fields of a cached Machine, which no decision reads.
func Trim(m *Machine) {
	m.Spec.ProviderSpec.Value = nil
	m.Status.Conditions, m.Status.Addresses, m.Status.ProviderStatus = nil, nil, nil
}
