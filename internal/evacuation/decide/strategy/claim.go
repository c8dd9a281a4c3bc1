package strategy

import (
	"fmt"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/phrase"
)

// awaitBudget is the gate of Delete and Restart. A node that only flaps waits
// like a serving one, since it is likely to be back before its drain could end.
func awaitBudget(t *Turn, pool *budget.Pool) Result {
	if t.Node.Spec.Unschedulable && node.Ready(t.Node) {
		return Result{}
	}
	remaining, floor := pool.Remaining(t.Now), pool.Size-pool.Scale(t.Policy.MaxUnavailable)
	ahead := t.unlessClaimed(pool.Ahead(t.Now, v1alpha1.StrategyDelete, v1alpha1.StrategyRestart))
	if remaining-len(ahead) >= floor {
		return Result{}
	}
	message := fmt.Sprintf("Pool %s must keep %d of %d nodes serving (maxUnavailable %s) and would have %d",
		pool.Name, floor, pool.Size, t.Policy.MaxUnavailable.String(), remaining-len(ahead))
	if down := budget.Filter(pool.Others, func(m budget.Member) bool { return !m.Serves() }); len(down) > 0 {
		message += "; not serving: " + phrase.Names(budget.Names(down))
	}
	return Wait(v1alpha1.ReasonBudgetExhausted, "%s%s", message, aheadPhrase(ahead))
}

// guardControlPlane stands before every disruptive step, whatever the policy or deadline.
func guardControlPlane(t *Turn) Result {
	if !t.Status.ControlPlane {
		return Result{}
	}
	return withPool(func(t *Turn, pool *budget.Pool) Result {
		if down := pool.ControlPlaneDown(); len(down) > 0 {
			return Wait(v1alpha1.ReasonControlPlaneGuard,
				"A control-plane node goes only while every other one serves; not serving: %s", phrase.Names(budget.Names(down)))
		}
		// While this node does not serve, those ahead are waiting for it.
		if ahead := t.unlessClaimed(pool.ControlPlaneAhead(t.Now)); len(ahead) > 0 && pool.Self.Serves() {
			return Wait(v1alpha1.ReasonControlPlaneGuard, "Control-plane nodes go one at a time%s", aheadPhrase(ahead))
		}
		return Result{}
	})(t)
}

// claim only notes the claim. No step is taken on a status that is not stored,
// so the gates run once more, on claims read after this one was written.
func claim(t *Turn) Result {
	t.Status.Claimed = true
	return Result{}
}

// unlessClaimed drops the queue once the claim is stored: order settles who may claim, not who may keep a claim.
func (t *Turn) unlessClaimed(ahead []budget.Member) []budget.Member {
	if t.Record.Status.Claimed {
		return nil
	}
	return ahead
}

func aheadPhrase(ahead []budget.Member) string {
	if len(ahead) == 0 {
		return ""
	}
	return "; ahead in line: " + phrase.Names(budget.Names(ahead))
}
