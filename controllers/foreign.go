package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// skip handles a VMI that has no evacuation here. It may be marked all the same, and belong to another cluster.
func (r *reconciler) skip(ctx context.Context, vmiName string) (reconcile.Result, error) {
	v, err := r.observer.CachedVMI(ctx, vmiName)
	if err != nil || !predicate.Asks(v) {
		return reconcile.Result{}, err
	}
	if theirs := v.ForeignCluster(r.observer.ClusterName); theirs != "" {
		return reconcile.Result{}, client.IgnoreNotFound(r.warnOfForeignVMI(ctx, vmiName, theirs))
	}
	if !r.observer.MachinesCached {
		// Machines are not watched, so no event would tell us of one that makes the VMI ours.
		return reconcile.Result{RequeueAfter: decide.MaxRecheck}, nil
	}
	return reconcile.Result{}, nil
}

// warnOfForeignVMI warns if another cluster's VMI has the name of one of our
// Machines or Nodes, since that is what a wrong --cluster-name looks like.
func (r *reconciler) warnOfForeignVMI(ctx context.Context, vmiName, theirs string) error {
	object, err := r.objectNamedLike(ctx, vmiName)
	if err != nil {
		return err
	}
	log.FromContext(ctx).Info("Leaving a node alone: the marked VMI of its name is labelled for another cluster", "labelledFor", theirs)
	r.records.events.Eventf(object, nil, corev1.EventTypeWarning, v1alpha1.EventForeignVMI, eventAction,
		"The marked VMI of this name is labelled for cluster %s, not %s, so it is left alone", phrase.Quote(theirs), phrase.Quote(r.observer.ClusterName))
	return nil
}

// objectNamedLike returns an object of the user cluster, since that is where the Event goes.
func (r *reconciler) objectNamedLike(ctx context.Context, vmiName string) (runtime.Object, error) {
	if machines := r.observer.Machines; r.observer.MachinesCached && r.observer.ManagementNamespace == "" {
		if m, _ := machines.Find(ctx, r.observer.Cached.Machines, vmiName); m != nil {
			return &corev1.ObjectReference{APIVersion: machines.API().GroupVersion.String(), Kind: "Machine", Namespace: m.Namespace, Name: m.Name, UID: m.UID}, nil
		}
	}
	n := &corev1.Node{}
	return n, r.observer.Cached.User.Get(ctx, client.ObjectKey{Name: vmiName}, n)
}
