package usercluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/pkg/pause"
)

const (
	// Secrets are polled, since a watch would need the right to list them all.
	recheckReady   = 30 * time.Second
	recheckUnready = 5 * time.Second
	// recheckSoon is the wait for our own cache, or for a cluster that is being let go.
	recheckSoon = time.Second

	// turnTimeout is the longest that one cluster holds a worker.
	turnTimeout = time.Minute
)

type reconciler struct {
	Options
	// infra reads from the cache, which has the UserClusters of all shards.
	infra      client.Client
	live       client.Reader
	fleet      *fleet.Fleet
	events     events.EventRecorder
	clock      clock.PassiveClock
	watchWorks func() error

	mu       sync.Mutex
	memories map[types.NamespacedName]*memory
}

// memory spares requests. Losing it costs one more apply.
type memory struct {
	uid types.UID
	// kubeconfig is the last one that could be loaded.
	kubeconfig *kubeconfig.Kubeconfig
	applied    attempt
	// work is the revision and generation that the ManifestWork had after our last apply.
	work workVersion
	// awaited and available are what a cluster that is being let go showed at askedAt.
	askedAt   time.Time
	awaited   string
	available fleet.State

	pause        pause.State
	pauseChanged chan struct{}
}

// turn is one reconcile of one UserCluster.
type turn struct {
	*reconciler
	// cluster's status is the next one, and stored is the object as the API server has it.
	cluster, stored *v1alpha1.UserCluster
	neighbours      tenancy.Neighbours
	memory          *memory
	standing        standing
	// sooner shortens the wait for the next turn.
	sooner time.Duration
}

// Reconcile onboards, keeps or lets go of one cluster.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("userCluster", request.String()))
	cluster := &v1alpha1.UserCluster{}
	err := r.infra.Get(ctx, request.NamespacedName, cluster)
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	released := cluster.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(cluster, v1alpha1.OffboardFinalizer)
	if err != nil || released || !r.Shard.Matches(labels.Set(cluster.Labels)) {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	}

	startedAt := r.clock.Now()
	t := &turn{reconciler: r, cluster: cluster, stored: cluster.DeepCopy(), memory: r.memoryOf(cluster), sooner: recheckReady}
	err = t.take(ctx)
	measure(t.stored, r.clock.Since(startedAt))
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: recheckSoon}, nil
	case client.IgnoreNotFound(err) != nil:
		return reconcile.Result{}, err
	case t.standing.summary().Good():
		return reconcile.Result{RequeueAfter: t.sooner}, nil
	default:
		return reconcile.Result{RequeueAfter: min(t.sooner, recheckUnready)}, nil
	}
}

// take returns only faults of the infra cluster. Those of the user cluster go into the standing.
func (t *turn) take(ctx context.Context) (err error) {
	t.announcePause()
	if t.neighbours, err = tenancy.In(ctx, t.infra, t.cluster.Namespace); err != nil {
		return err
	}
	if t.cluster.DeletionTimestamp != nil {
		return t.offboard(ctx)
	}
	if err := t.editFinalizers(ctx, controllerutil.AddFinalizer); err != nil {
		return err
	}
	switch rival := t.neighbours.Rival(t.cluster); {
	case rival != nil:
		t.member().Disconnect()
		t.standing.connected = refuseDuplicate(t.cluster, rival)
	case t.cluster.Spec.ManifestWork != nil:
		err = t.deliver(ctx)
	default:
		err = t.serve(ctx)
	}
	if err != nil {
		return err
	}
	return t.report(ctx)
}

func refuseDuplicate(cluster, rival *v1alpha1.UserCluster) fleet.State {
	if rival.ClusterName() != cluster.ClusterName() {
		return fleet.Statef(v1alpha1.UserClusterDuplicateName, "UserCluster %s already delivers to this namespace's work agent; delete one of the two", rival.Name)
	}
	return fleet.Statef(v1alpha1.UserClusterDuplicateName, "UserCluster %s already has the cluster name %s; change spec.clusterName, or delete one of the two", rival.Name, rival.ClusterName())
}

func (t *turn) editFinalizers(ctx context.Context, edit func(client.Object, string) bool) error {
	edited := t.stored.DeepCopy()
	if !edit(edited, v1alpha1.OffboardFinalizer) {
		return nil
	}
	if err := t.infra.Patch(ctx, edited, client.MergeFromWithOptions(t.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("changing the finalizers: %w", err)
	}
	t.stored, t.cluster.ObjectMeta = edited, *edited.ObjectMeta.DeepCopy()
	return nil
}

func (t *turn) member() *fleet.Member {
	return t.fleet.Member(client.ObjectKeyFromObject(t.cluster), t.cluster.UID)
}

func (r *reconciler) memoryOf(cluster *v1alpha1.UserCluster) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(cluster)
	if known := r.memories[key]; known == nil || known.uid != cluster.UID {
		r.memories[key] = &memory{uid: cluster.UID, pauseChanged: make(chan struct{}, 1)}
	}
	return r.memories[key]
}

func (r *reconciler) forget(key types.NamespacedName) {
	r.fleet.Remove(key)
	dropMetrics(key)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.memories, key)
}
