package strategy

import (
	"fmt"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	alreadyDetached = "the Machine is detached for a replacement, so only Delete may follow"
	alreadyDraining = "the drain has begun"
)

// replace is the Replace strategy. It takes the Machine out of its MachineSet's count, so that the set
// creates another. It never writes replicas, because GitOps or the autoscaler owns that field.
type replace struct{}

func (replace) obstacle(e *Evaluation) (string, snapshot.Part) {
	switch {
	case whyUndeletable(e) != "":
		return whyUndeletable(e), ""
	case e.detached():
		return "", ""
	case e.Deployment == nil:
		return "the Machine belongs to no MachineDeployment", ""
	case e.Set.SelectsBy.Key == "":
		return "MachineSet " + e.Set.Name + " selects its Machines by no label that could be removed", ""
	case !e.Set.Counts(e.Machine):
		return "the Machine's set does not select it by " + e.Set.SelectsBy.Key, ""
	case e.Set.CannotGrow != "":
		return "MachineSet " + e.Set.Name + " would create no replacement, because " + e.Set.CannotGrow, ""
	case e.Draining() && !e.Forced:
		return alreadyDraining, ""
	default:
		return "", ""
	}
}

func (replace) advance(e *Evaluation, next v1alpha1.Strategy) Result {
	if last := next == ""; !e.Forced && !e.Dead() && !e.Draining() {
		if result := e.Run(withPool(detach(last)), withPool(awaitReplacement(last))); result.Stops() {
			return result
		}
	}
	e.Status.SurgeClaimed = false
	return e.Run(emptyNode(withPool(awaitReplacedNodeSpare)), skipSecondDrain, deleteMachine)
}

func (replace) mayHaveRoom(e *Evaluation) (bool, snapshot.Part) {
	if !e.Status.Reached(v1alpha1.StepRoomAwaited) {
		return false, ""
	}
	var lack shortage
	result := withPool(func(e *Evaluation, pool *budget.Pool) (result Result) {
		lack, result = e.shortageIn(pool)
		return result
	})(e)
	return lack.message == "", result.Needs
}

// awaitReplacedNodeSpare is the gate of Replace. After a shortage it also honours maxUnavailable, since the
// new node may then be one that makes up for a node that Delete took meanwhile.
func awaitReplacedNodeSpare(e *Evaluation, pool *budget.Pool) Result {
	if e.Status.Reached(v1alpha1.StepRoomFound) {
		if result := awaitBudget(e, pool, nil); result.Stops() {
			return result
		}
	}
	return awaitRoom(e, pool)
}

// giveWayIfRefused gives Replace up, in place of a step that is still being refused when its time is over.
func giveWayIfRefused(e *Evaluation, result Result, end time.Time, last bool) Result {
	refusals := []v1alpha1.Reason{v1alpha1.ReasonStepFailed, v1alpha1.ReasonStepStuck, v1alpha1.ReasonRightsMissing}
	blocker := e.Record.Status.Blocker
	if last || e.Now.Before(end) || blocker == nil || !slices.Contains(refusals, blocker.Reason) {
		return result
	}
	return Result{giveUp: fmt.Sprintf("Evacuator could not %s within %s: %s", result.Step.Describe(), e.Policy.ReplaceTimeout, phrase.Quote(blocker.Message))}
}

func detach(last bool) func(*Evaluation, *budget.Pool) Result {
	return func(e *Evaluation, pool *budget.Pool) Result {
		exempt := func(e *Evaluation) Result {
			return e.announce(undo.ExemptFromScaleDown(e.Node, e.owner()), "exempt Node %s from autoscaling")
		}
		if detached := undo.DetachedOf(e.Machine); detached != nil {
			if result := exempt(e); result.Stops() {
				return giveWayIfRefused(e, result, detached.At.Add(e.Policy.ReplaceTimeout), last)
			}
			return Result{}
		}
		if undo.GivenBackBy(e.Machine) != "" {
			return Wait(v1alpha1.ReasonRollingBack, "Machine %s is a replacement that is being given back, so it needs none of its own", e.Machine.Name)
		}
		result := e.Run(awaitWindow,
			func(e *Evaluation) Result { return awaitRollout(e, pool, last) },
			func(e *Evaluation) Result { return e.blameShortage(pool, claimSurge(e, pool)) })
		if result.Stops() {
			e.Status.Retract(v1alpha1.StepDetachTried)
			return result
		}
		if result = exempt(e); !result.Stops() {
			result.Step = step.UpdateMachine{
				Purpose: fmt.Sprintf("detach Machine %s, so that its set starts a replacement", e.Machine.Name),
				Before:  e.Machine,
				After:   undo.Detach(e.Machine, e.Set.SelectsBy, e.owner(), v1alpha1.NewInstant(e.Now), newcomersFor(e, pool)),
			}
		}
		return giveWayIfRefused(e, result, e.Status.Reach(v1alpha1.StepDetachTried, e.Now).Add(e.Policy.ReplaceTimeout), last)
	}
}

// newcomersFor returns the Machines that may replace this one. If its label was put back after
// the set had created the replacement, the set will create no second one, so the first still counts.
func newcomersFor(e *Evaluation, pool *budget.Pool) undo.Newcomers {
	if earlier := undo.LastDetached(e.Machine); earlier != nil && len(countedSiblings(e, pool)) >= e.Set.Replicas {
		return earlier.Newcomers
	}
	return pool.Newcomers()
}

func awaitRollout(e *Evaluation, pool *budget.Pool, last bool) Result {
	if !e.Deployment.RollingOut(pool.Sets) && !e.Set.Outdated(e.Deployment) {
		return Result{}
	}
	end := e.Status.Reach(v1alpha1.StepRolloutAwaited, e.Now).Add(e.Policy.ReplaceTimeout)
	result := Wait(v1alpha1.ReasonRolloutInProgress, "MachineDeployment %s is rolling out, and a replacement from an outdated set would not last", e.Deployment.Name)
	switch {
	case last:
		return result
	case e.Now.Before(end):
		return result.until(end)
	default:
		return Result{giveUp: fmt.Sprintf("MachineDeployment %s was still rolling out after %s", e.Deployment.Name, e.Policy.ReplaceTimeout)}
	}
}

// claimSurge counts a replacement against maxSurge. As with claim, the check runs again once the claim is
// stored.
func claimSurge(e *Evaluation, pool *budget.Pool) Result {
	booting, limit := pool.Booting(), max(pool.Scale(e.Policy.MaxSurge), 1)
	var ahead []budget.Member
	if !e.Record.Status.SurgeClaimed {
		ahead = pool.AheadForSurge(e.Now)
	}
	if len(booting)+len(ahead) < limit {
		e.Status.SurgeClaimed, e.Status.Phase = true, v1alpha1.PhaseReplacing
		return Result{}
	}
	message := fmt.Sprintf("Pool %s may boot %d at a time (maxSurge %s)", pool.Name, limit, e.Policy.MaxSurge.String())
	if len(booting) > 0 {
		message += "; being replaced: " + phrase.Names(budget.Names(booting))
	}
	return Wait(v1alpha1.ReasonSurgeExhausted, "%s%s", message, aheadPhrase(ahead))
}
