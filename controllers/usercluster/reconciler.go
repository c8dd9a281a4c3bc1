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
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/pkg/pause"
)

const (
	// Secrets are polled, since a watch would need the right to list them all.
	recheckReady   = 30 * time.Second
	recheckUnready = 5 * time.Second
	// recheckSoon is the wait after a conflict, and between checks of a cluster that is being offboarded.
	recheckSoon = time.Second

	reconcileTimeout = time.Minute
)

type reconciler struct {
	Options
	// infra reads from the cache, which has the UserClusters of all shards.
	infra       client.Client
	live        client.Reader
	sharedInfra *controllers.SharedInfra
	management  *management
	fleet       *fleet.Fleet
	events      events.EventRecorder
	clock       clock.PassiveClock
	watchWorks  func() error

	mu       sync.Mutex
	memories map[types.NamespacedName]*memory
}

// memory is what one reconcile of a UserCluster leaves for the next, to save requests. Losing it costs
// one more apply.
type memory struct {
	uid types.UID
	// kubeconfig is the last one that could be loaded.
	kubeconfig *kubeconfig.Kubeconfig
	applied    attempt
	// clusterAPI is what the Cluster of spec.clusterAPI was last found with.
	clusterAPI *clusterAPI
	// work is the revision and generation that the ManifestWork had after our last apply.
	work workVersion
	// While the cluster is being offboarded, waiting is the result of the clean-up that ended at checkedAt.
	checkedAt time.Time
	waiting   offboardWait
	// deliveredEvacuations is filled while a delivered manager is being wound down.
	deliveredEvacuations deliveredEvacuations

	pause        pause.State
	pauseChanged chan struct{}
}

// scope holds the state of one reconcile of one UserCluster.
type scope struct {
	*reconciler
	// cluster has the status that is being built, and stored is the object as the API server has it.
	cluster, stored *v1alpha1.UserCluster
	neighbours      tenancy.Neighbours
	memory          *memory
	conditions      conditions
	// requeueAfter is the wait for the next reconcile. Any step may shorten it.
	requeueAfter time.Duration
}

// Reconcile onboards a cluster, keeps it up to date, or offboards it.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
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
	s := &scope{reconciler: r, cluster: cluster, stored: cluster.DeepCopy(), memory: r.memoryOf(cluster), requeueAfter: recheckReady}
	err = s.reconcile(ctx)
	measure(s.stored, r.clock.Since(startedAt))
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: recheckSoon}, nil
	case client.IgnoreNotFound(err) != nil:
		return reconcile.Result{}, err
	case s.conditions.summary().Good():
		return reconcile.Result{RequeueAfter: s.requeueAfter}, nil
	default:
		return reconcile.Result{RequeueAfter: min(s.requeueAfter, recheckUnready)}, nil
	}
}

// reconcile returns only errors of the infra cluster. Those of the user cluster become conditions.
func (s *scope) reconcile(ctx context.Context) (err error) {
	s.notifyPauseChange()
	if s.neighbours, err = tenancy.In(ctx, s.infra, s.cluster.Namespace); err != nil {
		return err
	}
	if s.cluster.DeletionTimestamp != nil {
		return s.offboard(ctx)
	}
	if err := s.editFinalizers(ctx, controllerutil.AddFinalizer); err != nil {
		return err
	}
	switch original := s.neighbours.OlderDuplicate(s.cluster); {
	case original != nil:
		s.remote().Disconnect()
		s.conditions.connected = refuseDuplicate(s.cluster, original)
	case s.cluster.Spec.ManifestWork != nil:
		err = s.deliver(ctx)
	default:
		err = s.serveDirectly(ctx)
	}
	if err != nil {
		return err
	}
	return s.report(ctx)
}

func refuseDuplicate(cluster, original *v1alpha1.UserCluster) fleet.State {
	if original.ClusterName() != cluster.ClusterName() {
		return fleet.Statef(v1alpha1.UserClusterDuplicateName, "UserCluster %s already delivers to this namespace's work agent; delete one of the two", original.Name)
	}
	return fleet.Statef(v1alpha1.UserClusterDuplicateName, "UserCluster %s already has the cluster name %s; change spec.clusterName, or delete one of the two", original.Name, original.ClusterName())
}

func (s *scope) editFinalizers(ctx context.Context, edit func(client.Object, string) bool) error {
	edited := s.stored.DeepCopy()
	if !edit(edited, v1alpha1.OffboardFinalizer) {
		return nil
	}
	if err := s.infra.Patch(ctx, edited, client.MergeFromWithOptions(s.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("changing the finalizers: %w", err)
	}
	s.stored, s.cluster.ObjectMeta = edited, *edited.ObjectMeta.DeepCopy()
	return nil
}

// remote returns the user cluster's connection and controllers.
func (s *scope) remote() *fleet.Cluster {
	return s.fleet.Cluster(client.ObjectKeyFromObject(s.cluster), s.cluster.UID)
}

func (r *reconciler) memoryOf(cluster *v1alpha1.UserCluster) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(cluster)
	if known := r.memories[key]; known == nil || known.uid != cluster.UID {
		r.memories[key] = &memory{uid: cluster.UID, deliveredEvacuations: deliveredEvacuations{}, pauseChanged: make(chan struct{}, 1)}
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
