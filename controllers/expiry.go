package controllers

import (
	"context"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
)

// expiryReconciler deletes its own finished records once their retention has passed.
type expiryReconciler struct {
	client         client.Client
	infraNamespace string
	retention      time.Duration
	clock          clock.PassiveClock
}

// Reconcile deletes the record or waits for its time.
func (r *expiryReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	evacuation := &v1alpha1.Evacuation{}
	if err := r.client.Get(ctx, request.NamespacedName, evacuation); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	finishedAt, finished := evacuation.Status.TimeOf(v1alpha1.StepFinished)
	if !finished || !record.Genuine(evacuation, r.infraNamespace) || evacuation.Status.HooksRun() || evacuation.HoldsOthers() || evacuation.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	if left := r.retention - r.clock.Since(finishedAt); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return requeueAfter(0, r.client.Delete(ctx, evacuation, client.Preconditions{UID: &evacuation.UID}))
}
