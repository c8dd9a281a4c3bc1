package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	ctrlpredicate "sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/act"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/planned"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// plannedDelay gathers a burst of changes. It is well within the shortest notice of an evacuation, so
	// the taints are in place before the first pod is evicted.
	plannedDelay = 100 * time.Millisecond
	// plannedWrites is how many Nodes are changed at a time.
	plannedWrites = 8
)

// plannedReconciler shows on Nodes that a host maintenance will move their VMs. It has one key for the
// whole cluster, and reads only caches: a condition or a soft taint that lags does no harm.
type plannedReconciler struct {
	actor    *act.Actor
	observer *observe.Observer
	clock    clock.PassiveClock

	// active is false while no VMI has a notice. Events of other Nodes than those that show one are then ignored.
	active atomic.Bool
}

// watches leaves out policies and Machines, whose handlers would cost memory in every idle cluster.
// Reconcile looks at their caches again for as long as there is a notice.
func (r *plannedReconciler) watches(w *watches) []source.Source {
	wake := func(q queue) { q.AddAfter(requestsFor("all")[0], plannedDelay) }
	annotated := func(v *vmi.VMI) bool { return metav1.HasAnnotation(v.ObjectMeta, v1alpha1.PlannedAnnotation) }
	vmis := ctrlpredicate.NewTypedPredicateFuncs(annotated)
	vmis.UpdateFunc = func(e event.TypedUpdateEvent[*vmi.VMI]) bool {
		return (annotated(e.ObjectOld) || annotated(e.ObjectNew)) && !equality.Semantic.DeepEqual(r.noticeOf(e.ObjectOld), r.noticeOf(e.ObjectNew))
	}
	matters := func(n *corev1.Node) bool { return r.active.Load() || planned.Shown(n, r.observer.InfraNamespace) }
	nodes := ctrlpredicate.NewTypedPredicateFuncs(matters)
	nodes.UpdateFunc = func(e event.TypedUpdateEvent[*corev1.Node]) bool {
		return matters(e.ObjectNew) && (nodeChanged(e) || !equality.Semantic.DeepEqual(
			node.Condition(e.ObjectOld, corev1.NodeMaintenancePlanned), node.Condition(e.ObjectNew, corev1.NodeMaintenancePlanned)))
	}
	return []source.Source{
		w.vmis(enqueue(func(_ *vmi.VMI, q queue) { wake(q) }), vmis),
		source.Kind(w.user, &corev1.Node{}, enqueue(func(_ *corev1.Node, q queue) { wake(q) }), nodes),
	}
}

// Reconcile brings the condition and the taint of every Node up to date.
func (r *plannedReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	cluster, err := r.read(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	now := r.clock.Now()
	changes := cluster.Changes(now)
	var group errgroup.Group
	group.SetLimit(plannedWrites)
	errs := make([]error, len(changes))
	for i, change := range changes {
		group.Go(func() error {
			errs[i] = r.apply(ctx, change)
			return nil
		})
	}
	_ = group.Wait()

	var next time.Duration
	if len(cluster.Notices) > 0 {
		next = decide.MaxRecheck
	}
	for _, notice := range cluster.Notices {
		if notice.NotBefore.After(now) {
			next = min(next, notice.NotBefore.Sub(now))
		}
	}
	return requeueAfter(next, errors.Join(errs...))
}

func (r *plannedReconciler) read(ctx context.Context) (*planned.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	var vmis vmi.List
	if err := r.observer.Cached.Infra.List(ctx, &vmis, client.InNamespace(r.observer.InfraNamespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing VMIs: %w", err)
	}
	notices := map[string]*v1alpha1.Planned{}
	for i := range vmis.Items {
		if notice := r.noticeOf(&vmis.Items[i]); notice != nil {
			notices[vmis.Items[i].Name] = notice
		}
	}
	r.active.Store(len(notices) > 0) // Before the Nodes are read, so that no change of theirs is missed.

	var policies v1alpha1.EvacuationPolicyList
	if err := r.observer.Cached.User.List(ctx, &policies); err != nil {
		return nil, fmt.Errorf("listing EvacuationPolicies: %w", err)
	}
	members, err := cachedMembers(ctx, r.observer)
	return &planned.Cluster{InfraNamespace: r.observer.InfraNamespace, Members: members, Policies: policy.NewSet(policies.Items), Notices: notices}, err
}

// noticeOf returns nil unless the VMI has a valid notice that is this manager's to show.
func (r *plannedReconciler) noticeOf(v *vmi.VMI) *v1alpha1.Planned {
	if r.observer.WindDown || r.observer.Excludes(v) {
		return nil
	}
	return annotation.Planned(v)
}

// apply fails with a conflict if the cached Node is out of date.
func (r *plannedReconciler) apply(ctx context.Context, change planned.Change) error {
	ctx, cancel := context.WithTimeout(ctx, 2*writeTimeout)
	defer cancel()
	n := change.Node.DeepCopy()
	if change.SetTaints {
		n.Spec.Taints = change.Taints
		if err := r.actor.Patch(ctx, change.Node, n); err != nil {
			return fmt.Errorf("changing the taint %s of Node %s: %w", v1alpha1.PlannedTaint, n.Name, err)
		}
	}
	if change.SetCondition {
		if err := r.actor.SetCondition(ctx, n.DeepCopy(), corev1.NodeMaintenancePlanned, change.Condition); err != nil {
			return fmt.Errorf("changing the condition %s of Node %s: %w", corev1.NodeMaintenancePlanned, n.Name, err)
		}
	}
	return nil
}
