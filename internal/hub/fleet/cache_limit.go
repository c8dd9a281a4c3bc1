package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// maxCacheBytes is the most memory that the objects in one cluster's caches may take.
const maxCacheBytes = 128 << 20

// cacheLimit bounds the memory of one cluster's caches. It counts the objects that exist and not the
// traffic, so a watch may send any number of changes.
type cacheLimit struct {
	maxBytes int
	exceeded func(error)

	// mu also guards the sizes of each measuredSource.
	mu    sync.Mutex
	total int
}

// newInformer fits cache.Options.NewInformer.
func (l *cacheLimit) newInformer(source toolscache.ListerWatcher, kind runtime.Object, _ time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	return newInformer(&measuredSource{limit: l, next: toolscache.ToListerWatcherWithContext(source), sizes: map[toolscache.ObjectName]int{}}, kind, indexers)
}

// measuredSource lists and watches for one informer, and counts what the informer holds.
type measuredSource struct {
	limit *cacheLimit
	next  toolscache.ListerWatcherWithContext
	// trim drops from an object, in place, what the informer does not keep. It may be nil.
	trim  toolscache.TransformFunc
	sizes map[toolscache.ObjectName]int
}

func (s *measuredSource) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	s.forgetAll()
	listed, err := listInPages(ctx, options, s.next.ListWithContext, func(object runtime.Object) error { return s.count(watch.Added, object) })
	if errors.Is(err, errResponseTooLarge) {
		s.limit.exceeded(errResponseTooLarge)
	}
	return listed, err
}

func (s *measuredSource) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	source, err := s.next.WatchWithContext(onTooLarge(ctx, s.limit.exceeded), options)
	if err != nil {
		return nil, err
	}
	if ptr.Deref(options.SendInitialEvents, false) {
		s.forgetAll()
	}
	// watch.Filter would leak its goroutine when the informer stops with an event unread.
	events := make(chan watch.Event)
	passed := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		defer source.Stop()
		for {
			select {
			case <-passed.StopChan():
				return
			case event, open := <-source.ResultChan():
				if !open || s.count(event.Type, event.Object) != nil {
					return
				}
				select {
				case <-passed.StopChan():
				case events <- event:
				}
			}
		}
	}()
	return passed, nil
}

// count trims an object and notes its new size. It returns an error if that takes the caches over their limit.
func (s *measuredSource) count(event watch.EventType, object runtime.Object) error {
	named, isObject := object.(metav1.Object)
	if !isObject || event == watch.Bookmark {
		return nil
	}
	if s.trim != nil {
		if _, err := s.trim(object); err != nil {
			return err
		}
	}
	name, size := toolscache.MetaObjectToName(named), memorySize(object)
	s.limit.mu.Lock()
	defer s.limit.mu.Unlock()
	s.limit.total -= s.sizes[name]
	if event == watch.Deleted {
		delete(s.sizes, name)
		return nil
	}
	s.sizes[name] = size
	if s.limit.total += size; s.limit.total <= s.limit.maxBytes {
		return nil
	}
	err := tooLarge(fmt.Sprintf("its Nodes, Machines, policies and Evacuations take more than the limit of %d MiB", s.limit.maxBytes>>20))
	s.limit.exceeded(err)
	return err
}

// forgetAll is for an informer that reads all its objects afresh.
func (s *measuredSource) forgetAll() {
	s.limit.mu.Lock()
	defer s.limit.mu.Unlock()
	for _, size := range s.sizes {
		s.limit.total -= size
	}
	clear(s.sizes)
}
