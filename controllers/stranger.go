package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// passOver handles a VMI that has no work. If it is another cluster's and has the name
// of one of our Machines or Nodes, --cluster-name may be wrong, so that is said.
func (r *reconciler) passOver(ctx context.Context, vmiName string) (reconcile.Result, error) {
	v, err := r.observer.CachedVMI(ctx, vmiName)
	if err != nil || !predicate.Asks(v) {
		return reconcile.Result{}, err
	}
	if theirs := v.ForeignCluster(r.observer.ClusterName); theirs != "" {
		return reconcile.Result{}, client.IgnoreNotFound(r.warnNamesake(ctx, vmiName, theirs))
	}
	if !r.observer.MachinesCached {
		// No watch will tell when a Machine makes it ours.
		return reconcile.Result{RequeueAfter: decide.MaxRecheck}, nil
	}
	return reconcile.Result{}, nil
}

func (r *reconciler) warnNamesake(ctx context.Context, name, theirs string) error {
	var namesake client.Object = &machinecontroller.Machine{}
	if !r.observer.MachinesCached || r.observer.Cached.User.Get(ctx, client.ObjectKey{Namespace: r.observer.MachineNamespace, Name: name}, namesake) != nil {
		namesake = &corev1.Node{}
		if err := r.observer.Cached.User.Get(ctx, client.ObjectKey{Name: name}, namesake); err != nil {
			return err
		}
	}
	log.FromContext(ctx).Info("Leaving a node alone: the marked VMI of its name is labelled for another cluster", "labelledFor", theirs)
	r.records.events.Eventf(namesake, nil, corev1.EventTypeWarning, v1alpha1.EventForeignVMI, eventAction,
		"The marked VMI of this name is labelled for cluster %s, not %s, so it is left alone", phrase.Quote(theirs), phrase.Quote(r.observer.ClusterName))
	return nil
}
