// Package crds defines the other projects' kinds that the lab serves.
//
// Names, scopes and subresources match upstream, because clients behave
// differently when they do not. There are no schemas: every field is stored.
package crds

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// KubeVirt returns VirtualMachine, VirtualMachineInstance and VirtualMachineInstanceMigration.
func KubeVirt() []*apiextensionsv1.CustomResourceDefinition {
	api := schema.GroupVersion{Group: "kubevirt.io", Version: "v1"}
	return []*apiextensionsv1.CustomResourceDefinition{
		define(api, "VirtualMachine", shortNames("vm", "vms"), statusSubresource,
			column("Strategy", ".spec.runStrategy")),
		// No status subresource: KubeVirt guards a VMI's status with a webhook instead.
		define(api, "VirtualMachineInstance", shortNames("vmi", "vmis"),
			column("Phase", ".status.phase"), column("NodeName", ".status.nodeName")),
		define(api, "VirtualMachineInstanceMigration", shortNames("vmim", "vmims"), statusSubresource,
			column("Phase", ".status.phase"), column("VMI", ".spec.vmiName")),
	}
}

// KubeVirtInstallation returns the kind KubeVirt, which holds an installation's configuration.
func KubeVirtInstallation() *apiextensionsv1.CustomResourceDefinition {
	return define(schema.GroupVersion{Group: "kubevirt.io", Version: "v1"}, "KubeVirt", shortNames("kv", "kvs"), statusSubresource)
}

// Machines returns machine-controller's Machine, MachineSet and MachineDeployment.
func Machines() []*apiextensionsv1.CustomResourceDefinition {
	api := schema.GroupVersion{Group: "cluster.k8s.io", Version: "v1alpha1"}
	return []*apiextensionsv1.CustomResourceDefinition{
		define(api, "Machine", protectedGroup, shortNames("ma"), column("Node", ".status.nodeRef.name")),
		define(api, "MachineSet", protectedGroup, shortNames("ms"), statusSubresource, scaleSubresource),
		define(api, "MachineDeployment", protectedGroup, shortNames("md"), statusSubresource, scaleSubresource),
	}
}

// DataVolume returns the kind of KubeVirt's Containerized Data Importer. Nothing in the lab reconciles it.
func DataVolume() *apiextensionsv1.CustomResourceDefinition {
	return define(schema.GroupVersion{Group: "cdi.kubevirt.io", Version: "v1beta1"}, "DataVolume", shortNames("dv", "dvs"), statusSubresource)
}

// ControlPlane returns the kind of a control plane provider of Cluster API. Nothing in the lab reconciles it.
func ControlPlane(kind schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	return define(kind.GroupVersion(), kind.Kind, statusSubresource)
}

// ClusterAPI returns one version of the kinds that Evacuator reads, for tests that need none of Cluster API's controllers.
func ClusterAPI(version string) []*apiextensionsv1.CustomResourceDefinition {
	all := []*apiextensionsv1.CustomResourceDefinition{define(schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1"}, "KubevirtMachine")}
	for _, kind := range []string{"Cluster", "Machine", "MachineSet", "MachineDeployment"} {
		all = append(all, define(schema.GroupVersion{Group: "cluster.x-k8s.io", Version: version}, kind))
	}
	return all
}

// KKP returns the Cluster kind of the Kubermatic Kubernetes Platform.
func KKP() []*apiextensionsv1.CustomResourceDefinition {
	api := schema.GroupVersion{Group: "kubermatic.k8c.io", Version: "v1"}
	return []*apiextensionsv1.CustomResourceDefinition{
		define(api, "Cluster", clusterScoped, statusSubresource),
	}
}

// Flux returns HelmRelease and Kustomization. Nothing in the lab reconciles them.
func Flux() []*apiextensionsv1.CustomResourceDefinition {
	return []*apiextensionsv1.CustomResourceDefinition{
		define(schema.GroupVersion{Group: "helm.toolkit.fluxcd.io", Version: "v2"}, "HelmRelease", shortNames("hr"), statusSubresource),
		define(schema.GroupVersion{Group: "kustomize.toolkit.fluxcd.io", Version: "v1"}, "Kustomization", shortNames("ks"), statusSubresource),
	}
}

type option func(*apiextensionsv1.CustomResourceDefinition)

func define(api schema.GroupVersion, kind string, options ...option) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + api.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: api.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name:         api.Version,
				Served:       true,
				Storage:      true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{},
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
	for _, apply := range options {
		apply(crd)
	}
	return crd
}

func shortNames(names ...string) option {
	return func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Spec.Names.ShortNames = names }
}

func column(name, path string) option {
	return func(crd *apiextensionsv1.CustomResourceDefinition) {
		version := &crd.Spec.Versions[0]
		version.AdditionalPrinterColumns = append(version.AdditionalPrinterColumns,
			apiextensionsv1.CustomResourceColumnDefinition{Name: name, Type: "string", JSONPath: path})
	}
}

func clusterScoped(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Scope = apiextensionsv1.ClusterScoped
}

func statusSubresource(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Versions[0].Subresources.Status = &apiextensionsv1.CustomResourceSubresourceStatus{}
}

func scaleSubresource(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Versions[0].Subresources.Scale = &apiextensionsv1.CustomResourceSubresourceScale{
		SpecReplicasPath:   ".spec.replicas",
		StatusReplicasPath: ".status.replicas",
	}
}

// protectedGroup adds the annotation that the API server demands of groups under k8s.io.
func protectedGroup(crd *apiextensionsv1.CustomResourceDefinition) {
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, apiextensionsv1.KubeAPIApprovedAnnotation, "unapproved, for tests only")
}
