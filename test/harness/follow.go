package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Follower reports every state that a set of objects passes through, in order. Unlike an informer it
// never lists again: if its watch cannot resume, it fails instead of missing a state.
type Follower[T client.Object] struct {
	list func(context.Context) (client.ObjectList, error)

	mu      sync.Mutex
	objects map[types.UID]T
	err     error
	stopped bool
}

// Follow lists objects and then watches them until the context ends. It calls
// see with all that exist, at once and after each change, one call at a time.
func Follow[T client.Object](ctx context.Context, c client.WithWatch, kind client.ObjectList, see func([]T), filter ...client.ListOption) (*Follower[T], error) {
	newList := func() client.ObjectList { return kind.DeepCopyObject().(client.ObjectList) }
	f := &Follower[T]{list: func(ctx context.Context) (client.ObjectList, error) {
		list := newList()
		return list, c.List(ctx, list, filter...)
	}}
	first, err := f.list(ctx)
	if err != nil {
		return nil, err
	}
	f.objects = byUID[T](first)
	see(slices.Collect(maps.Values(f.objects)))

	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, first.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, from metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, newList(), append([]client.ListOption{&client.ListOptions{Raw: &from}}, filter...)...)
		},
	})
	if err != nil {
		return nil, err
	}
	go func() {
		for event := range watcher.ResultChan() {
			f.apply(event, see)
		}
	}()
	return f, nil
}

func (f *Follower[T]) apply(event watch.Event, see func([]T)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	obj, ok := event.Object.(T)
	switch {
	case f.stopped:
		return
	case !ok:
		f.err = fmt.Errorf("the watch broke off: %v", event.Object)
		return
	case event.Type == watch.Deleted:
		delete(f.objects, obj.GetUID())
	default:
		f.objects[obj.GetUID()] = obj
	}
	see(slices.Collect(maps.Values(f.objects)))
}

// CatchUp returns once every change made before the call has been seen.
func (f *Follower[T]) CatchUp(ctx context.Context) error {
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		live, err := f.list(ctx)
		if err != nil {
			return false, err
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		return maps.EqualFunc(byUID[T](live), f.objects, func(a, b T) bool { return a.GetResourceVersion() == b.GetResourceVersion() }), f.err
	})
}

// Stop catches up and makes no call after that, so the caller may read what see has written.
func (f *Follower[T]) Stop(ctx context.Context) error {
	err := f.CatchUp(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = true
	return err
}

func byUID[T client.Object](list client.ObjectList) map[types.UID]T {
	objects := map[types.UID]T{}
	_ = meta.EachListItem(list, func(item runtime.Object) error { // fails only if this function does
		objects[item.(T).GetUID()] = item.(T)
		return nil
	})
	return objects
}
