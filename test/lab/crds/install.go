package crds

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const (
	pollInterval   = 25 * time.Millisecond
	installTimeout = time.Minute
)

// Install creates the CRDs that do not exist yet and waits until all are served.
func Install(ctx context.Context, config *rest.Config, crds ...*apiextensionsv1.CustomResourceDefinition) error {
	extensions, err := apiextensionsclient.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("creating a client for CRDs: %w", err)
	}
	api := extensions.CustomResourceDefinitions()
	finder := discovery.NewDiscoveryClient(extensions.RESTClient())

	for _, crd := range crds {
		if _, err := api.Create(ctx, crd, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("creating CRD %s: %w", crd.Name, err)
		}
	}
	for _, crd := range crds {
		err := wait.PollUntilContextTimeout(ctx, pollInterval, installTimeout, true, func(ctx context.Context) (bool, error) {
			if !discoverable(finder, crd) {
				return false, nil
			}
			return backdate(ctx, api, crd.Name)
		})
		if err != nil {
			return fmt.Errorf("waiting for CRD %s to be served: %w", crd.Name, err)
		}
	}
	return nil
}

// discoverable reports whether a client that starts now would find the kind.
func discoverable(finder discovery.DiscoveryInterface, crd *apiextensionsv1.CustomResourceDefinition) bool {
	_, lists, _ := finder.ServerGroupsAndResources() // another group's failure does not matter
	return slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
		api, err := schema.ParseGroupVersion(list.GroupVersion)
		return err == nil && api.Group == crd.Spec.Group &&
			slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Spec.Names.Plural })
	})
}

// backdate makes an established CRD look older. During a CRD's first five seconds, the API server
// delays each create by two seconds so that other API servers can catch up. The lab has only one.
func backdate(ctx context.Context, api apiextensionsclient.CustomResourceDefinitionInterface, name string) (done bool, err error) {
	crd, err := api.Get(ctx, name, metav1.GetOptions{})
	if err != nil || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return false, err
	}
	apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute))
	_, err = api.UpdateStatus(ctx, crd, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) {
		return false, nil
	}
	return err == nil, err
}
