package fleet

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/evacuation/metrics"
)

// Label is on each cluster's metrics, with its UserCluster's namespace/name.
const Label = "user_cluster"

// Options configure a Fleet.
type Options struct {
	Infra *controllers.SharedInfra
	// Changed is called when a member's state may have changed. It must not block.
	Changed  func(types.NamespacedName)
	Registry prometheus.Registerer
	Log      logr.Logger
}

// Fleet is the set of members. It is safe for concurrent use.
type Fleet struct {
	options Options
	// identity tells this hub's leases from those of other hubs.
	identity string
	ctx      context.Context
	stop     context.CancelFunc

	mu      sync.Mutex
	members map[types.NamespacedName]*Member
	tasks   sync.WaitGroup
}

// New returns a Fleet whose members live until ctx or that of Start ends.
func New(ctx context.Context, options Options) *Fleet {
	f := &Fleet{options: options, identity: string(uuid.NewUUID()), members: map[types.NamespacedName]*Member{}}
	f.ctx, f.stop = context.WithCancel(ctx)
	return f
}

// Start makes the Fleet a manager's runnable. It returns once the members have given up their leases.
func (f *Fleet) Start(ctx context.Context) error {
	<-ctx.Done()
	f.mu.Lock()
	f.stop()
	f.mu.Unlock()
	f.tasks.Wait()
	for _, key := range f.keys() {
		f.Remove(key)
	}
	return nil
}

// Member returns the cluster's member, which is new if the UserCluster is.
func (f *Fleet) Member(key types.NamespacedName, uid types.UID) *Member {
	f.mu.Lock()
	known := f.members[key]
	f.mu.Unlock()
	if known != nil && known.uid == uid {
		return known
	}
	f.Remove(key)
	member := &Member{fleet: f, key: key, uid: uid, log: f.options.Log.WithValues("userCluster", key.String())}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.members[key] = member
	return member
}

// Remove disconnects the cluster, if it is a member, and drops its metrics.
func (f *Fleet) Remove(key types.NamespacedName) {
	f.mu.Lock()
	member := f.members[key]
	delete(f.members, key)
	f.mu.Unlock()
	if member != nil {
		member.Disconnect()
		metrics.Unregister(member.registry())
	}
}

func (f *Fleet) keys() []types.NamespacedName {
	f.mu.Lock()
	defer f.mu.Unlock()
	var keys []types.NamespacedName
	for key := range f.members {
		keys = append(keys, key)
	}
	return keys
}

// task is a goroutine of the Fleet's.
type task struct {
	stop context.CancelFunc
	done chan struct{}
}

// spawn starts nothing once the Fleet has stopped.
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
