package usercluster

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// staleAfter is when an answer shows that whoever wrote it has fallen silent.
const staleAfter = 2 * annotation.HeartbeatEvery

// outageReconciler says UserClusterUnreachable on the VMIs that ask a cluster which nothing evacuates.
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
		return !outageOf(e.ObjectOld).Equal(outageOf(e.ObjectNew))
	}}
	return errors.Join(
		c.Watch(source.Kind(mgr.GetCache(), &vmi.VMI{}, &handler.TypedEnqueueRequestForObject[*vmi.VMI]{}, ctrlpredicate.NewTypedPredicateFuncs(mayNeedWord))),
		c.Watch(source.Kind(mgr.GetCache(), &v1alpha1.UserCluster{}, handler.TypedEnqueueRequestsFromMapFunc(r.vmisOf),
			ctrlpredicate.Or(outageChanged, ctrlpredicate.TypedLabelChangedPredicate[*v1alpha1.UserCluster]{}))),
	)
}

func mayNeedWord(v *vmi.VMI) bool { return predicate.Asks(v) || saysUnreachable(annotation.Status(v)) }

func saysUnreachable(shown *v1alpha1.Answer) bool {
	return shown != nil && shown.Reason == v1alpha1.ReasonUserClusterUnreachable
}

func (r *outageReconciler) vmisOf(ctx context.Context, cluster *v1alpha1.UserCluster) []reconcile.Request {
	var vmis vmi.List
	if err := r.infra.List(ctx, &vmis, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot tell a cluster's VMIs of its outage")
	}
	var requests []reconcile.Request
	for i := range vmis.Items {
		if mayNeedWord(&vmis.Items[i]) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&vmis.Items[i])})
		}
	}
	return requests
}

// outageOf returns since when nothing has evacuated the cluster, or the zero time.
func outageOf(cluster *v1alpha1.UserCluster) time.Time {
	if outage := tenancy.Outage(cluster); outage != nil && !goesAtOnce(cluster) {
		return outage.LastTransitionTime.Time
	}
	return time.Time{}
}

// Reconcile writes, renews or removes one VMI's answer.
func (r *outageReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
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
	next, write, recheck := outageAnswer(v, cluster, r.clock.Now())
	if write {
		if err := annotation.WriteStatus(ctx, r.infra, v, next); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{RequeueAfter: recheck}, nil
}

// outageAnswer says whether to write, and what. A nil answer removes the annotation.
func outageAnswer(v *vmi.VMI, cluster *v1alpha1.UserCluster, now time.Time) (next *v1alpha1.Answer, write bool, recheck time.Duration) {
	shown, outage := annotation.Status(v), outageOf(cluster)
	if shown != nil && shown.VMIUID != v.UID {
		shown = nil
	}
	var age time.Duration
	if shown != nil {
		age = max(now.Sub(shown.Heartbeat.Time), 0)
	}
	switch ours := saysUnreachable(shown) && shown.ClusterName == cluster.ClusterName(); {
	case outage.IsZero() && ours && age < staleAfter:
		return nil, false, staleAfter - age // The cluster's own answer replaces it, if the VMI is the cluster's.
	case outage.IsZero() || !predicate.Asks(v):
		return nil, ours, 0
	case ours && age < annotation.HeartbeatEvery:
		return nil, false, annotation.HeartbeatEvery - age
	case !ours && shown != nil && !shown.Phase.Finished() && shown.Heartbeat.After(outage) && age < staleAfter:
		return nil, false, staleAfter - age // A manager in the cluster is at work, though the hub cannot see it.
	default:
		return unreachable(v, shown, cluster.ClusterName(), metav1.NewTime(now)), true, annotation.HeartbeatEvery
	}
}

// unreachable keeps what is known of an evacuation that is under way.
func unreachable(v *vmi.VMI, shown *v1alpha1.Answer, clusterName string, now metav1.Time) *v1alpha1.Answer {
	next := v1alpha1.Answer{VMIUID: v.UID, Phase: v1alpha1.PhaseWaiting, StartedAt: now}
	if shown != nil && !shown.Phase.Finished() {
		next = *shown
	}
	if !saysUnreachable(&next) {
		next.Reason, next.Since, next.Until = v1alpha1.ReasonUserClusterUnreachable, now, nil
	}
	next.Version, next.ClusterName, next.Heartbeat = v1alpha1.AnswerVersion, clusterName, now
	return &next
}
