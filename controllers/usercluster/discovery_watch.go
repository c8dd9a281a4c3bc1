package usercluster

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
)

// specOrLabelsChanged also passes the start of a deletion, which raises the generation.
var specOrLabelsChanged = predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{})

func addDiscoveryController(mgr manager.Manager, r *discoveryReconciler) error {
	c, err := newController(mgr, "clusterdiscovery", 4, r)
	if err != nil {
		return err
	}
	return errors.Join(
		c.Watch(source.Func(r.keepWatchingClusters)),
		c.Watch(source.Kind[client.Object](mgr.GetCache(), &v1alpha1.UserCluster{}, handler.EnqueueRequestsFromMapFunc(clustersAffectedBy), specOrLabelsChanged)),
	)
}

// clustersAffectedBy returns the Cluster that a UserCluster is for, and the one whose name it takes.
func clustersAffectedBy(_ context.Context, cluster client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: clusterKey(cluster.(*v1alpha1.UserCluster))}, {NamespacedName: client.ObjectKeyFromObject(cluster)}}
}

// keepWatchingClusters does not hold up the hub's start, since Cluster API may be installed only later.
func (r *discoveryReconciler) keepWatchingClusters(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	var reported string
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := r.watchClusters(ctx, queue); err == nil {
			reported = ""
		} else if err.Error() != reported && ctx.Err() == nil {
			reported = err.Error()
			log.FromContext(ctx).Info("Cannot discover Clusters yet", "cause", reported)
		}
	}, recheckUnready)
	return nil
}

// watchClusters returns once its version of Cluster API is no longer served.
func (r *discoveryReconciler) watchClusters(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	api, err := r.management.api()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	enabled, err := cache.New(r.management.config, cache.Options{
		HTTPClient: r.management.httpClient, Scheme: api.Scheme(), Mapper: api.RESTMapper(),
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{v1alpha1.EnabledLabel: "true"}),
		DefaultTransform:     cache.TransformStripManagedFields(),
		DefaultWatchErrorHandler: func(ctx context.Context, reflector *toolscache.Reflector, err error) {
			if apierrors.IsNotFound(err) {
				r.management.forget()
				stop()
			}
			toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
		},
	})
	if err != nil {
		return err
	}
	if err := source.Kind[client.Object](enabled, &clusterapi.Cluster{}, &handler.EnqueueRequestForObject{}, specOrLabelsChanged).Start(ctx, queue); err != nil {
		return err
	}
	return enabled.Start(ctx)
}
