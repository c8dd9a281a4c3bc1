package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/act"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	// freshFor is the longest time between a live read and a step that relies on it. It is shorter than
	// the leader lease, so a process that was frozen and lost its lease takes no step when it wakes.
	freshFor = 10 * time.Second

	// soon is the requeue delay after a write. The watch event usually comes first; this covers a watch
	// that lags.
	soon = 500 * time.Millisecond
)

// reconciler evacuates the VMI that a request names.
type reconciler struct {
	observer *observe.Observer
	decide   decide.Func
	actor    *act.Actor
	records  *recordWriter
	clock    clock.PassiveClock
}

// Reconcile does Evacuator's job for one VMI: if KubeVirt has marked it, its Machine is deleted,
// unless the cluster is paused. That rule is evacuate, in internal/evacuation/decide/evaluate.go.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	evacuation, result, err := r.checkCaches(ctx, request.Name)
	if evacuation == nil {
		return result, err
	}
	ctx = withEvacuation(ctx, evacuation)

	for {
		staleAt := time.Now().Add(freshFor)
		fresh, cancel := context.WithDeadline(ctx, staleAt)
		defer cancel()

		// Observe both clusters, past the caches.
		view, err := r.observer.FromServers(fresh, request.Name, r.clock.Now())
		if err != nil {
			return r.fail(ctx, evacuation, evacuation.Status, err)
		}
		if view == nil {
			return requeueAfter(soon, nil) // The caches were behind.
		}

		// Decide.
		decision, err := view.Decide(fresh, r.decide, r.clock.Now())
		if err != nil {
			return r.fail(ctx, evacuation, evacuation.Status, err)
		}

		// Act: take the step, or else store the status. A step that needed its status stored first is decided again.
		evacuation = view.Record
		if decision.Step != nil {
			return r.takeStep(ctx, evacuation, decision, staleAt)
		}
		if err := r.records.save(ctx, evacuation, decision.Status); err != nil || !decision.StoreFirst {
			return requeueAfter(decision.RecheckAfter, err)
		}
	}
}

// checkCaches returns the VMI's Evacuation if it may be able to make progress. Otherwise it returns nil
// and the reconcile's result, so that a VMI that is idle or only waits costs the API servers no reads.
func (r *reconciler) checkCaches(ctx context.Context, vmiName string) (_ *v1alpha1.Evacuation, result reconcile.Result, err error) {
	cached, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	view, err := r.observer.FromCache(cached, vmiName, r.clock.Now())
	switch {
	case err != nil:
	case view == nil:
		result, err = r.skip(cached, vmiName)
	case r.records.justSuperseded(view.Record):
		result, err = requeueAfter(soon, nil)
	case !record.Stored(view.Record), view.VMI == nil:
		// A new Evacuation is always progress. And the cache drops VMIs that are not marked, so this one may still exist.
		return view.Record, result, nil
	default:
		ctx = withEvacuation(ctx, view.Record)
		var decision decide.Decision
		if decision, err = view.Decide(cached, r.decide, r.clock.Now()); err != nil {
			result, err = r.fail(ctx, view.Record, view.Record.Status, err)
		} else if decision.NeedsLiveSnapshot() {
			return view.Record, result, nil
		} else {
			result, err = requeueAfter(decision.RecheckAfter, r.records.save(ctx, view.Record, decision.Status))
		}
	}
	return nil, result, err
}

// takeStep performs the decision's step, unless the reads behind it have gone stale.
func (r *reconciler) takeStep(ctx context.Context, evacuation *v1alpha1.Evacuation, decision decide.Decision, staleAt time.Time) (reconcile.Result, error) {
	// The context alone is not enough: if the process was frozen, its timer may fire only after the request is sent.
	if !time.Now().Before(staleAt) {
		return requeueAfter(soon, nil)
	}
	fresh, cancel := context.WithDeadline(ctx, staleAt)
	defer cancel()
	// A step that comes with a blocker, such as an eviction, is repeated for as long as the blocker lasts.
	repeats := decision.Status.Blocker != nil
	logger := log.FromContext(ctx)
	if repeats {
		logger = logger.V(1)
	}
	logger.Info("Taking a step", "description", decision.Step.Describe())

	switch err := r.actor.Perform(fresh, decision.Step); {
	case act.IsStale(err):
		return requeueAfter(firstRetry, nil)
	case err != nil:
		return r.fail(ctx, evacuation, decision.Status, fmt.Errorf("cannot %s: %w", decision.Step.Describe(), err))
	case repeats:
		return requeueAfter(decision.RecheckAfter, r.records.save(ctx, evacuation, decision.Status))
	default:
		return requeueAfter(min(decision.RecheckAfter, soon), nil)
	}
}

func withEvacuation(ctx context.Context, evacuation *v1alpha1.Evacuation) context.Context {
	return log.IntoContext(ctx, log.FromContext(ctx).WithValues("evacuation", evacuation.Name, "host", evacuation.Spec.Host))
}

// fail shows a fault as the Evacuation's blocker, and returns it so that the work is retried with backoff.
func (r *reconciler) fail(ctx context.Context, evacuation *v1alpha1.Evacuation, status v1alpha1.EvacuationStatus, fault error) (reconcile.Result, error) {
	if ctx.Err() != nil {
		return reconcile.Result{}, nil //nolint:nilerr // A shutdown is no fault.
	}
	if !record.Stored(evacuation) {
		return reconcile.Result{}, fault
	}
	reason, message := v1alpha1.ReasonStepFailed, "Retrying: "+phrase.Steady(fault.Error())
	if _, infra := errors.AsType[*observe.InfraError](fault); infra {
		reason = v1alpha1.ReasonInfraUnreachable
	} else if refusal, refused := errors.AsType[*drain.RefusedError](fault); refused {
		reason, message = v1alpha1.ReasonEvictionRefused, phrase.Steady(refusal.Error())
	}
	if err := r.records.save(ctx, evacuation, decide.Blocked(evacuation, status, reason, message, r.clock.Now())); !act.IsStale(err) {
		fault = errors.Join(fault, err)
	}
	return reconcile.Result{}, fault
}

// requeueAfter schedules the next reconcile. Follow-ups run at normal priority, so that newly marked VMIs
// go first.
func requeueAfter(delay time.Duration, err error) (reconcile.Result, error) {
	switch {
	case act.IsStale(err):
		return reconcile.Result{RequeueAfter: soon, Priority: new(0)}, nil
	case err != nil:
		return reconcile.Result{}, err
	default:
		return reconcile.Result{RequeueAfter: delay, Priority: new(0)}, nil
	}
}
