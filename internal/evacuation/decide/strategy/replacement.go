package strategy

import (
	"cmp"
	"fmt"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/phrase"
)

// awaitReplacement waits until a new node serves in place of the detached one.
func awaitReplacement(last bool) func(*Evaluation, *budget.Pool) Result {
	return func(e *Evaluation, pool *budget.Pool) Result {
		detached := undo.DetachedOf(e.Machine)
		e.Status.Reach(v1alpha1.StepDetached, detached.At.Time)
		e.Status.Phase = v1alpha1.PhaseReplacing

		replacement, found := pool.Replacement(e.Now)
		if found && undo.PairedWith(replacement.Node) == "" {
			pair := patchNode(replacement.Node, undo.Pair(replacement.Node, e.owner()), "take Node %s as the replacement")
			return giveWayIfRefused(e, pair, noteShortage(e, shortage{}), last)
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
		return awaitBoot(e, pool, pool.Unpaired(detached.Newcomers), last)
	}
}

func awaitBoot(e *Evaluation, pool *budget.Pool, newcomers []budget.Member, last bool) Result {
	lack, result := e.shortageIn(pool)
	if result.Stops() {
		return result
	}
	end := noteShortage(e, lack)
	for _, m := range newcomers {
		// The autoscaler would otherwise take a node that sits idle until it serves.
		if m.Node != nil && undo.ReplacesOf(m.Node).VMI == "" && !e.Preview {
			return giveWayIfRefused(e, patchNode(m.Node, undo.ProtectCandidate(m.Node, e.owner()), "exempt the new Node %s from autoscaling"), end, last)
		}
	}
	progress := cmp.Or(lack.message, describeProgress(e, pool, newcomers))
	switch {
	case lack.ofHosts, lack.message != "" && last:
		return Wait(v1alpha1.ReasonNoRoom, "The node stays until its replacement can start: %s", progress)
	case lack.message != "" && e.Now.Before(end):
		return Wait(v1alpha1.ReasonNoRoom, "The replacement cannot start: %s", progress).until(end)
	case e.Now.Before(end):
		return Wait(v1alpha1.ReasonReplacementPending, "Waiting for a replacement to serve: %s", progress).until(end).recheckWhenAvailable(e, pool)
	case last:
		return Wait(v1alpha1.ReasonReplacementTimedOut, "No replacement served within %s and no other strategy can follow; still waiting: %s", e.Policy.ReplaceTimeout, progress)
	default:
		return Result{giveUp: fmt.Sprintf("no replacement served within %s: %s", e.Policy.ReplaceTimeout, progress)}
	}
}

// noteShortage returns when the wait for a replacement times out. One that had no room gets all its time once it has.
func noteShortage(e *Evaluation, lack shortage) time.Time {
	if lack.message != "" {
		e.Status.Reach(v1alpha1.StepRoomAwaited, e.Now)
	} else if e.Status.Reached(v1alpha1.StepRoomAwaited) {
		e.Status.Retract(v1alpha1.StepRoomAwaited, v1alpha1.StepRoomFound)
		e.Status.Reach(v1alpha1.StepRoomFound, e.Now)
	}
	detachedAt, _ := e.Status.TimeOf(v1alpha1.StepDetached)
	foundAt, _ := e.Status.TimeOf(v1alpha1.StepRoomFound)
	return later(detachedAt, foundAt).Add(e.Policy.ReplaceTimeout)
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
