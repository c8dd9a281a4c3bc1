package observe

import (
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

// NewScheme returns a scheme with only the kinds that Evacuator needs in a user cluster.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(AddKinds(scheme))
	return scheme
}

// AddKinds registers the kinds that an Observer reads in the user cluster.
func AddKinds(scheme *runtime.Scheme) error {
	kinds := runtime.NewSchemeBuilder(
		corev1.AddToScheme, appsv1.AddToScheme, coordinationv1.AddToScheme, policyv1.AddToScheme, storagev1.AddToScheme,
		v1alpha1.AddToScheme, machinecontroller.AddToScheme,
	)
	return kinds.AddToScheme(scheme)
}

// CacheOptions returns the smallest cache that serves an Observer.
func CacheOptions(machineNamespace string) cache.Options {
	return cache.Options{
		DefaultNamespaces: map[string]cache.Config{machineNamespace: {}},
		DefaultTransform:  trim,
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Namespace{}: {Field: fields.OneTermEqualSelector(metav1.ObjectNameField, machineNamespace)},
		},
	}
}

// trim drops what no decision reads. Steps are patches, so nothing trimmed is ever written back.
func trim(cached any) (any, error) {
	if object, isObject := cached.(metav1.Object); isObject {
		object.SetManagedFields(nil)
	}
	switch object := cached.(type) {
	case *corev1.Node:
		object.Status = corev1.NodeStatus{
			Conditions: object.Status.Conditions, Allocatable: object.Status.Allocatable, Addresses: object.Status.Addresses,
			NodeInfo: corev1.NodeSystemInfo{BootID: object.Status.NodeInfo.BootID},
		}
	case *corev1.PersistentVolume:
		drain.TrimVolume(object)
	case *machinecontroller.Machine:
		machinecontroller.Trim(object)
	}
	return cached, nil
}
