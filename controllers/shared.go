package controllers

import (
	"context"
	"fmt"
	"sync"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// SharedInfra is an infra cluster whose one cache of VMIs serves many user clusters. A VMI's events go
// only to the clusters of its namespace, and a slow cluster delays no other.
type SharedInfra struct {
	cluster cluster.Cluster

	mu          sync.RWMutex
	subscribers map[string]map[*subscriber]struct{}
}

// NewSharedInfra takes a cluster that has not started, and whose scheme has the kinds of vmi.NewScheme.
func NewSharedInfra(ctx context.Context, infra cluster.Cluster) (*SharedInfra, error) {
	if err := observe.IndexInfra(ctx, infra.GetFieldIndexer()); err != nil {
		return nil, fmt.Errorf("indexing VMIs: %w", err)
	}
	informer, err := infra.GetCache().GetInformer(ctx, &vmi.VMI{})
	if err != nil {
		return nil, fmt.Errorf("watching VMIs: %w", err)
	}
	s := &SharedInfra{cluster: infra, subscribers: map[string]map[*subscriber]struct{}{}}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(added any) { s.post(change{after: added.(*vmi.VMI)}) },
		UpdateFunc: func(before, after any) { s.post(change{before: before.(*vmi.VMI), after: after.(*vmi.VMI)}) },
		DeleteFunc: func(deleted any) {
			if tombstone, missed := deleted.(toolscache.DeletedFinalStateUnknown); missed {
				deleted = tombstone.Obj
			}
			if v, known := deleted.(*vmi.VMI); known {
				s.post(change{after: v, deleted: true})
			}
		},
	})
	return s, err
}

// Add does what the function Add does, for one more user cluster. The infra cluster's cache must have
// synced.
func (s *SharedInfra) Add(ctx context.Context, user manager.Manager, options Options) error {
	if err := options.complete(); err != nil {
		return err
	}
	options.sharesClusters = true
	return addControllers(ctx, user, newRateLimitedCluster(s.cluster), func(handle vmiHandler, filter vmiPredicate) source.Source {
		return source.Func(func(ctx context.Context, q queue) error {
			return s.subscribe(ctx, options.InfraNamespace, func(c change) { c.deliver(ctx, handle, filter, q) })
		})
	}, options)
}

// subscribe passes on the namespace's VMIs and then their changes, until ctx ends.
func (s *SharedInfra) subscribe(ctx context.Context, namespace string, receive func(change)) error {
	sub := &subscriber{filled: make(chan struct{}, 1)}
	s.mu.Lock()
	if s.subscribers[namespace] == nil {
		s.subscribers[namespace] = map[*subscriber]struct{}{}
	}
	s.subscribers[namespace][sub] = struct{}{}
	s.mu.Unlock()
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.subscribers[namespace], sub); len(s.subscribers[namespace]) == 0 {
			delete(s.subscribers, namespace)
		}
	})

	var present vmi.List
	if err := s.cluster.GetCache().List(ctx, &present, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing VMIs: %w", err)
	}
	for i := range present.Items {
		receive(change{after: &present.Items[i], initial: true})
	}
	go sub.drain(ctx, receive)
	return nil
}

func (s *SharedInfra) post(c change) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for sub := range s.subscribers[c.after.Namespace] {
		sub.put(c)
	}
}

// change is what has become of a VMI. before is nil for a new one.
type change struct {
	before, after    *vmi.VMI
	initial, deleted bool
}

func (c change) deliver(ctx context.Context, handle vmiHandler, filter vmiPredicate, q queue) {
	if c.before != nil {
		if e := (event.TypedUpdateEvent[*vmi.VMI]{ObjectOld: c.before, ObjectNew: c.after}); filter.Update(e) {
			handle.Update(ctx, e, q)
		}
	} else if e := (event.TypedCreateEvent[*vmi.VMI]{Object: c.after, IsInInitialList: c.initial}); !c.deleted && filter.Create(e) {
		handle.Create(ctx, e, q)
	}
	if e := (event.TypedDeleteEvent[*vmi.VMI]{Object: c.after}); c.deleted && filter.Delete(e) {
		handle.Delete(ctx, e, q)
	}
}

// subscriber buffers the changes for one user cluster. It keeps one entry for each VMI, so its memory is
// bounded even if the reader is stuck.
type subscriber struct {
	mu      sync.Mutex
	changes map[string]change
	filled  chan struct{}
}

func (b *subscriber) put(c change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if earlier, found := b.changes[c.after.Name]; found {
		c.before = earlier.before
	} else if b.changes == nil {
		b.changes = map[string]change{}
	}
	b.changes[c.after.Name] = c
	select {
	case b.filled <- struct{}{}:
	default:
	}
}

func (b *subscriber) drain(ctx context.Context, receive func(change)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.filled:
		}
		b.mu.Lock()
		changes := b.changes
		b.changes = nil
		b.mu.Unlock()
		for _, c := range changes {
			receive(c)
		}
	}
}
