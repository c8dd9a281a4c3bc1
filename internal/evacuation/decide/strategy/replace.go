package strategy

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	alreadyDetached = "the Machine is detached for a replacement, so only Delete may follow"
	alreadyDraining = "the drain has begun"
)

// replace is the Replace strategy. It detaches the Machine, so that its set
// creates another, and never writes replicas: GitOps or the autoscaler owns them.
type replace struct{}

func (replace) obstacle(t *Turn) (string, snapshot.Part) {
	switch {
	case t.Machine == nil:
		return noMachine, ""
	case t.detached():
		return "", ""
	case t.Deployment == nil:
		return "the Machine belongs to no MachineDeployment", ""
	case t.Set.Spec.Selector.MatchLabels[machinecontroller.TemplateHashLabel] == "" || !machinecontroller.Counted(t.Set, t.Machine):
		return "the Machine's set does not select it by " + machinecontroller.TemplateHashLabel, ""
	case t.draining() && !t.Forced:
		return alreadyDraining, ""
	default:
		return "", ""
	}
}

func (replace) advance(t *Turn, last bool) Result {
	if !t.Forced && !t.dead() && !t.draining() {
		if result := t.Run(withPool(detach(last)), withPool(awaitReplacement(last))); result.Stops() {
			return result
		}
	}
	t.Status.SurgeClaimed = false
	// The replacement is the gate, and it was checked above, ahead of the window and the holds.
	released := func(*Turn) Result { return Result{} }
	return t.Run(emptyNode(released), skipSecondDrain, deleteMachine)
}

func detach(last bool) func(*Turn, *budget.Pool) Result {
	return func(t *Turn, pool *budget.Pool) Result {
		exempt := func(t *Turn) Result {
			return t.prepare(undo.ExemptFromScaleDown, "exempt Node %s from autoscaling")
		}
		if t.detached() {
			return exempt(t)
		}
		if undo.GivenBackBy(t.Machine) != "" {
			return Wait(v1alpha1.ReasonRollingBack, "Machine %s is a replacement that is being given back, so it needs none of its own", t.Machine.Name)
		}
		result := t.Run(awaitWindow,
			func(t *Turn) Result { return awaitRollout(t, pool, last) },
			func(t *Turn) Result { return claimSurge(t, pool) },
			exempt)
		if result.Stops() {
			return result
		}
		return Result{Step: step.PatchMachine{
			Purpose: fmt.Sprintf("detach Machine %s, so that its set starts a replacement", t.Machine.Name),
			Before:  t.Machine,
			After:   undo.Detach(t.Machine, t.owner(), v1alpha1.NewInstant(t.Now), pool.Newcomers()),
		}}
	}
}

func awaitRollout(t *Turn, pool *budget.Pool, last bool) Result {
	if !machinecontroller.RollingOut(t.Deployment, pool.Sets) && !machinecontroller.Outdated(t.Set, t.Deployment) {
		return Result{}
	}
	end := t.Status.Reach(v1alpha1.StepRolloutAwaited, t.Now).Add(t.Policy.ReplaceTimeout)
	result := Wait(v1alpha1.ReasonRolloutInProgress, "MachineDeployment %s is rolling out, and a replacement from an outdated set would not boot", t.Deployment.Name)
	switch {
	case last:
		return result
	case t.Now.Before(end):
		return result.until(end)
	default:
		return Result{giveUp: fmt.Sprintf("MachineDeployment %s was still rolling out after %s", t.Deployment.Name, t.Policy.ReplaceTimeout)}
	}
}

// claimSurge works like claim: the check runs again once the claim is stored.
func claimSurge(t *Turn, pool *budget.Pool) Result {
	booting, limit := pool.Booting(), max(pool.Scale(t.Policy.MaxSurge), 1)
	var ahead []budget.Member
	if !t.Record.Status.SurgeClaimed {
		ahead = pool.AheadForSurge(t.Now)
	}
	if len(booting)+len(ahead) < limit {
		t.Status.SurgeClaimed, t.Status.Phase = true, v1alpha1.PhaseReplacing
		return Result{}
	}
	message := fmt.Sprintf("Pool %s may boot %d at a time (maxSurge %s)", pool.Name, limit, t.Policy.MaxSurge.String())
	if len(booting) > 0 {
		message += "; being replaced: " + phrase.Names(budget.Names(booting))
	}
	return Wait(v1alpha1.ReasonSurgeExhausted, "%s%s", message, aheadPhrase(ahead))
}

func awaitReplacement(last bool) func(*Turn, *budget.Pool) Result {
	return func(t *Turn, pool *budget.Pool) Result {
		detached := undo.DetachedOf(t.Machine)
		detachedAt := t.Status.Reach(v1alpha1.StepDetached, detached.At.Time)
		t.Status.Phase = v1alpha1.PhaseReplacing

		replacement, found := pool.Replacement(t.Now)
		if found && undo.ReplacesOf(replacement.Node).VMI == "" {
			return patchNode(replacement.Node, undo.Pair(replacement.Node, t.owner()), "take Node %s as the replacement")
		}
		if found && replacement.Serves() {
			t.Status.ReplacementNode = replacement.Node.Name
			t.Status.Reach(v1alpha1.StepReplaced, t.Now)
			return Result{}
		}
		// After a scale-down no replacement may come, and none is needed.
		if ahead := t.unlessClaimed(pool.Ahead(t.Now, v1alpha1.StrategyReplace)); t.Deployment != nil && pool.Remaining(t.Now)-len(ahead) >= pool.Size {
			t.Status.Reach(v1alpha1.StepReplaced, t.Now)
			return Result{}
		}

		t.Status.Retract(v1alpha1.StepReplaced)
		t.Status.SurgeClaimed = true
		progress, end := describeProgress(pool.Unpaired(detached.Newcomers)), detachedAt.Add(t.Policy.ReplaceTimeout)
		switch {
		case t.Now.Before(end):
			return Wait(v1alpha1.ReasonReplacementPending, "Waiting for a replacement to serve: %s", progress).until(end)
		case last:
			return Wait(v1alpha1.ReasonReplacementTimedOut, "No replacement served within %s and no other strategy can follow; still waiting: %s", t.Policy.ReplaceTimeout, progress)
		default:
			return Result{giveUp: fmt.Sprintf("no replacement served within %s: %s", t.Policy.ReplaceTimeout, progress)}
		}
	}
}

func describeProgress(newcomers []budget.Member) string {
	if len(newcomers) == 0 {
		return "the MachineSet has created none yet; a quota or webhook may be refusing it"
	}
	var names []string
	for _, newcomer := range newcomers {
		if m := newcomer.Machine; machinecontroller.Errored(m) {
			return fmt.Sprintf("Machine %s has the error %s", m.Name, phrase.Quote(ptr.Deref(m.Status.ErrorMessage, string(ptr.Deref(m.Status.ErrorReason, "")))))
		}
		if node.Ready(newcomer.Node) && newcomer.AwaitsLabels() {
			return "machine-controller has not labelled Node " + newcomer.Node.Name
		}
		names = append(names, newcomer.Name)
	}
	return "booting: " + phrase.Names(names)
}
