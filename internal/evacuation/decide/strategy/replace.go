package strategy

import (
	"fmt"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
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
	case e.Machine == nil:
		return noMachine, ""
	case e.detached():
		return "", ""
	case e.Deployment == nil:
		return "the Machine belongs to no MachineDeployment", ""
	case e.Set.TemplateHash == "" || !e.Set.Counts(e.Machine):
		return "the Machine's set does not select it by " + e.MachineAPI.TemplateHashLabel, ""
	case e.Draining() && !e.Forced:
		return alreadyDraining, ""
	default:
		return "", ""
	}
}

func (replace) advance(e *Evaluation, last bool) Result {
	if !e.Forced && !e.Dead() && !e.Draining() {
		if result := e.Run(withPool(detach(last)), withPool(awaitReplacement(last))); result.Stops() {
			return result
		}
	}
	e.Status.SurgeClaimed = false
	return e.Run(emptyNode(withPool(awaitRoom)), skipSecondDrain, deleteMachine)
}

func detach(last bool) func(*Evaluation, *budget.Pool) Result {
	return func(e *Evaluation, pool *budget.Pool) Result {
		exempt := func(e *Evaluation) Result {
			return e.prepare(undo.ExemptFromScaleDown(e.Node, e.owner()), "exempt Node %s from autoscaling")
		}
		if e.detached() {
			return exempt(e)
		}
		if undo.GivenBackBy(e.Machine) != "" {
			return Wait(v1alpha1.ReasonRollingBack, "Machine %s is a replacement that is being given back, so it needs none of its own", e.Machine.Name)
		}
		result := e.Run(awaitWindow,
			func(e *Evaluation) Result { return awaitRollout(e, pool, last) },
			func(e *Evaluation) Result { return claimSurge(e, pool) },
			exempt)
		if result.Stops() {
			return result
		}
		return Result{Step: step.UpdateMachine{
			Purpose: fmt.Sprintf("detach Machine %s, so that its set starts a replacement", e.Machine.Name),
			Before:  e.Machine,
			After:   undo.Detach(e.Machine, e.owner(), v1alpha1.NewInstant(e.Now), pool.Newcomers()),
		}}
	}
}

func awaitRollout(e *Evaluation, pool *budget.Pool, last bool) Result {
	if !e.Deployment.RollingOut(pool.Sets) && !e.Set.Outdated(e.Deployment) {
		return Result{}
	}
	end := e.Status.Reach(v1alpha1.StepRolloutAwaited, e.Now).Add(e.Policy.ReplaceTimeout)
	result := Wait(v1alpha1.ReasonRolloutInProgress, "MachineDeployment %s is rolling out, and a replacement from an outdated set would not boot", e.Deployment.Name)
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

func awaitReplacement(last bool) func(*Evaluation, *budget.Pool) Result {
	return func(e *Evaluation, pool *budget.Pool) Result {
		detached := undo.DetachedOf(e.Machine)
		detachedAt := e.Status.Reach(v1alpha1.StepDetached, detached.At.Time)
		e.Status.Phase = v1alpha1.PhaseReplacing

		replacement, found := pool.Replacement(e.Now)
		if found && undo.PairedWith(replacement.Node) == "" {
			return patchNode(replacement.Node, undo.Pair(replacement.Node, e.owner()), "take Node %s as the replacement")
		}
		if found && pool.Available(replacement, e.Now) {
			e.Status.ReplacementNode = replacement.Node.Name
			e.Status.Reach(v1alpha1.StepReplaced, e.Now)
			return Result{}
		}
		// After a scale-down no replacement may come, and none is needed.
		if ahead := e.unlessClaimed(pool.Ahead(e.Now, v1alpha1.StrategyReplace)); e.Deployment != nil && pool.Remaining(e.Now)-len(ahead) >= pool.Size {
			e.Status.Reach(v1alpha1.StepReplaced, e.Now)
			return Result{}
		}

		e.Status.Retract(v1alpha1.StepReplaced)
		e.Status.SurgeClaimed = true
		newcomers := pool.Unpaired(detached.Newcomers)
		for _, m := range newcomers {
			// The autoscaler would otherwise take a node that sits idle until it serves.
			if m.Node != nil && undo.ReplacesOf(m.Node).VMI == "" && !e.Preview {
				return patchNode(m.Node, undo.ProtectCandidate(m.Node, e.owner()), "exempt the new Node %s from autoscaling")
			}
		}
		progress, end := describeProgress(e, pool, newcomers), detachedAt.Add(e.Policy.ReplaceTimeout)
		switch {
		case e.Now.Before(end):
			return Wait(v1alpha1.ReasonReplacementPending, "Waiting for a replacement to serve: %s", progress).until(end).recheckWhenAvailable(e, pool)
		case last:
			return Wait(v1alpha1.ReasonReplacementTimedOut, "No replacement served within %s and no other strategy can follow; still waiting: %s", e.Policy.ReplaceTimeout, progress)
		default:
			return Result{giveUp: fmt.Sprintf("no replacement served within %s: %s", e.Policy.ReplaceTimeout, progress)}
		}
	}
}

func describeProgress(e *Evaluation, pool *budget.Pool, newcomers []budget.Member) string {
	if len(newcomers) == 0 {
		return "the MachineSet has created none yet; a quota or webhook may be refusing it"
	}
	var names []string
	for _, newcomer := range newcomers {
		if m := newcomer.Machine; m.Failed {
			return fmt.Sprintf("Machine %s has the error %s", m.Name, phrase.Quote(m.Failure))
		}
		if node.Ready(newcomer.Node) && newcomer.AwaitsLabels() {
			return e.MachineAPI.Controller + " has not labelled Node " + newcomer.Node.Name
		}
		if why := pool.WhyUnavailable(newcomer, e.Now); why != "" {
			return "Node " + newcomer.Node.Name + " " + why
		}
		names = append(names, newcomer.Name)
	}
	return "booting: " + phrase.Names(names)
}
