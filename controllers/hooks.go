package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/hook"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/phrase"
)

// hookReconciler runs the hooks that an Evacuation's status lists. It polls their resources, since a watch
// would need the manager itself to have rights on them.
type hookReconciler struct {
	client   client.Client
	observer *observe.Observer
	runner   *hook.Runner
	events   events.EventRecorder
	clock    clock.PassiveClock
}

// Reconcile advances every run of the record that is not done.
func (r *hookReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached := &v1alpha1.Evacuation{}
	if err := r.observer.Cached.User.Get(ctx, request.NamespacedName, cached); err != nil || !cached.Status.HooksRun() || !record.Genuine(cached, r.observer.InfraNamespace) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if !cached.Status.Phase.Finished() && cached.Status.PausedSince != nil {
		return reconcile.Result{}, nil // The end of the pause changes the record.
	}
	evacuation, hooks, err := r.read(ctx, cached)
	if evacuation == nil {
		return requeueAfter(decide.MaxRecheck, err)
	}
	updated, next := evacuation.DeepCopy(), decide.MaxRecheck
	for i := range updated.Status.Hooks {
		run := &updated.Status.Hooks[i]
		if spec := hooks.For(run); !run.Done && spec == nil {
			run.State, run.Done, run.Message = v1alpha1.HookStateAbandoned, true, "the hook has been removed"
		} else if !run.Done {
			r.runner.Advance(ctx, evacuation, spec, run, r.clock.Now())
			next = min(next, decide.PollAfter(r.clock.Since(run.StartedAt.Time)))
		}
	}
	return requeueAfter(next, r.save(ctx, evacuation, updated))
}

// read returns nil unless the hooks may go on. A hook must not create anything after a cancel or during a
// pause, so for an open Evacuation both are checked live.
func (r *hookReconciler) read(ctx context.Context, cached *v1alpha1.Evacuation) (*v1alpha1.Evacuation, policy.Hooks, error) {
	ctx, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	if !cached.Status.Phase.Finished() {
		view, err := r.observer.FromServers(ctx, cached.Spec.VMI.Name, r.clock.Now())
		if view == nil || view.Record.UID != cached.UID || !decide.MayRunHooks(&view.Snapshot) {
			return nil, nil, err
		}
		return view.Record, view.EvacuationHooks.Beside(view.Policies.Named(view.Record.Status.Policy)), nil
	}
	evacuation, policies := &v1alpha1.Evacuation{}, &v1alpha1.EvacuationPolicyList{}
	if err := r.observer.Live.User.Get(ctx, client.ObjectKeyFromObject(cached), evacuation); err != nil || evacuation.UID != cached.UID {
		return nil, nil, err
	}
	if err := r.observer.Live.User.List(ctx, policies); err != nil {
		return nil, nil, err
	}
	hooks, err := r.observer.ListHooks(ctx, r.observer.Live.User)
	if err != nil {
		return nil, nil, err
	}
	return evacuation, hooks.Beside(policy.NewSet(policies.Items).Named(evacuation.Status.Policy)), nil
}

func (r *hookReconciler) save(ctx context.Context, before, updated *v1alpha1.Evacuation) error {
	if equality.Semantic.DeepEqual(before.Status, updated.Status) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := r.client.Status().Update(ctx, updated); err != nil {
		return fmt.Errorf("writing the hooks of Evacuation %s: %w", updated.Name, err)
	}
	for _, run := range updated.Status.Hooks {
		if run.State == before.Status.Hook(run.Name).State || run.State == v1alpha1.HookStateRunning {
			continue
		}
		eventType, message := corev1.EventTypeWarning, fmt.Sprintf("Hook %s: %s", run.Name, run.Message)
		if run.State == v1alpha1.HookStateSucceeded {
			eventType, message = corev1.EventTypeNormal, fmt.Sprintf("Hook %s has succeeded", run.Name)
		}
		r.events.Eventf(updated, nil, eventType, "Hook"+string(run.State), eventAction, "%s", phrase.Shorten(message, maxNoteBytes))
		log.FromContext(ctx).Info("Hook changed", "evacuation", updated.Name, "host", updated.Spec.Host, "hook", run.Name, "state", run.State) // A refusal may quote the tenant's values.
	}
	return nil
}
