package usercluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/pkg/pause/kkp"
)

// clusterIsBeingDestroyed reports whether the user cluster's VMs are going for good, so that a clean-up
// that fails need not be waited for. An outage, however long, proves nothing. It is false when in doubt.
func (s *scope) clusterIsBeingDestroyed(ctx context.Context) bool {
	return s.namespaceIsTerminating(ctx) || s.kkpClusterIsDeleted(ctx) || s.clusterAPIClusterIsDeleted(ctx)
}

func (s *scope) clusterAPIClusterIsDeleted(ctx context.Context) bool {
	if s.cluster.Spec.ClusterAPI == nil {
		return false
	}
	cluster, _, err := s.management.findCluster(ctx, clusterKey(s.cluster))
	return err == nil && (cluster == nil || cluster.DeletionTimestamp != nil)
}

// namespaceIsTerminating tries to create an Event in a dry run, because the hub may not read namespaces.
// The API server refuses with a cause of its own before it looks at the object.
func (s *scope) namespaceIsTerminating(ctx context.Context) bool {
	probe := &eventsv1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: s.cluster.Namespace, Name: s.cluster.Name}}
	return apierrors.HasStatusCause(s.infra.Create(ctx, probe, client.DryRunAll), corev1.NamespaceTerminatingCause)
}

func (s *scope) kkpClusterIsDeleted(ctx context.Context) (deleted bool) {
	if s.Seed == nil {
		return false
	}
	source, err := s.Seed(s.cluster.ClusterName())
	if seedCluster, isKKP := source.(*kkp.Source); isKKP && err == nil {
		deleted, err = seedCluster.Deleted(ctx)
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell whether the KKP Cluster has been deleted; assuming that it has not")
	}
	return deleted
}
