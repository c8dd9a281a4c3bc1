// Package lookup finds out whether an object or a resource exists.
package lookup

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Find gets an object. It returns nil, and no error, if the object does not exist.
func Find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, key client.ObjectKey) (P, error) {
	object := P(new(T))
	switch err := reader.Get(ctx, key, object); {
	case err == nil:
		return object, nil
	case IsAbsent(err, key.Name):
		return nil, nil
	default:
		return nil, err
	}
}

// IgnoreAbsent returns nil if the error says that the named object does not exist.
func IgnoreAbsent(err error, name string) error {
	if IsAbsent(err, name) {
		return nil
	}
	return err
}

// IsAbsent reports whether the API server said that the named object does not exist.
// IsNotFound is not enough: it is also true for a plain 404 from a proxy, or from an
// API server that has not loaded its CRDs yet, although the object may exist.
func IsAbsent(err error, name string) bool {
	var status apierrors.APIStatus
	if !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) || !errors.As(err, &status) {
		return false
	}
	details := status.Status().Details
	return details != nil && details.Name == name
}
