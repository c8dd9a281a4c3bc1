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
	// applyTimeout is for one object. Its dry run and its write may each meet an admission webhook that
	// hangs for 10 s and then fails open.
	applyTimeout = 30 * time.Second
	// applyEvery is the interval of the periodic apply, which corrects drift that no watch reports.
	applyEvery = 10 * time.Minute
	// minApplyInterval limits the rate of writes when a tenant's own tools keep reverting ours.
	minApplyInterval = 2 * time.Second
)

// attempt is the result of one apply.
type attempt struct {
	trigger
	at        time.Time
	state     fleet.State
	inventory inventory
	// retryAfter grows with each failure in a row.
	retryAfter time.Duration
	drifted    bool
}

// trigger has the inputs of an apply. When one changes, the objects are applied again at once.
type trigger struct {
	generation               int64
	requestedAt, fingerprint string
}

// keepApplied applies the cluster's objects if that is due, and puts the last result into the status.
func (s *scope) keepApplied(ctx context.Context) (fleet.State, error) {
	last, now := &s.memory.applied, trigger{s.cluster.Generation, s.requestedAt(), s.memory.kubeconfig.Fingerprint}
	last.drifted = s.remote().Drifted() || last.drifted
	if last.trigger != now || s.clock.Since(last.at) >= last.nextAfter() {
		next, err := s.apply(ctx)
		if err != nil {
			return fleet.State{}, err
		}
		next.trigger, next.at = now, s.clock.Now()
		if !next.state.Good() {
			next.retryAfter = min(max(2*last.retryAfter, minApplyInterval), recheckReady)
		}
		*last = next
	}
	s.requeueAfter = min(s.requeueAfter, max(last.nextAfter()-s.clock.Since(last.at), time.Millisecond))
	s.cluster.Status.Inventory = slices.Clone(last.inventory)
	if last.state.Good() {
		s.cluster.Status.AppliedGeneration = s.cluster.Generation
	}
	return last.state, nil
}

func (a *attempt) nextAfter() time.Duration {
	switch {
	case a.drifted:
		return minApplyInterval
	case a.state.Good():
		return applyEvery
	default:
		return a.retryAfter
	}
}

// apply applies the wanted objects and prunes the others. An object is in the stored inventory from
// before it is applied until after it is pruned, so that a crash orphans none.
func (s *scope) apply(ctx context.Context) (attempt, error) {
	wanted, err := s.objectsOf(onboarding)
	if err != nil {
		return attempt{}, err
	}
	listed := inventoryOf(wanted, slices.Concat(s.cluster.Status.Inventory, s.memory.applied.inventory)...)
	s.cluster.Status.Inventory = listed
	if err := s.saveStatus(ctx); err != nil {
		return attempt{}, err
	}

	user := s.applier()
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
