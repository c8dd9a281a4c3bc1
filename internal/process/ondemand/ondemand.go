// Package ondemand runs a controller only while it has work. A controller's workers and queue take dozens
// of goroutines, a hub has six controllers for each cluster, and nearly all of them are idle.
package ondemand

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// idleAfter is how long a controller with nothing to do keeps running.
const idleAfter = 10 * time.Second

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// runner is the queue of the sources, which always run. Its first request starts a controller.
type runner struct {
	// The embedded queue is nil. Sources only add, and only those methods are implemented.
	priorityqueue.PriorityQueue[reconcile.Request]
	name    string
	options controller.Options
	sources []source.Source
	woken   chan struct{}

	mu sync.Mutex
	// queue is nil while there is no work.
	queue priorityqueue.PriorityQueue[reconcile.Request]
	// owed are the requests that are in the queue, whether they are due or not.
	owed sets.Set[reconcile.Request]
	// active counts the reconciles under way, and lastEnded is when one last ended.
	active    int
	lastEnded time.Time
	stopped   bool
}

// New returns what takes the place of a controller with these options and sources.
func New(name string, options controller.Options, sources ...source.Source) manager.Runnable {
	options.LogConstructor = func(request *reconcile.Request) logr.Logger {
		log := options.Logger.WithValues("controller", name)
		if request == nil {
			return log.V(1) // It would tell of each start and stop.
		}
		return log.WithValues("name", request.Name)
	}
	return &runner{name: name, options: options, sources: sources, woken: make(chan struct{}, 1)}
}

// Start implements manager.Runnable.
func (r *runner) Start(ctx context.Context) error {
	defer r.stop()
	if err := r.startSources(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("starting the watches of the %s controller: %w", r.name, err)
	}
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-r.woken:
			if err := r.runUntilIdle(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) startSources(ctx context.Context) (err error) {
	for _, s := range r.sources {
		err = errors.Join(err, s.Start(ctx, r))
	}
	for _, s := range r.sources {
		if syncing, syncs := s.(source.SyncingSource); syncs && err == nil {
			err = syncing.WaitForSync(ctx)
		}
	}
	return err
}

// runUntilIdle returns only once the controller's workers have, so two controllers never overlap.
func (r *runner) runUntilIdle(ctx context.Context) error {
	r.mu.Lock()
	options, filled := r.options, r.queue
	r.mu.Unlock()
	options.Reconciler = r
	options.NewQueue = func(string, workqueue.TypedRateLimiter[reconcile.Request]) queue { return filled }
	c, err := controller.NewUnmanaged(r.name, options)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for ticks := time.Tick(idleAfter); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-ticks:
				if r.dropQueueIfIdle() {
					cancel()
				}
			}
		}
	}()
	return c.Start(ctx)
}

func (r *runner) dropQueueIfIdle() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	idle := r.owed.Len() == 0 && r.active == 0 && time.Since(r.lastEnded) >= idleAfter
	if idle {
		r.queue, r.owed = nil, nil
	}
	return idle
}

// stop shuts down a queue that no controller has taken over.
func (r *runner) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped = true; len(r.woken) > 0 {
		r.queue.ShutDown()
	}
}

// Reconcile notes what the controller will put back into its queue.
func (r *runner) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r.mu.Lock()
	r.owed.Delete(request)
	r.active++
	r.mu.Unlock()
	again := true // It is after a panic.
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.active, r.lastEnded = r.active-1, time.Now(); again && r.queue != nil {
			r.owed.Insert(request)
		}
	}()
	result, err := r.options.Reconciler.Reconcile(ctx, request)
	again = err != nil || !result.IsZero()
	return result, err
}

func (r *runner) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped || len(requests) == 0 {
		return
	}
	if r.queue == nil {
		r.queue = priorityqueue.New(r.name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = r.options.RateLimiter })
		r.owed = sets.New[reconcile.Request]()
		r.woken <- struct{}{}
	}
	r.owed.Insert(requests...)
	r.queue.AddWithOpts(options, requests...)
}

func (r *runner) Add(request reconcile.Request) { r.AddWithOpts(priorityqueue.AddOpts{}, request) }

func (r *runner) AddAfter(request reconcile.Request, after time.Duration) {
	r.AddWithOpts(priorityqueue.AddOpts{After: after}, request)
}

func (r *runner) AddRateLimited(request reconcile.Request) {
	r.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, request)
}
