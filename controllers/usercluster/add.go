package usercluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
	"github.com/evacuator/evacuator/pkg/pause"
)

const (
	// fieldManager is also the source of Events.
	fieldManager = "evacuator-hub"

	// Workers wait only for the infra cluster, and never for a user cluster.
	workers = 16
)

// Options are the hub's settings for all its clusters.
type Options struct {
	// Evacuation has the options that no UserCluster sets. Its PauseSources pause every cluster, and each
	// cluster calls them on its own. A delivered manager could not obey them, so none is delivered then.
	Evacuation controllers.Options
	// Paused pauses every cluster.
	Paused bool
	// Seed returns a pause source that reads a cluster's KKP Cluster. It is nil if the hub has no KKP
	// seed.
	Seed func(clusterName string) (pause.Source, error)
	// Shard selects the UserClusters that this hub serves. The default is all.
	Shard labels.Selector
	// ManagerImage is the image of delivered managers.
	ManagerImage string
	// DiscoverClusterAPI keeps a UserCluster for each Cluster on KubeVirt that has v1alpha1.EnabledLabel.
	DiscoverClusterAPI bool
}

// Add runs the hub's controllers under the infra cluster's manager, which must
// not have started. The context should be the one that the manager will run with.
func Add(ctx context.Context, mgr manager.Manager, options Options) error {
	if options.Shard == nil {
		options.Shard = labels.Everything()
	}
	if options.Evacuation.Registry == nil {
		options.Evacuation.Registry = ctrlmetrics.Registry
	}
	shared, err := controllers.NewSharedInfra(ctx, mgr)
	if err != nil {
		return err
	}
	// Creating the informer now has the manager sync it before the leader election.
	if _, err := mgr.GetCache().GetInformer(ctx, &v1alpha1.UserCluster{}); err != nil {
		return fmt.Errorf("watching UserClusters: %w", err)
	}
	infra, changes := client.WithFieldOwner(mgr.GetClient(), fieldManager), &fleetChanges{}
	r := &reconciler{
		Options: options, sharedInfra: shared, infra: infra, live: mgr.GetAPIReader(), events: mgr.GetEventRecorder(fieldManager), clock: clock.RealClock{},
		management: &management{config: mgr.GetConfig(), httpClient: mgr.GetHTTPClient()},
		fleet:      fleet.New(ctx, fleet.Options{Changed: changes.enqueue, Registry: options.Evacuation.Registry, Log: mgr.GetLogger()}),
		memories:   map[types.NamespacedName]*memory{},
	}
	c, err := newController(mgr, "usercluster", workers, r)
	if err != nil {
		return err
	}
	// The ManifestWork CRD may not be installed, so the watch starts only after one has been read.
	r.watchWorks = sync.OnceValue(func() error {
		works := &metav1.PartialObjectMetadata{}
		works.SetGroupVersionKind(workKind)
		return c.Watch(source.Kind[client.Object](mgr.GetCache(), works, handler.EnqueueRequestsFromMapFunc(clusterOfWork)))
	})
	errs := []error{
		mgr.Add(r.fleet),
		mgr.Add(manager.RunnableFunc(resetMetricsOnStop)),
		c.Watch(changes),
		c.Watch(source.Kind(mgr.GetCache(), &v1alpha1.UserCluster{}, &handler.TypedEnqueueRequestForObject[*v1alpha1.UserCluster]{})),
		c.Watch(source.Kind(mgr.GetCache(), &v1alpha1.UserCluster{}, handler.TypedEnqueueRequestsFromMapFunc(r.neighboursOf), predicate.TypedGenerationChangedPredicate[*v1alpha1.UserCluster]{})),
	}
	if !options.Evacuation.DryRun {
		errs = append(errs, addOutageController(mgr, &outageReconciler{infra: infra, shard: options.Shard, clock: r.clock}))
	}
	if options.DiscoverClusterAPI {
		errs = append(errs, addDiscoveryController(mgr, &discoveryReconciler{infra: infra, management: r.management, shard: options.Shard, events: r.events}))
	}
	return errors.Join(errs...)
}

func newController(mgr manager.Manager, name string, workers int, r reconcile.Reconciler) (controller.Controller, error) {
	return controller.New(name, mgr, controller.Options{
		Reconciler:              r,
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, recheckReady),
		// A process may call Add again after a reconnect.
		SkipNameValidation: new(true),
	})
}

// neighboursOf enqueues every UserCluster in the namespace, since their settings depend on each other.
func (r *reconciler) neighboursOf(ctx context.Context, cluster *v1alpha1.UserCluster) []reconcile.Request {
	neighbours, err := tenancy.In(ctx, r.infra, cluster.Namespace)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot enqueue the other UserClusters of a namespace; each is reconciled at its next periodic check")
	}
	var requests []reconcile.Request
	for i := range neighbours {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&neighbours[i])})
	}
	return requests
}

// fleetChanges is a source.Source that enqueues a UserCluster when its state in the fleet changes.
// Only reconciles add clusters to the fleet, so enqueue is never called before Start.
type fleetChanges struct {
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

func (f *fleetChanges) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	f.queue = queue
	return nil
}

func (f *fleetChanges) enqueue(key types.NamespacedName) {
	f.queue.Add(reconcile.Request{NamespacedName: key})
}
