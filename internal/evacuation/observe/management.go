package observe

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ManagementError is a failure to read Cluster API's management cluster.
type ManagementError struct{ Err error }

func (e *ManagementError) Error() string { return "in the management cluster: " + e.Err.Error() }

func (e *ManagementError) Unwrap() error { return e.Err }

// Management returns a reader of the management cluster, whose errors are ManagementErrors.
func Management(reader client.Reader) client.Reader { return managementReader{reader} }

type managementReader struct{ next client.Reader }

func (r managementReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if err := r.next.Get(ctx, key, object, options...); err != nil {
		return &ManagementError{err}
	}
	return nil
}

func (r managementReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := r.next.List(ctx, list, options...); err != nil {
		return &ManagementError{err}
	}
	return nil
}
