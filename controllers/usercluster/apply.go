package usercluster

import (
	"context"
	"errors"
	"fmt"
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
	// refusedHooks is true if the kubeconfig may not apply the CRD of EvacuationHooks.
	refusedHooks bool
}

// trigger has the inputs of an apply. When one changes, the objects are applied again at once.
type trigger struct {
	generation               int64
	requestedAt, fingerprint string
}

var applying = fleet.Statef(v1alpha1.UserClusterProgressing, "Applying the CRDs and policies")

// keepApplied begins an apply if one is due, and puts the last result into the status.
func (s *scope) keepApplied(ctx context.Context) (fleet.State, error) {
	idle := s.remote().Idle()
	last, now := &s.memory.applied, trigger{s.cluster.Generation, s.requestedAt(), s.memory.kubeconfig.Fingerprint}
	if idle {
		last.drifted = s.remote().Drifted() || last.drifted
		if wait := last.nextAfter() - s.clock.Since(last.at); last.trigger == now && wait > 0 {
			s.cluster.Status.Inventory, s.requeueAfter = slices.Clone(last.inventory), min(s.requeueAfter, wait)
		} else if err := s.beginApply(ctx, now); err != nil {
			return fleet.State{}, err
		}
	}
	if last.trigger != now {
		return applying, nil
	}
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

// beginApply has the wanted objects applied and the others pruned. An object is in the stored inventory from
// before it is applied until after it is pruned, so that a crash orphans none.
func (s *scope) beginApply(ctx context.Context, cause trigger) error {
	wanted, err := s.objectsOf(onboarding)
	if err != nil {
		return err
	}
	listed := inventoryOf(wanted, slices.Concat(s.cluster.Status.Inventory, s.memory.applied.inventory)...)
	s.cluster.Status.Inventory = slices.Clone(listed)
	if err := s.saveStatus(ctx); err != nil {
		return err
	}
	user, last, clock, remote := s.applier(), &s.memory.applied, s.clock, s.remote()
	remote.Begin(func(ctx context.Context) func() {
		next := user.converge(ctx, wanted, listed)
		next.trigger, next.at = cause, clock.Now()
		return func() {
			if !next.state.Good() {
				next.retryAfter = min(max(2*last.retryAfter, minApplyInterval), recheckReady)
			}
			if last.refusedHooks && next.state.Good() && !next.refusedHooks {
				remote.Stop() // The controllers watch EvacuationHooks only if they could at their start.
			}
			*last = next
		}
	})
	return nil
}

func (a *applier) converge(ctx context.Context, wanted objects, listed inventory) attempt {
	if err := a.apply(ctx, wanted); err != nil {
		if _, foreign := errors.AsType[*notOwned](err); foreign {
			return attempt{inventory: listed, state: fleet.Statef(v1alpha1.UserClusterNotOwned, "%v", err)}
		}
		return attempt{inventory: listed, state: fleet.Failed(v1alpha1.UserClusterApplyFailed, "apply", err)}
	}
	if err := a.prune(ctx, unwanted(listed, wanted)); err != nil {
		return attempt{inventory: listed, state: fleet.Failed(v1alpha1.UserClusterApplyFailed, "prune", err)}
	}
	state := fleet.Statef(v1alpha1.UserClusterSucceeded, "Applied %d objects", len(wanted))
	if a.refusedHooks {
		state.Message = fmt.Sprintf("Applied %d objects, but may not apply the CRD %s; run kubectl evacuator onboard again, or apply config/onboarding in the cluster", len(wanted)-1, hooksCRD)
	}
	return attempt{inventory: inventoryOf(wanted), state: state, refusedHooks: a.refusedHooks}
}
