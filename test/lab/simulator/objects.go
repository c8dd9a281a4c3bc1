package simulator

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

type pointerTo[T any] interface {
	*T
	client.Object
}

// Find returns the named object, or nil if there is none.
func Find[T any, P pointerTo[T]](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	obj := P(new(T))
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// Change writes what edit does to obj, if anything, and conflicts if obj is out
// of date. It patches, which keeps the fields that the Go type does not know.
func (c *Cluster) Change(ctx context.Context, obj client.Object, edit func()) error {
	if patch := diff(obj, edit); patch != nil {
		return c.Patch(ctx, obj, patch)
	}
	return nil
}

// ChangeStatus is Change for a status subresource.
func (c *Cluster) ChangeStatus(ctx context.Context, obj client.Object, edit func()) error {
	if patch := diff(obj, edit); patch != nil {
		return c.Status().Patch(ctx, obj, patch)
	}
	return nil
}

func diff(obj client.Object, edit func()) client.Patch {
	before := obj.DeepCopyObject().(client.Object)
	edit()
	if equality.Semantic.DeepEqual(before, obj) {
		return nil
	}
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Remove starts deleting obj unless that has begun, and never deletes a newer object of the same name.
func (c *Cluster) Remove(ctx context.Context, obj client.Object) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

// Events reports changes to a kind in this cluster, for a controller of any
// cluster. keyOf says what to reconcile; a key without a name is ignored.
func (c *Cluster) Events(kind schema.GroupVersionKind, keyOf func(client.Object) client.ObjectKey) source.Source {
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(kind)
	return source.Kind[client.Object](c.Manager.GetCache(), metadata,
		handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			if key := keyOf(obj); key.Name != "" {
				return []reconcile.Request{{NamespacedName: key}}
			}
			return nil
		}))
}

// Reconciler calls sync with the live object, unless that is gone.
func Reconciler[T any, P pointerTo[T]](c *Cluster, sync func(context.Context, P) (reconcile.Result, error)) reconcile.Func {
	return func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		obj, err := Find[T, P](ctx, c, req.Namespace, req.Name)
		if obj == nil {
			return reconcile.Result{}, err
		}
		return sync(ctx, obj)
	}
}
