package strategy

import (
	"fmt"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/phrase"
)

// awaitSpareNode is the gate of Delete and Restart, which take the node away before another has come.
func awaitSpareNode(e *Evaluation) Result {
	return e.Run(withPool(awaitRoomOnHosts), withPool(awaitTurn), func(e *Evaluation) Result {
		if e.Pods == nil {
			return Result{Needs: snapshot.PartPods}
		}
		return withPool(awaitDrainable)(e)
	})
}

// awaitTurn waits until the pool can spare the node, and those that are ahead of it in line.
func awaitTurn(e *Evaluation, pool *budget.Pool) Result {
	ahead := e.unlessClaimed(pool.Ahead(e.Now, v1alpha1.StrategyDelete, v1alpha1.StrategyRestart))
	if e.Node.Spec.Unschedulable {
		// The tenant's cordon uses up budget, so the uncordoned nodes that are ahead may be waiting for this one.
		ahead = budget.Filter(ahead, func(m budget.Member) bool { return m.Node.Spec.Unschedulable })
	}
	return e.blameShortage(pool, awaitBudget(e, pool, ahead))
}

func awaitBudget(e *Evaluation, pool *budget.Pool, ahead []budget.Member) Result {
	if e.Node.Spec.Unschedulable && node.Ready(e.Node) {
		if e.Pods == nil {
			return Result{Needs: snapshot.PartPods}
		}
		if len(e.Pods.Evictable) == 0 {
			return Result{} // The tenant has drained it already, so nothing more is lost.
		}
	}
	remaining, floor := pool.Remaining(e.Now), e.floor(pool)
	if remaining-len(ahead) >= floor {
		return Result{}
	}
	message := fmt.Sprintf("Pool %s must keep %d of %d nodes serving (maxUnavailable %s) and would have %d",
		pool.Name, floor, pool.Size, e.Policy.MaxUnavailable.String(), remaining-len(ahead))
	var down []string
	for _, m := range budget.Filter(pool.Others, func(m budget.Member) bool { return !pool.Available(m, e.Now) }) {
		if why := pool.WhyUnavailable(m, e.Now); why != "" {
			down = append(down, m.DisplayName()+" (it "+why+")")
		} else {
			down = append(down, m.DisplayName())
		}
	}
	if len(down) > 0 {
		message += "; not serving: " + phrase.Names(down)
	}
	return Wait(v1alpha1.ReasonBudgetExhausted, "%s%s", message, aheadPhrase(ahead)).recheckWhenAvailable(e, pool)
}

// confirmVMs comes after a check that has counted on other nodes. It has their VMIs read, and the next
// decision then makes that check again without the nodes whose VM is gone.
func confirmVMs(e *Evaluation, pool *budget.Pool) Result {
	if e.Cluster.VMIs == nil && len(pool.CountsOn()) > 0 {
		return Result{Needs: snapshot.PartPoolVMIs}
	}
	return Result{}
}

// floor is how many of the pool's nodes must keep serving.
func (e *Evaluation) floor(pool *budget.Pool) int {
	return pool.Size - pool.Scale(e.Policy.MaxUnavailable)
}

// recheckWhenAvailable looks again when the next node has been Ready for minReadySeconds.
func (r Result) recheckWhenAvailable(e *Evaluation, pool *budget.Pool) Result {
	for _, m := range pool.Others {
		if at := pool.AvailableAt(m); at.After(e.Now) && (r.RecheckAt.IsZero() || at.Before(r.RecheckAt)) {
			r.RecheckAt = at
		}
	}
	return r
}

// claim counts the node against its pool's budget. No step is taken until the claim is stored, so the
// budget is checked once more, against the claims that were stored by then.
func claim(e *Evaluation) Result {
	e.Status.Claimed = true
	return Result{}
}

// unlessClaimed ignores the queue once our claim is stored. The order decides who may claim next, and
// takes no claim away.
func (e *Evaluation) unlessClaimed(ahead []budget.Member) []budget.Member {
	if e.Record.Status.Claimed {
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
