package strategy

import (
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/phrase"
)

// guardControlPlane keeps etcd's quorum: it runs before every disruptive step, and no policy or deadline
// overrides it.
func guardControlPlane(e *Evaluation) Result {
	if !e.Status.ControlPlane {
		return Result{}
	}
	return withPool(func(e *Evaluation, pool *budget.Pool) Result {
		if down := pool.ControlPlaneDown(); len(down) > 0 {
			return Wait(v1alpha1.ReasonControlPlaneGuard,
				"A control-plane node goes only while every other one serves; not serving: %s", phrase.Names(budget.Names(down)))
		}
		// While this node does not serve, those ahead are waiting for it.
		if ahead := e.unlessClaimed(pool.ControlPlaneAhead(e.Now)); len(ahead) > 0 && pool.Self.Serves() {
			return Wait(v1alpha1.ReasonControlPlaneGuard, "Control-plane nodes go one at a time%s", aheadPhrase(ahead))
		}
		return confirmVMs(e, pool)
	})(e)
}

// migrateControlPlaneInTurn lets one control-plane node migrate at a time, so that a network which cuts
// migrated VMs off cannot cost the quorum. Unlike guardControlPlane, it does not wait for a node that is merely down.
func migrateControlPlaneInTurn(e *Evaluation, pool *budget.Pool) Result {
	if !e.Status.ControlPlane || slices.ContainsFunc(e.Migrations.Items, func(m snapshot.Migration) bool { return m.Ours && !m.Ended() }) {
		return Result{}
	}
	down := pool.ControlPlaneDown()
	ahead := budget.Filter(down, budget.Member.Claimed)
	if len(down) == 0 && pool.Self.Serves() {
		ahead = e.unlessClaimed(pool.ControlPlaneAhead(e.Now))
	}
	if len(ahead) == 0 {
		return Result{}
	}
	return Wait(v1alpha1.ReasonControlPlaneGuard, "Control-plane nodes go one at a time%s", aheadPhrase(ahead))
}
