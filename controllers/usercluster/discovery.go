package usercluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
)

// The reasons of the Events on a Cluster.
const (
	eventDiscovered = "EvacuatorEnabled"
	eventNotServed  = "EvacuatorNotEnabled"
)

// discoveryReconciler keeps a UserCluster for each Cluster that asks for one. It creates and deletes them,
// but never changes a spec, so that an admin can add policies or a pause.
type discoveryReconciler struct {
	infra      client.Client
	management *management
	shard      labels.Selector
	events     events.EventRecorder
}

// Reconcile takes the name of a Cluster. It reads that live, because a deletion must not rest on a cache.
func (r *discoveryReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	neighbours, err := tenancy.In(ctx, r.infra, request.Namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	cluster, api, err := r.management.findCluster(ctx, request.NamespacedName)
	switch {
	case errors.Is(err, clusterapi.ErrNotInstalled):
		// An API server that is starting says so too, so it is no proof that a discovered Cluster has gone.
		if slices.ContainsFunc(neighbours, func(other v1alpha1.UserCluster) bool { return discovered(&other) }) {
			return reconcile.Result{RequeueAfter: recheckReady}, nil
		}
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	case cluster == nil || cluster.DeletionTimestamp != nil || cluster.Labels[v1alpha1.EnabledLabel] != "true":
		err = r.remove(ctx, request.Name, neighbours)
	case r.shard.Matches(labels.Set(cluster.Labels)):
		cluster.SetGroupVersionKind(api.version.WithKind("Cluster")) // For its Events.
		err = r.keep(ctx, cluster, neighbours)
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return reconcile.Result{RequeueAfter: recheckSoon}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func discovered(cluster *v1alpha1.UserCluster) bool {
	return cluster.Spec.ClusterAPI != nil && cluster.Labels[v1alpha1.DiscoveredLabel] == "true"
}

// remove leaves the winding down to the UserCluster's finalizer.
func (r *discoveryReconciler) remove(ctx context.Context, clusterName string, neighbours tenancy.Neighbours) error {
	for i := range neighbours {
		own := &neighbours[i]
		if !discovered(own) || own.ClusterName() != clusterName || own.DeletionTimestamp != nil || !r.shard.Matches(labels.Set(own.Labels)) {
			continue
		}
		if err := r.infra.Delete(ctx, own, client.Preconditions{UID: &own.UID, ResourceVersion: &own.ResourceVersion}); err != nil {
			return fmt.Errorf("deleting UserCluster %s: %w", own.Name, err)
		}
		log.FromContext(ctx).Info("Deleted the UserCluster of a Cluster that is going, or has lost its label", "userCluster", client.ObjectKeyFromObject(own).String())
	}
	return nil
}

func (r *discoveryReconciler) keep(ctx context.Context, cluster *clusterapi.Cluster, neighbours tenancy.Neighbours) error {
	same := slices.IndexFunc(neighbours, func(other v1alpha1.UserCluster) bool { return other.ClusterName() == cluster.Name })
	switch {
	case !cluster.OnKubeVirt():
		r.warn(cluster, "%s", notOnKubeVirt(cluster))
	case same >= 0 && discovered(&neighbours[same]):
		return r.moveToShard(ctx, cluster, &neighbours[same])
	case same >= 0 && neighbours[same].Spec.ClusterAPI == nil:
		r.warn(cluster, "UserCluster %s has this cluster's name, but no spec.clusterAPI; add that, or delete the UserCluster", neighbours[same].Name)
	case same >= 0:
	case slices.ContainsFunc(neighbours, func(other v1alpha1.UserCluster) bool { return other.Name == cluster.Name }):
		r.warn(cluster, "UserCluster %s exists and is another cluster's; create one with another name and spec.clusterAPI", cluster.Name)
	default:
		return r.create(ctx, cluster)
	}
	return nil
}

func (r *discoveryReconciler) create(ctx context.Context, cluster *clusterapi.Cluster) error {
	own := &v1alpha1.UserCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name, Labels: map[string]string{v1alpha1.DiscoveredLabel: "true"}},
		Spec:       v1alpha1.UserClusterSpec{ClusterAPI: &v1alpha1.ClusterAPIReference{ClusterName: cluster.Name}},
	}
	r.copyShardLabels(cluster, own)
	switch err := r.infra.Create(ctx, own); {
	case err == nil:
		r.events.Eventf(cluster, own, corev1.EventTypeNormal, eventDiscovered, "Discover", "Created UserCluster %s, whose conditions say when Evacuator is ready", own.Name)
		return nil
	case apierrors.IsInvalid(err):
		r.warn(cluster, "Cannot create a UserCluster; if its CRD is from an older release, apply config/crd/hub: %v", err)
		return err
	case apierrors.IsAlreadyExists(err):
		return err
	default:
		r.warn(cluster, "Cannot create a UserCluster: %v", err)
		return err
	}
}

func (r *discoveryReconciler) moveToShard(ctx context.Context, cluster *clusterapi.Cluster, own *v1alpha1.UserCluster) error {
	moved := own.DeepCopy()
	if r.copyShardLabels(cluster, moved); maps.Equal(moved.Labels, own.Labels) {
		return nil
	}
	return r.infra.Patch(ctx, moved, client.MergeFromWithOptions(own, client.MergeFromWithOptimisticLock{}))
}

// copyShardLabels copies no other labels, since a GitOps tool would take one of its own for a reason to prune.
func (r *discoveryReconciler) copyShardLabels(from *clusterapi.Cluster, to *v1alpha1.UserCluster) {
	requirements, _ := r.shard.Requirements()
	for _, requirement := range requirements {
		if value, found := from.Labels[requirement.Key()]; found {
			to.Labels[requirement.Key()] = value
		} else if requirement.Key() != v1alpha1.DiscoveredLabel {
			delete(to.Labels, requirement.Key())
		}
	}
}

func (r *discoveryReconciler) warn(cluster *clusterapi.Cluster, format string, args ...any) {
	r.events.Eventf(cluster, nil, corev1.EventTypeWarning, eventNotServed, "Discover", "%s", printable(fmt.Sprintf(format, args...)))
}
