package provider

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
)

// ControllerOf returns nil if the object has no controller of that kind, or the controller has been recreated.
func ControllerOf[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, kind string, owned metav1.Object) (P, error) {
	owner := metav1.GetControllerOfNoCopy(owned)
	if owner == nil || owner.Kind != kind {
		return nil, nil
	}
	object, err := lookup.Find[T, P](ctx, reader, client.ObjectKey{Namespace: owned.GetNamespace(), Name: owner.Name})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading %s %s: %w", kind, owner.Name, err)
	}
	if object == nil || object.GetUID() != owner.UID {
		return nil, nil
	}
	return object, nil
}
