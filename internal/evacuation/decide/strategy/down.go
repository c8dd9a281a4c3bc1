package strategy

import (
	"fmt"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Dead reports whether the VM has no pods left to protect, because its Node never joined, is gone, or has
// been NotReady for long. The Node's own timestamp is not enough for that, since a guest's clock can be wrong.
func (e *Evaluation) Dead() bool {
	if e.Node == nil {
		return true
	}
	since, seen := e.Status.TimeOf(v1alpha1.StepNodeDown)
	if seen && e.Preview && !e.Record.Status.Reached(v1alpha1.StepNodeDown) {
		since = e.Record.Spec.StartedAt.Time // A dry run stores no steps.
	}
	return seen && e.Now.Sub(since) >= node.DeadAfter && node.Dead(e.Node, e.Now)
}

// noteNodeDown starts the time after which a node is dead. That time does not run during an outage, or
// the last node to come back from one would be taken for dead.
func noteNodeDown(e *Evaluation) Result {
	switch outage := awaitEndOfOutage(e); {
	case outage.Needs != "":
		return outage
	case outage.Stops():
		e.Status.Retract(v1alpha1.StepNodeDown)
	case e.downUnderPolicy():
		e.Status.Reach(v1alpha1.StepNodeDown, e.Now)
	}
	return Result{}
}

func (e *Evaluation) downUnderPolicy() bool {
	return e.Policy != nil && !e.Forced && e.Node != nil && !node.Ready(e.Node)
}

// awaitEndOfOutage holds a node that is down together with others, unless its pool can spare it. Nodes
// that fall silent together have more likely lost their network than died, and still run their pods.
func awaitEndOfOutage(e *Evaluation) Result {
	if !e.downUnderPolicy() {
		return Result{}
	}
	return withPool(func(e *Evaluation, pool *budget.Pool) Result {
		down := budget.Filter(pool.Everyone, budget.Member.Down)
		if len(down) == 0 {
			return Result{}
		}
		var why string
		replacement, replaced := pool.Replacement(e.Now)
		switch remaining, floor := pool.Remaining(e.Now), e.floor(pool); {
		case len(budget.Filter(pool.Everyone, func(m budget.Member) bool { return node.Ready(m.Node) })) == 0:
			why = "No node of the cluster is Ready"
		case remaining >= floor, replaced && pool.Available(replacement, e.Now):
			return Result{}
		default:
			why = fmt.Sprintf("Pool %s must keep %d of %d nodes serving and has %d", pool.Name, floor, pool.Size, remaining)
		}
		return Wait(v1alpha1.ReasonSeveralNodesDown,
			"Node %s is down together with %s, so their pods may still run behind a broken network. %s; repair the network, or remove the nodes that are really dead",
			e.Node.Name, phrase.Names(budget.Names(down)), why)
	})(e)
}
