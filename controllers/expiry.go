package controllers

import (
	"context"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/process/access"
)

// expiryReconciler archives its own finished records, and deletes them once their retention has passed.
type expiryReconciler struct {
	client         client.Client
	rights         *access.Checker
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
	if !record.Genuine(evacuation, r.infraNamespace) || evacuation.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	finishedAt, finished := evacuation.Status.TimeOf(v1alpha1.StepFinished)
	expires := finished && !evacuation.Status.HooksRun() && !evacuation.HoldsOthers()
	if left := r.retention - r.clock.Since(finishedAt); !expires || left > 0 {
		after, err := r.archive(ctx, evacuation)
		if expires && (after == 0 || left < after) {
			after = left
		}
		return requeueAfter(after, err)
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return requeueAfter(0, r.client.Delete(ctx, evacuation, client.Preconditions{UID: &evacuation.UID}))
}
