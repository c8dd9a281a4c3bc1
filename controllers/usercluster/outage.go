package usercluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlpredicate "sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// staleAfter is the age of a status annotation's heartbeat at which its writer is taken to have
// stopped.
const staleAfter = 2 * annotation.HeartbeatEvery

// outageReconciler writes the cause into the status annotation of each VMI that has a mark or a request,
// while no controller is evacuating its cluster.
type outageReconciler struct {
	infra client.Client
	shard labels.Selector
	clock clock.PassiveClock
}

func addOutageController(mgr manager.Manager, r *outageReconciler) error {
	c, err := newController(mgr, "userclusteroutage", 4, r)
	if err != nil {
		return err
	}
	outageChanged := ctrlpredicate.TypedFuncs[*v1alpha1.UserCluster]{UpdateFunc: func(e event.TypedUpdateEvent[*v1alpha1.UserCluster]) bool {
		return !outageStart(e.ObjectOld).Equal(outageStart(e.ObjectNew)) || tenancy.OutageReason(e.ObjectOld) != tenancy.OutageReason(e.ObjectNew)
	}}
	return errors.Join(
		c.Watch(source.Kind(mgr.GetCache(), &vmi.VMI{}, &handler.TypedEnqueueRequestForObject[*vmi.VMI]{}, ctrlpredicate.NewTypedPredicateFuncs(affectedByOutage))),
		c.Watch(source.Kind(mgr.GetCache(), &v1alpha1.UserCluster{}, handler.TypedEnqueueRequestsFromMapFunc(r.vmisOf),
			ctrlpredicate.Or(outageChanged, ctrlpredicate.TypedLabelChangedPredicate[*v1alpha1.UserCluster]{}))),
	)
}

func affectedByOutage(v *vmi.VMI) bool {
	return predicate.Asks(v) || saysOutage(annotation.Status(v))
}

// saysOutage reports whether the status has a reason that tenancy.OutageReason can return.
func saysOutage(current *v1alpha1.Answer) bool {
	return current != nil && slices.Contains([]v1alpha1.Reason{v1alpha1.ReasonUserClusterUnreachable, v1alpha1.ReasonRightsMissing, v1alpha1.ReasonNoRecord}, current.Reason)
}

func (r *outageReconciler) vmisOf(ctx context.Context, cluster *v1alpha1.UserCluster) []reconcile.Request {
	var vmis vmi.List
	if err := r.infra.List(ctx, &vmis, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list a cluster's VMIs to report its outage on them")
	}
	var requests []reconcile.Request
	for i := range vmis.Items {
		if affectedByOutage(&vmis.Items[i]) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&vmis.Items[i])})
		}
	}
	return requests
}

// outageStart returns when the cluster's outage began, or the zero time if it has none.
func outageStart(cluster *v1alpha1.UserCluster) time.Time {
	if outage := tenancy.Outage(cluster); outage != nil && !skipsCleanup(cluster) {
		return outage.LastTransitionTime.Time
	}
	return time.Time{}
}

// Reconcile writes, renews or removes one VMI's status annotation.
func (r *outageReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	v := &vmi.VMI{}
	if err := r.infra.Get(ctx, request.NamespacedName, v); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	neighbours, err := tenancy.In(ctx, r.infra, v.Namespace)
	cluster := neighbours.Of(v)
	if cluster == nil || !r.shard.Matches(labels.Set(cluster.Labels)) {
		return reconcile.Result{}, err
	}
	next, write, recheck := outageStatus(v, cluster, r.clock.Now())
	if write {
		if err := annotation.WriteStatus(ctx, r.infra, v, next); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{RequeueAfter: recheck}, nil
}

// outageStatus decides whether to write the status annotation, and when to look again. Writing a nil
// status removes the annotation.
func outageStatus(v *vmi.VMI, cluster *v1alpha1.UserCluster, now time.Time) (next *v1alpha1.Answer, write bool, recheck time.Duration) {
	current, outage := annotation.Status(v), outageStart(cluster)
	if current != nil && current.VMIUID != v.UID {
		current = nil
	}
	var age time.Duration
	if current != nil {
		age = max(now.Sub(current.Heartbeat.Time), 0)
	}
	switch ours := saysOutage(current) && current.ClusterName == cluster.ClusterName(); {
	case outage.IsZero() && ours && age < staleAfter:
		return nil, false, staleAfter - age // The outage is over. Give the cluster's controllers time to write their own status.
	case outage.IsZero() || !predicate.Asks(v):
		return nil, ours, 0
	case ours && current.Reason == tenancy.OutageReason(cluster) && age < annotation.HeartbeatEvery:
		return nil, false, annotation.HeartbeatEvery - age
	case !ours && current != nil && !current.Phase.Finished() && current.Heartbeat.After(outage) && age < staleAfter:
		return nil, false, staleAfter - age // A manager inside the cluster is still updating the status.
	default:
		return annotation.Interrupted(v, cluster.ClusterName(), tenancy.OutageReason(cluster), now), true, annotation.HeartbeatEvery
	}
}
