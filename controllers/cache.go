package controllers

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/evacuator/evacuator/internal/evacuation/observe"
)

// NewScheme returns a scheme with only the kinds that Evacuator needs in a user cluster.
func NewScheme() *runtime.Scheme { return observe.NewScheme() }

var neededKinds = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type { return NewScheme().AllKnownTypes() })

// addKinds does not write to a scheme that has the kinds already, so that running clusters can share one.
func addKinds(scheme *runtime.Scheme) error {
	for kind := range neededKinds() {
		if !scheme.Recognizes(kind) {
			return observe.AddKinds(scheme)
		}
	}
	return nil
}

// CacheOptions returns the smallest cache for a user cluster's manager that runs nothing but Evacuator.
func CacheOptions(machineNamespace string) cache.Options {
	return observe.CacheOptions(machineNamespace)
}
