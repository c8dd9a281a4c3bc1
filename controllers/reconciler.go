package controllers

import (
	"context"
	"fmt"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/act"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	// freshFor is the longest time between a live read and sending a step that relies on it. It is shorter
	// than the leader lease, so a process that was frozen and lost its lease takes no step when it wakes.
	freshFor = 10 * time.Second

	// writeTimeout is how long a write waits for its response. A webhook may take 30 s, and the API server
	// itself gives up after 34 s.
	writeTimeout = 40 * time.Second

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
	failures *failureLog
	clock    clock.PassiveClock
	// freshFor is the constant of that name, unless a test shortens it.
	freshFor time.Duration
}

// Reconcile does Evacuator's job for one VMI: if KubeVirt has marked it, its Machine is deleted,
// unless the cluster is paused. That rule is evacuate, in internal/evacuation/decide/evaluate.go.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	evacuation, result, err := r.checkCaches(ctx, request.Name)
	if evacuation == nil {
		return result, err
	}
	ctx = withEvacuation(ctx, evacuation)

	var view *observe.View
	for {
		staleAt := time.Now().Add(r.freshFor)
		fresh, cancel := context.WithDeadline(ctx, staleAt)
		defer cancel()

		// Observe both clusters, past the caches.
		if view, err = r.observer.ForStep(fresh, request.Name, r.clock.Now(), view); err != nil {
			return r.fail(ctx, evacuation, evacuation.Status, reading, err)
		}
		if view == nil {
			r.failures.clear(request.Name)
			return requeueAfter(soon, nil) // The caches were behind.
		}
		evacuation = view.Record

		if result, readAgain, err := r.advance(ctx, fresh, view, staleAt); !readAgain {
			return result, err
		}
	}
}

// advance decides and acts. Storing a status or giving notice disrupts nothing, so more of that may follow on the
// same reads. Any other step, and whatever follows a claim, needs reads that began after the last write.
func (r *reconciler) advance(ctx, fresh context.Context, view *observe.View, staleAt time.Time) (result reconcile.Result, readAgain bool, err error) {
	evacuation, lastNotice := view.Record, ""
	for written := false; !written || fresh.Err() == nil; written = true {
		var decision decide.Decision
		var attempt string
		switch decision, err = view.Decide(fresh, r.decide, r.clock.Now()); {
		case err != nil:
			result, err = r.fail(ctx, evacuation, evacuation.Status, reading, err)
		case decision.StoreFirst:
			if attempt, err = r.storeIntent(ctx, evacuation, decision.Status); err != nil {
				result, err = r.fail(ctx, evacuation, evacuation.Status, attempt, err)
			} else if evacuation.Status.Claimed {
				return result, true, nil
			} else {
				continue
			}
		case decision.Step == nil:
			result, err = r.store(ctx, evacuation, decision)
		case !step.IsNotice(decision.Step) && written:
			return result, true, nil
		case !step.IsNotice(decision.Step):
			result, err = r.takeStep(ctx, evacuation, decision, staleAt)
		case decision.Step.Describe() == lastNotice:
			result, err = requeueAfter(soon, nil) // A webhook has dropped the change.
		default:
			lastNotice = decision.Step.Describe()
			writing, cancel := r.beginStep(ctx, decision, staleAt)
			view.Node, err = r.actor.ChangeNode(writing, decision.Step)
			if cancel(); err == nil {
				continue
			}
			result, err = r.failStep(ctx, evacuation, decision, err)
		}
		return result, false, err
	}
	return result, true, nil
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
		r.failures.clear(vmiName)
		result, err = r.skip(cached, vmiName)
	case r.records.justSuperseded(view.Record):
		result, err = requeueAfter(soon, nil)
	case !record.Stored(view.Record), view.VMI == nil:
		// A new Evacuation is always progress. And the cache drops VMIs that are not marked, so this one may still exist.
		return view.Record, result, nil
	case r.failures.of(vmiName).count > 1:
		return view.Record, result, nil // The cause may be a cache that has stopped.
	default:
		ctx = withEvacuation(ctx, view.Record)
		var decision decide.Decision
		if decision, err = view.Decide(cached, r.decide, r.clock.Now()); err != nil {
			result, err = r.fail(ctx, view.Record, view.Record.Status, reading, err)
		} else if decision.NeedsLiveSnapshot() {
			return view.Record, result, nil
		} else {
			result, err = r.store(ctx, view.Record, decision)
		}
	}
	return nil, result, err
}

