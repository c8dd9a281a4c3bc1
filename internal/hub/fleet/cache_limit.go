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
	total := 0
	listed, err := listInPages(ctx, options, s.next.ListWithContext, func(object runtime.Object) error {
		if err := s.admit(object); err != nil {
			return err
		}
		// The cache counts each name once, but a list keeps every item.
		if total += memorySize(object); total > s.limit.maxBytes {
			return s.limit.exceed()
		}
		return nil
	})
	if errors.Is(err, errResponseTooLarge) {
		s.limit.exceeded(errResponseTooLarge)
	}
	return listed, err
}

func (s *measuredSource) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := s.next.WatchWithContext(onTooLarge(ctx, s.limit.exceeded), options)
	if err == nil && ptr.Deref(options.SendInitialEvents, false) {
		s.forgetAll()
	}
	return events, err
}

// admit trims an object and notes its new size. It returns an error if that takes the caches over their limit.
func (s *measuredSource) admit(object any) error {
	if s.trim != nil {
		if _, err := s.trim(object); err != nil {
			return err
		}
	}
	return s.resize(object, memorySize(object))
}

// resize takes a size of zero for an object that has been deleted.
func (s *measuredSource) resize(object any, size int) error {
	name, err := toolscache.ObjectToName(object)
	if err != nil {
		return err
	}
	s.limit.mu.Lock()
	defer s.limit.mu.Unlock()
	s.limit.total += size - s.sizes[name]
	if s.sizes[name] = size; size == 0 {
		delete(s.sizes, name)
	}
	if s.limit.total <= s.limit.maxBytes {
		return nil
	}
	return s.limit.exceed()
}

func (l *cacheLimit) exceed() error {
	err := tooLarge(fmt.Sprintf("its Nodes, Machines, policies and Evacuations take more than the limit of %d MiB", l.maxBytes>>20))
	l.exceeded(err)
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
