package clusterapi

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Group is the API group of Cluster API's own kinds.
	Group = "cluster.x-k8s.io"
	// InfrastructureGroup is that of the KubeVirt provider's.
	InfrastructureGroup = "infrastructure.cluster.x-k8s.io"

	kubevirtMachineKind = "KubevirtMachine"
)

// InfrastructureVersion is the only version of the KubeVirt provider's kinds.
var InfrastructureVersion = schema.GroupVersion{Group: InfrastructureGroup, Version: "v1alpha1"}

// ErrNotInstalled means that a cluster serves no version of Cluster API that Evacuator knows.
var ErrNotInstalled = errors.New("the management cluster serves neither " + Group + "/v1beta2 nor v1beta1; check that it is the cluster in which Cluster API runs")

// ServedVersion returns the newest version of Cluster API that both the cluster and Evacuator know.
func ServedVersion(mapper meta.RESTMapper) (schema.GroupVersion, error) {
	for _, version := range []string{"v1beta2", "v1beta1"} {
		_, err := mapper.RESTMapping(schema.GroupKind{Group: Group, Kind: "Machine"}, version)
		if err == nil {
			return schema.GroupVersion{Group: Group, Version: version}, nil
		}
		if !meta.IsNoMatchError(err) {
			return schema.GroupVersion{}, fmt.Errorf("looking for Cluster API's CRDs: %w", err)
		}
	}
	return schema.GroupVersion{}, ErrNotInstalled
}

// AddToScheme registers this package's types as the kinds of one version. A scheme can have only one.
func AddToScheme(scheme *runtime.Scheme, version schema.GroupVersion) {
	scheme.AddKnownTypes(version, &Cluster{}, &ClusterList{}, &Machine{}, &MachineList{})
	for kind, object := range map[string]runtime.Object{
		"MachineSet": &Set{}, "MachineSetList": &SetList{},
		"MachineDeployment": &Deployment{}, "MachineDeploymentList": &DeploymentList{},
		"MachineDrainRule": &DrainRule{}, "MachineDrainRuleList": &DrainRuleList{},
	} {
		scheme.AddKnownTypeWithName(version.WithKind(kind), object)
	}
	metav1.AddToGroupVersion(scheme, version)

	scheme.AddKnownTypes(InfrastructureVersion, &KubevirtMachine{}, &KubevirtMachineList{})
	metav1.AddToGroupVersion(scheme, InfrastructureVersion)
}

// CacheOptions returns the cache of a management cluster that holds the objects of one Cluster.
func CacheOptions(cluster types.NamespacedName) cache.Options {
	return cache.Options{
		DefaultNamespaces:    map[string]cache.Config{cluster.Namespace: {}},
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{clusterv1.ClusterNameLabel: cluster.Name}),
		DefaultTransform:     cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&Cluster{}: {Label: labels.Everything(), Field: fields.OneTermEqualSelector(metav1.ObjectNameField, cluster.Name)},
		},
	}
}
