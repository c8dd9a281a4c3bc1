package lookup

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Unserved returns the resources that the API server does not serve. It does not retry, because its callers do.
func Unserved(ctx context.Context, server rest.Interface, api schema.GroupVersion, resources ...string) ([]string, error) {
	served, err := resourcesOf(ctx, server, api)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(resources), func(resource string) bool {
		return slices.ContainsFunc(served, func(r metav1.APIResource) bool { return r.Name == resource })
	}), nil
}

// resourcesOf returns nothing, and no error, for an API that is not served.
func resourcesOf(ctx context.Context, server rest.Interface, api schema.GroupVersion) ([]metav1.APIResource, error) {
	root := "apis"
	if api.Group == "" {
		root = "api"
	}
	var served metav1.APIResourceList
	err := server.Get().AbsPath(root, api.Group, api.Version).MaxRetries(0).Do(ctx).Into(&served)
	return served.APIResources, client.IgnoreNotFound(err)
}
