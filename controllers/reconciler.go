package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// freshFor bounds the time from a live read to the step that rests on it. It
	// is shorter than a lease, so a leader that was frozen past its own acts on nothing.
	freshFor = 10 * time.Second

	// soon is the wait after a write. The watch is usually quicker; this covers one that lags.
	soon = 500 * time.Millisecond
)

// reconciler evacuates the VMI that a request names.
type reconciler struct {
	observer *observe.Observer
	decide   decide.Func
	actor    *act.Actor
	records  *recordWriter
	rush     *rush
	clock    clock.PassiveClock
}

// Reconcile asks the caches whether there is anything to do, and does it from live reads.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cachedCtx, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	view, err := r.observer.FromCache(cachedCtx, request.Name, r.clock.Now())
	if err != nil {
		return reconcile.Result{}, err
	}
	if view == nil {
		return r.passOver(cachedCtx, request.Name)
	}
	if awaitsFirstStatus := view.Record.Spec.DeleteAtOnce != nil && view.Record.Status.Phase == ""; r.records.justSuperseded(view.Record) || awaitsFirstStatus && r.rush.on() {
		return after(soon, nil)
	}
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("evacuation", view.Record.Name, "host", view.Record.Spec.Host))
	if view.VMI == nil {
		return r.proceed(ctx, view.Record, false) // It may exist: the cache has only VMIs that it has seen involved.
	}
	decision, err := view.Decide(cachedCtx, r.decide, r.clock.Now())
	if err != nil {
		return r.fail(ctx, view.Record, view.Record.Status, err)
	}
	if !decision.NeedsLiveSnapshot() {
		return after(decision.RecheckAfter, r.records.save(ctx, view.Record, decision.Status))
	}
	// A later episode waits for a live read, lest a stale mark open one record after another.
	if _, episode := record.Split(view.Record.Name); episode == 1 && !record.Stored(view.Record) && decision.DeleteAtOnce != nil {
		defer r.rush.join()()
		view.Record.Spec.DeleteAtOnce = decision.DeleteAtOnce
		if err := r.records.save(ctx, view.Record, view.Record.Status); err != nil {
			return after(0, err)
		}
		return r.proceed(ctx, view.Record, true)
	}
	return r.proceed(ctx, view.Record, false)
}

// proceed stores progress until a decision rests on nothing but what is stored, and then takes its step.
func (r *reconciler) proceed(ctx context.Context, known *v1alpha1.Evacuation, justOpened bool) (reconcile.Result, error) {
	for {
		readAt := time.Now()
		view, decision, err := r.decideLive(ctx, known, justOpened)
		switch {
		case err != nil:
			return r.fail(ctx, known, known.Status, err)
		case view == nil:
			return after(soon, nil)
		case decision.Step != nil:
			return r.perform(ctx, view, decision, readAt.Add(freshFor))
		}
		known, justOpened = view.Record, false
		if err := r.records.save(ctx, known, decision.Status); err != nil || !decision.Withholds {
			return after(decision.RecheckAfter, err)
		}
	}
}

func (r *reconciler) decideLive(ctx context.Context, known *v1alpha1.Evacuation, justOpened bool) (view *observe.View, _ decide.Decision, err error) {
	ctx, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	if justOpened {
		view, err = r.observer.JustOpened(ctx, known)
	} else {
		view, err = r.observer.FromServers(ctx, known.Spec.VMI.Name, r.clock.Now())
	}
	if view == nil {
		return nil, decide.Decision{}, err
	}
	decision, err := view.Decide(ctx, r.decide, r.clock.Now())
	return view, decision, err
}

func (r *reconciler) perform(ctx context.Context, view *observe.View, decision decide.Decision, staleAt time.Time) (reconcile.Result, error) {
	// The context alone would not do: after a freeze, its timer may fire only once the request is out.
	if !time.Now().Before(staleAt) {
		return after(soon, nil)
	}
	stepCtx, cancel := context.WithDeadline(ctx, staleAt)
	defer cancel()
	// A step that comes with a blocker is repeated while the blocker lasts.
	repeats := decision.Status.Blocker != nil
	logger := log.FromContext(ctx)
	if repeats {
		logger = logger.V(1)
	}
	logger.Info("Taking a step", "description", decision.Step.Describe())

	switch err := r.actor.Perform(stepCtx, decision.Step); {
	case act.Overtaken(err):
		return after(firstRetry, nil)
	case err != nil:
		return r.fail(ctx, view.Record, decision.Status, fmt.Errorf("cannot %s: %w", decision.Step.Describe(), err))
	case decision.DeleteAtOnce != nil && !r.rush.on():
		return r.recordDeletion(stepCtx, view)
	case repeats:
		return after(decision.RecheckAfter, r.records.save(ctx, view.Record, decision.Status))
	default:
		return after(min(decision.RecheckAfter, soon), nil)
	}
}

// recordDeletion gives a record that announced its deletion a first status, from what is known already.
func (r *reconciler) recordDeletion(ctx context.Context, view *observe.View) (reconcile.Result, error) {
	view.JustOpened, view.Machine = false, view.Machine.DeepCopy()
	view.Machine.DeletionTimestamp = new(metav1.NewTime(r.clock.Now()))
	decision, err := view.Decide(ctx, r.decide, r.clock.Now())
	if err == nil {
		err = r.records.save(ctx, view.Record, decision.Status)
	}
	return after(decision.RecheckAfter, err)
}

// fail shows a fault in the record, and returns it so that the work is retried with backoff.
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
	if err := r.records.save(ctx, evacuation, decide.Blocked(evacuation, status, reason, message, r.clock.Now())); !act.Overtaken(err) {
		fault = errors.Join(fault, err)
	}
	return reconcile.Result{}, fault
}

// after also gives up the priority that a new mark has.
func after(delay time.Duration, err error) (reconcile.Result, error) {
	switch {
	case act.Overtaken(err):
		return reconcile.Result{RequeueAfter: soon, Priority: new(0)}, nil
	case err != nil:
		return reconcile.Result{}, err
	default:
		return reconcile.Result{RequeueAfter: delay, Priority: new(0)}, nil
	}
}
