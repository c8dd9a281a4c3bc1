package controllers

import (
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/evacuator/evacuator/internal/evacuation/observe"
)

// NewScheme returns a scheme with only the kinds that Evacuator needs in a user cluster.
func NewScheme() *runtime.Scheme { return observe.NewScheme() }

// CacheOptions returns the smallest cache for a user cluster's manager that runs nothing but Evacuator.
func CacheOptions(machineNamespace string) cache.Options {
	return observe.CacheOptions(machineNamespace)
}
