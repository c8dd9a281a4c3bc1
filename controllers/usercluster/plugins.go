package usercluster

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/manifests"
)

// objects are of mixed kinds, and in the order in which they are applied.
type objects = []*unstructured.Unstructured

// plugin returns some of the objects that a user cluster needs. To add objects, write one and list it
// below.
type plugin func(*scope) (objects, error)

var (
	// onboarding is for a cluster that the hub evacuates itself. It has no roles, because those of the
	// kubeconfig's identity are set up beforehand.
	onboarding = []plugin{crds, policies}
	// delivery is for a cluster that gets its own manager through a ManifestWork.
	delivery = []plugin{crds, managerAccess, hookAccess, policies, managerDeployment}
)

func (s *scope) objectsOf(plugins []plugin) (objects, error) {
	var all objects
	for _, objectsFor := range plugins {
		some, err := objectsFor(s)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// sharedCRDs are parsed once for all clusters, so nothing may change them.
var sharedCRDs = sync.OnceValues(func() (objects, error) { return manifests.Read("crd/bases/*.yaml") })

func crds(*scope) (objects, error) { return sharedCRDs() }

func policies(s *scope) (objects, error) {
	var all objects
	for _, policy := range s.cluster.Spec.Policies {
		object, err := toApply(&v1alpha1.EvacuationPolicy{
			TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "EvacuationPolicy"},
			ObjectMeta: metav1.ObjectMeta{Name: string(policy.Name)},
			Spec:       policy.Spec,
		})
		if err != nil {
			return nil, err
		}
		all = append(all, object)
	}
	return all, nil
}

// toApply converts an object for server-side apply. It leaves out the status, which is not ours to
// set.
func toApply(typed runtime.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	delete(content, "status")
	return &unstructured.Unstructured{Object: content}, err
}
