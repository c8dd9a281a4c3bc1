package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

// informer has client-go's Reflector fill the store and call the handlers itself. client-go's own informer
// has ten more goroutines, and a buffer without a limit for each handler. Here a cluster that sends changes
// faster than they are handled is read more slowly. So handlers must not block. There is no resync.
type informer struct {
	// The embedded informer never runs. It holds the store and its indexes.
	toolscache.SharedIndexInformer
	source  *measuredSource
	kind    runtime.Object
	onError toolscache.WatchErrorHandlerWithContext
	synced  syncSignal

	// mu makes each change and its notifications one step.
	mu       sync.Mutex
	handlers []toolscache.ResourceEventHandler
}

func newInformer(source *measuredSource, kind runtime.Object, indexers toolscache.Indexers) *informer {
	return &informer{
		SharedIndexInformer: toolscache.NewSharedIndexInformer(nil, kind, 0, indexers),
		source:              source, kind: kind, onError: toolscache.DefaultWatchErrorHandler, synced: make(syncSignal),
	}
}

func (i *informer) RunWithContext(ctx context.Context) {
	reflector := toolscache.NewReflector(&toolscache.ListWatch{ListWithContextFunc: i.source.list, WatchFuncWithContext: i.source.watch}, i.kind, notifyingStore{i}, 0)
	_ = initialBackoff.DelayWithReset(clock.RealClock{}, time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		if err := reflector.ListAndWatchWithContext(ctx); err != nil && ctx.Err() == nil {
			i.onError(ctx, reflector, err)
		}
		return false, nil
	})
}

func (i *informer) SetTransform(transform toolscache.TransformFunc) error {
	i.source.trim = transform
	return nil
}

func (i *informer) SetWatchErrorHandlerWithContext(handler toolscache.WatchErrorHandlerWithContext) error {
	i.onError = handler
	return nil
}

func (i *informer) HasSynced() bool { return i.synced.HasSynced() }

func (i *informer) HasSyncedChecker() toolscache.DoneChecker { return i.synced }

func (i *informer) AddEventHandler(handler toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, object := range i.GetStore().List() {
		handler.OnAdd(object, true)
	}
	i.handlers = append(i.handlers, handler)
	return i.synced, nil
}

func (i *informer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, _ toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandler(handler)
}

// backgroundInformer runs until its lifetime ends, whatever the cache tells it. An informer that a
// controller-runtime cache can stop takes two more goroutines, and each cluster has eight informers.
type backgroundInformer struct {
	toolscache.SharedIndexInformer
	lifetime context.Context
}

func (i backgroundInformer) RunWithContext(ctx context.Context) {
	go i.SharedIndexInformer.RunWithContext(logr.NewContext(i.lifetime, logr.FromContextOrDiscard(ctx)))
}

// syncSignal is closed once the store has been filled.
type syncSignal chan struct{}

func (s syncSignal) Name() string                             { return "a user cluster's informer" }
func (s syncSignal) Done() <-chan struct{}                    { return s }
func (s syncSignal) HasSynced() bool                          { return toolscache.IsDone(s) }
func (s syncSignal) HasSyncedChecker() toolscache.DoneChecker { return s }

// notifyingStore is the informer as its Reflector sees it.
type notifyingStore struct{ *informer }

// Transformer is called for each object of a streamed list, which the Reflector gathers before it calls Replace.
func (s notifyingStore) Transformer() toolscache.TransformFunc {
	return func(object any) (any, error) { return object, s.source.admit(object) }
}

func (s notifyingStore) Add(object any) error { return s.Update(object) }

func (s notifyingStore) Update(object any) error {
	if err := s.source.admit(object); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	before, _, _ := s.GetStore().Get(object) // Its only error is that of the key, which Update returns too.
	if err := s.GetStore().Update(object); err != nil {
		return err
	}
	s.notify(before, object, false)
	return nil
}

func (s notifyingStore) Delete(object any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.GetStore().Delete(object); err != nil {
		return err
	}
	s.notify(object, nil, false)
	return s.source.resize(object, 0)
}

func (s notifyingStore) Replace(objects []any, resourceVersion string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	store, before := s.GetStore(), map[string]any{}
	for _, key := range s.GetStore().ListKeys() {
		before[key], _, _ = store.GetByKey(key)
	}
	if err := store.Replace(objects, resourceVersion); err != nil {
		return err
	}
	// Handlers read the cache, which would wait for them if it did not count as synced yet.
	initial := !s.HasSynced()
	if initial {
		close(s.synced)
	}
	for _, key := range store.ListKeys() {
		after, _, _ := store.GetByKey(key)
		s.notify(before[key], after, initial)
		delete(before, key)
	}
	for key, last := range before {
		s.notify(toolscache.DeletedFinalStateUnknown{Key: key, Obj: last}, nil, false)
	}
	return nil
}

func (notifyingStore) Resync() error { return nil }

func (s notifyingStore) notify(before, after any, initial bool) {
	for _, handler := range s.handlers {
		switch {
		case before == nil:
			handler.OnAdd(after, initial)
		case after == nil:
			handler.OnDelete(before)
		default:
			handler.OnUpdate(before, after)
		}
	}
}
