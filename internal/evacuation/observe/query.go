package observe

import (
	"context"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// query is a Get or a List that can be sent later, and more than once.
type query struct {
	queryKey
	send func(context.Context, runtime.Object) error
}

// queryKey is equal for queries that ask one reader the same.
type queryKey struct {
	kind reflect.Type
	text string
}

// queryReader is a client.Reader that leaves it to ask how and when a query reaches the reader underneath.
type queryReader struct {
	reader client.Reader
	ask    func(ctx context.Context, q query, into runtime.Object) error
}

// Get implements client.Reader.
func (r queryReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	reader, text := r.reader, fmt.Sprint(key, (&client.GetOptions{}).ApplyOptions(options).AsGetOptions())
	return r.ask(ctx, query{queryKey{reflect.TypeOf(object), text}, func(ctx context.Context, into runtime.Object) error {
		return reader.Get(ctx, key, into.(client.Object), options...)
	}}, object)
}

// List implements client.Reader.
func (r queryReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	applied := (&client.ListOptions{}).ApplyOptions(options)
	reader, text := r.reader, fmt.Sprint(applied.Namespace, applied.AsListOptions())
	return r.ask(ctx, query{queryKey{reflect.TypeOf(list), text}, func(ctx context.Context, into runtime.Object) error {
		return reader.List(ctx, into.(client.ObjectList), options...)
	}}, list)
}

// reply is the outcome of sending a query once. Any number of callers may wait for it.
type reply struct {
	query
	done   chan struct{}
	result reflect.Value
	err    error
}

func newReply(q query) *reply { return &reply{query: q, done: make(chan struct{})} }

func (r *reply) fetch(ctx context.Context) {
	r.result = reflect.New(r.kind.Elem())
	r.err = r.send(ctx, r.result.Interface().(runtime.Object))
	close(r.done)
}

// await makes a shallow copy, so callers share the result's memory and must not change it.
func (r *reply) await(ctx context.Context, into runtime.Object) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-r.done:
	}
	if r.err == nil {
		reflect.ValueOf(into).Elem().Set(r.result.Elem())
	}
	return r.err
}