// takeStep performs the decision's step, and ends the reconcile.
func (r *reconciler) takeStep(ctx context.Context, evacuation *v1alpha1.Evacuation, decision decide.Decision, staleAt time.Time) (reconcile.Result, error) {
	writing, cancel := r.beginStep(ctx, decision, staleAt)
	defer cancel()
	switch err := r.actor.Perform(writing, decision.Step); {
	case err != nil:
		return r.failStep(ctx, evacuation, decision, err)
	case repeats(decision):
		return r.store(ctx, evacuation, decision)
	default:
		r.failures.clear(evacuation.Spec.VMI.Name)
		return requeueAfter(min(decision.RecheckAfter, soon), nil)
	}
}

// beginStep logs the step, and returns a context under which it is not sent once the reads behind it have gone stale.
func (r *reconciler) beginStep(ctx context.Context, decision decide.Decision, staleAt time.Time) (context.Context, context.CancelFunc) {
	logger := log.FromContext(ctx)
	if repeats(decision) {
		logger = logger.V(1)
	}
	logger.Info("Taking a step", "description", decision.Step.Describe())
	return context.WithTimeout(act.SendBy(ctx, staleAt), r.freshFor+writeTimeout)
}

func (r *reconciler) failStep(ctx context.Context, evacuation *v1alpha1.Evacuation, decision decide.Decision, err error) (reconcile.Result, error) {
	return r.fail(ctx, evacuation, decision.Status, decision.Step.Describe(), fmt.Errorf("cannot %s: %w", decision.Step.Describe(), err))
}

// repeats is true for a step that comes with a blocker, such as an eviction. It is taken for as long as the blocker lasts.
func repeats(decision decide.Decision) bool { return decision.Status.Blocker != nil }

// store ends a reconcile with the decision's status.
func (r *reconciler) store(ctx context.Context, evacuation *v1alpha1.Evacuation, decision decide.Decision) (reconcile.Result, error) {
	if err := r.records.save(ctx, evacuation, decision.Status); err != nil {
		return r.fail(ctx, evacuation, evacuation.Status, recording, err)
	}
	r.failures.clear(evacuation.Spec.VMI.Name)
	return requeueAfter(decision.RecheckAfter, nil)
}

// storeIntent stores a status that a step depends on. It fails if the CRD has no field for what is new in
// it, since the same decision would then follow for ever.
func (r *reconciler) storeIntent(ctx context.Context, evacuation *v1alpha1.Evacuation, status v1alpha1.EvacuationStatus) (attempt string, _ error) {
	if shown := evacuation.Status.Blocker; shown != nil && r.failures.of(evacuation.Spec.VMI.Name).attempt == recordingIntent {
		// Keep the blocker, so that its removal does not pass for progress.
		status = decide.Blocked(evacuation, status, shown.Reason, shown.Message, r.clock.Now())
	}
	before := evacuation.ResourceVersion
	if err := r.records.write(ctx, evacuation, status); err != nil || evacuation.ResourceVersion != before {
		return recording, err
	}
	return recordingIntent, fmt.Errorf("the Evacuation CRD has no field %s, which the next step needs; apply this release's CRDs", phrase.Names(record.Dropped(&status, &evacuation.Status)))
}

func withEvacuation(ctx context.Context, evacuation *v1alpha1.Evacuation) context.Context {
	return log.IntoContext(ctx, log.FromContext(ctx).WithValues("evacuation", evacuation.Name, "host", evacuation.Spec.Host))
}

// requeueAfter schedules the next reconcile. Follow-ups run at normal priority, so that newly marked VMIs
// go first. A write that lost a race is no error, but it backs off like one in case it never wins.
func requeueAfter(delay time.Duration, err error) (reconcile.Result, error) {
	switch {
	case act.IsStale(err):
		return reconcile.Result{Requeue: true, Priority: new(0)}, nil //nolint:staticcheck // Nothing else backs off without logging an error.
	case err != nil:
		return reconcile.Result{}, err
	default:
		return reconcile.Result{RequeueAfter: delay, Priority: new(0)}, nil
	}
}
