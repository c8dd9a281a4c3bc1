package faults

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// These scripts keep the manager from seeing which policy governs a node.

// losingThePolicy returns a scenario in which the policy and the Evacuations vanish, while one node is
// being drained and two wait for it.
func losingThePolicy(name string, lose func(*scenarioRun)) scenario {
	return scenario{
		name: name, policy: `{strategies: [Delete], maxUnavailable: 1}`, leaving: 3, staying: 1, blocked: true, want: deleted(3, 4),
		script: func(p *scenarioRun) {
			p.ask(p.leaving...)
			p.awaitBlockers(func(reason string) bool { return reason == "BudgetExhausted" || isPDBReason(reason) })
			lose(p)
			p.check(p.watcher.CatchUp(p.ctx))
			p.expectBlocker("PolicyRemoved", p.leaving...)
			p.expectNoStep("the policy was missing")

			p.addPolicy()
			p.unblock()
		},
	}
}

func reapplyCRDs(p *scenarioRun) {
	admin := harness.Kubeconfig(p.site.UserKubeconfig)
	_, err := admin.Kubectl(p.ctx, "delete", "crd", "evacuationpolicies."+watcher.Group, "evacuations."+watcher.Group)
	p.check(err)
	p.check(admin.Install(p.ctx))
}

// deletePolicyAndRecords does to one run what deleting the CRDs does to all.
func deletePolicyAndRecords(p *scenarioRun) {
	p.check(p.site.User.Delete(p.ctx, p.policy()))
	p.check(p.site.User.DeleteAllOf(p.ctx, evacuationNamed(""), client.MatchingLabels{runLabel: p.name}))
}

// markBeforeTheLabels marks a node that does not have the label yet by which its policy selects it.
func markBeforeTheLabels(p *scenarioRun) {
	p.must("letting new nodes get their labels", func() error { return p.pool.SetKnob(p.ctx, knob.HoldNodeLabels, "false") })
	p.ask(p.leaving...)
}
