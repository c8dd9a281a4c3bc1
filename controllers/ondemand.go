package controllers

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
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// idleAfter is how long a controller with nothing to do keeps running.
const idleAfter = 10 * time.Second

// onDemand runs a controller only while it has work. A controller's workers and queue take dozens of
// goroutines, a hub has six controllers for each cluster, and nearly all of them are idle.
//
// It is the queue of the sources, which always run. Its first request starts a controller.
type onDemand struct {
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

func newOnDemand(name string, options controller.Options, sources []source.Source) *onDemand {
	options.LogConstructor = func(request *reconcile.Request) logr.Logger {
		log := options.Logger.WithValues("controller", name)
		if request == nil {
			return log.V(1) // It would tell of each start and stop.
		}
		return log.WithValues("name", request.Name)
	}
	return &onDemand{name: name, options: options, sources: sources, woken: make(chan struct{}, 1)}
}

// Start implements manager.Runnable.
func (d *onDemand) Start(ctx context.Context) error {
	defer d.stop()
	if err := d.startSources(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("starting the watches of the %s controller: %w", d.name, err)
	}
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-d.woken:
			if err := d.runUntilIdle(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *onDemand) startSources(ctx context.Context) (err error) {
	for _, s := range d.sources {
		err = errors.Join(err, s.Start(ctx, d))
	}
	for _, s := range d.sources {
		if syncing, syncs := s.(source.SyncingSource); syncs && err == nil {
			err = syncing.WaitForSync(ctx)
		}
	}
	return err
}

// runUntilIdle returns only once the controller's workers have, so two controllers never overlap.
func (d *onDemand) runUntilIdle(ctx context.Context) error {
	d.mu.Lock()
	options, filled := d.options, d.queue
	d.mu.Unlock()
	options.Reconciler = d
	options.NewQueue = func(string, workqueue.TypedRateLimiter[reconcile.Request]) queue { return filled }
	c, err := controller.NewUnmanaged(d.name, options)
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
				if d.dropQueueIfIdle() {
					cancel()
				}
			}
		}
	}()
	return c.Start(ctx)
}

func (d *onDemand) dropQueueIfIdle() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	idle := d.owed.Len() == 0 && d.active == 0 && time.Since(d.lastEnded) >= idleAfter
	if idle {
		d.queue, d.owed = nil, nil
	}
	return idle
}

// stop shuts down a queue that no controller has taken over.
func (d *onDemand) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stopped = true; len(d.woken) > 0 {
		d.queue.ShutDown()
	}
}

// Reconcile notes what the controller will put back into its queue.
func (d *onDemand) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	d.mu.Lock()
	d.owed.Delete(request)
	d.active++
	d.mu.Unlock()
	again := true // It is after a panic.
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.active, d.lastEnded = d.active-1, time.Now(); again && d.queue != nil {
			d.owed.Insert(request)
		}
	}()
	result, err := d.options.Reconciler.Reconcile(ctx, request)
	again = err != nil || !result.IsZero()
	return result, err
}

func (d *onDemand) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stopped || len(requests) == 0 {
		return
	}
	if d.queue == nil {
		d.queue = priorityqueue.New(d.name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = d.options.RateLimiter })
		d.owed = sets.New[reconcile.Request]()
		d.woken <- struct{}{}
	}
	d.owed.Insert(requests...)
	d.queue.AddWithOpts(options, requests...)
}

func (d *onDemand) Add(request reconcile.Request) { d.AddWithOpts(priorityqueue.AddOpts{}, request) }

func (d *onDemand) AddAfter(request reconcile.Request, after time.Duration) {
	d.AddWithOpts(priorityqueue.AddOpts{After: after}, request)
}

func (d *onDemand) AddRateLimited(request reconcile.Request) {
	d.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, request)
}
