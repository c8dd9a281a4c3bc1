package vmi

import (
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NewScheme returns the scheme for an infra cluster, with this package's types
// in place of KubeVirt's own.
func NewScheme() *runtime.Scheme {
	scheme, group := runtime.NewScheme(), kubevirtv1.GroupVersion
	scheme.AddKnownTypeWithName(group.WithKind("VirtualMachineInstance"), &VMI{})
	scheme.AddKnownTypeWithName(group.WithKind("VirtualMachineInstanceList"), &List{})
	scheme.AddKnownTypeWithName(group.WithKind("VirtualMachine"), &VM{})
	scheme.AddKnownTypes(group, &kubevirtv1.VirtualMachineInstanceMigration{}, &kubevirtv1.VirtualMachineInstanceMigrationList{})
	metav1.AddToGroupVersion(scheme, group)
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Node{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	return scheme
}

// NewMapper returns a fixed mapping for the kinds of NewScheme, so that a client
// can be made while the infra cluster is down. It fits manager.Options.MapperProvider.
func NewMapper(*rest.Config, *http.Client) (meta.RESTMapper, error) {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(kubevirtv1.VirtualMachineInstanceGroupVersionKind, meta.RESTScopeNamespace)
	// A cache that is limited to namespaces asks for the scope of the list's kind.
	mapper.Add(kubevirtv1.GroupVersion.WithKind("VirtualMachineInstanceList"), meta.RESTScopeNamespace)
	mapper.Add(kubevirtv1.VirtualMachineGroupVersionKind, meta.RESTScopeNamespace)
	mapper.Add(kubevirtv1.VirtualMachineInstanceMigrationGroupVersionKind, meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)
	return mapper, nil
}

// NewClient returns an uncached client for the kinds of NewScheme.
func NewClient(config *rest.Config) (client.Client, error) {
	mapper, err := NewMapper(config, nil)
	if err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: NewScheme(), Mapper: mapper})
}
