package fleet

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/evacuator/evacuator/internal/evacuation/metrics"
)

// Label is the metric label that holds a UserCluster's namespace/name.
const Label = "user_cluster"

// Options configure a Fleet.
type Options struct {
	// Changed is called when a cluster's state may have changed. It must not block.
	Changed  func(types.NamespacedName)
	Registry prometheus.Registerer
	Log      logr.Logger
}

// Fleet is the set of user clusters that the hub serves. It is safe for concurrent use.
type Fleet struct {
	options Options
	// identity tells this hub's leases from those of other hubs.
	identity string
	ctx      context.Context
	stop     context.CancelFunc
	// stopped ends once every task has. The connections are closed then.
	stopped     context.Context
	markStopped context.CancelFunc

	mu       sync.Mutex
	clusters map[types.NamespacedName]*Cluster
	tasks    sync.WaitGroup
}

// New returns a Fleet that runs until ctx, or the context of Start, ends.
func New(ctx context.Context, options Options) *Fleet {
	f := &Fleet{options: options, identity: string(uuid.NewUUID()), clusters: map[types.NamespacedName]*Cluster{}}
	f.ctx, f.stop = context.WithCancel(ctx)
	f.stopped, f.markStopped = context.WithCancel(context.WithoutCancel(ctx))
	return f
}

// Start implements manager.Runnable. It returns once every cluster's lease has been released.
//
// It changes no Cluster, because the reconcilers stop at the same time, and may still be using one.
func (f *Fleet) Start(ctx context.Context) error {
	<-ctx.Done()
	f.mu.Lock()
	f.stop()
	f.mu.Unlock()
	f.tasks.Wait()
	f.markStopped()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, cluster := range f.clusters {
		metrics.Unregister(cluster.registry())
	}
	return nil
}

// Cluster returns the Cluster for a UserCluster, adding it if need be. A UserCluster that was
// re-created under the same name gets a new one.
func (f *Fleet) Cluster(key types.NamespacedName, uid types.UID) *Cluster {
	f.mu.Lock()
	known := f.clusters[key]
	f.mu.Unlock()
	if known != nil && known.uid == uid {
		return known
	}
	f.Remove(key)
	cluster := &Cluster{fleet: f, key: key, uid: uid, log: f.options.Log.WithValues("userCluster", key.String())}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clusters[key] = cluster
	return cluster
}

// Remove disconnects the cluster, if the Fleet has it, and drops its metrics.
func (f *Fleet) Remove(key types.NamespacedName) {
	f.mu.Lock()
	cluster := f.clusters[key]
	delete(f.clusters, key)
	f.mu.Unlock()
	if cluster != nil {
		cluster.Disconnect()
		metrics.Unregister(cluster.registry())
	}
}

// task is a goroutine that the Fleet waits for when it stops.
type task struct {
	stop context.CancelFunc
	done chan struct{}
}

// spawn runs work in a new task, unless the Fleet has stopped.
func (f *Fleet) spawn(work func(context.Context)) *task {
	ctx, stop := context.WithCancel(f.ctx)
	t := &task{stop: stop, done: make(chan struct{})}
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil {
		close(t.done)
		return t
	}
	f.tasks.Go(func() {
		defer close(t.done)
		defer stop()
		work(ctx)
	})
	return t
}
