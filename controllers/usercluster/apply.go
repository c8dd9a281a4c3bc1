package usercluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/fleet"
)

const (
	applyTimeout = 30 * time.Second
	// applyEvery mends the drift that no watch shows.
	applyEvery = 10 * time.Minute
	// applyGap keeps a fight with the tenant's own tools slow.
	applyGap = 2 * time.Second
)

// attempt is an apply, and how it went.
type attempt struct {
	cause
	at        time.Time
	state     fleet.State
	inventory inventory
	// retryAfter grows with each failure in a row.
	retryAfter time.Duration
	drifted    bool
}

// cause is what calls for an apply at once when it changes.
type cause struct {
	generation               int64
	requestedAt, fingerprint string
}

// keepApplied applies the cluster's objects if that is due, and puts the last result into the status.
func (t *turn) keepApplied(ctx context.Context) (fleet.State, error) {
	last, now := &t.memory.applied, cause{t.cluster.Generation, t.requestedAt(), t.memory.kubeconfig.Fingerprint}
	last.drifted = t.member().Drifted() || last.drifted
	if last.cause != now || t.clock.Since(last.at) >= last.nextAfter() {
		next, err := t.apply(ctx)
		if err != nil {
			return fleet.State{}, err
		}
		next.cause, next.at = now, t.clock.Now()
		if !next.state.Good() {
			next.retryAfter = min(max(2*last.retryAfter, applyGap), recheckReady)
		}
		*last = next
	}
	t.sooner = min(t.sooner, max(last.nextAfter()-t.clock.Since(last.at), time.Millisecond))
	t.cluster.Status.Inventory = slices.Clone(last.inventory)
	if last.state.Good() {
		t.cluster.Status.AppliedGeneration = t.cluster.Generation
	}
	return last.state, nil
}

func (a *attempt) nextAfter() time.Duration {
	switch {
	case a.drifted:
		return applyGap
	case a.state.Good():
		return applyEvery
	default:
		return a.retryAfter
	}
}

// apply lists each object before it is applied and until it is pruned, so that a crash orphans none.
func (t *turn) apply(ctx context.Context) (attempt, error) {
	wanted, err := t.objectsOf(onboarding)
	if err != nil {
		return attempt{}, err
	}
	listed := inventoryOf(wanted, slices.Concat(t.cluster.Status.Inventory, t.memory.applied.inventory)...)
	t.cluster.Status.Inventory = listed
	if err := t.saveStatus(ctx); err != nil {
		return attempt{}, err
	}

	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	user := t.applier()
	if err := user.apply(ctx, wanted); err != nil {
		if _, foreign := errors.AsType[*notOwned](err); foreign {
			return attempt{inventory: listed, state: fleet.Statef(v1alpha1.UserClusterNotOwned, "%v", err)}, nil
		}
		return attempt{inventory: listed, state: fleet.Failed(v1alpha1.UserClusterApplyFailed, "apply", err)}, nil
	}
	if err := user.prune(ctx, unwanted(listed, wanted)); err != nil {
		return attempt{inventory: listed, state: fleet.Failed(v1alpha1.UserClusterApplyFailed, "prune", err)}, nil
	}
	return attempt{inventory: inventoryOf(wanted), state: fleet.Statef(v1alpha1.UserClusterSucceeded, "Applied %d objects", len(wanted))}, nil
}
