package fleet

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// onboardingMapper has the kinds that Cluster.Client can use. The list is fixed because discovery
// cannot be cancelled.
var onboardingMapper = func() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), meta.RESTScopeRoot)
	mapper.Add(v1alpha1.GroupVersion.WithKind("EvacuationPolicy"), meta.RESTScopeRoot)
	mapper.Add(v1alpha1.GroupVersion.WithKind("Evacuation"), meta.RESTScopeRoot)
	return mapper
}()
