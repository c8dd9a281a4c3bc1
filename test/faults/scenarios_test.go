package faults

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// scenario is a pool, what is done to it, and the expected result. Each entry of scenarios is run
// under every fault.
type scenario struct {
	name string
	// policy is the YAML of a spec, or empty for none. Its deadline defaults to an hour.
	policy string
	// leaving is the number of nodes to mark, each of which gets a pod. staying is the number of other
	// nodes.
	leaving, staying int
	// blocked gives the pods a PodDisruptionBudget that allows no eviction.
	blocked                                   bool
	migratable, withoutMachines, controlPlane bool
	// script replaces marking the leaving nodes.
	script func(*scenarioRun)

	want watcher.Result
	// normalize removes from a result what depends on chance, before it is compared with want.
	normalize func(*watcher.Result)
}

var scenarios = []scenario{
	{
		name: "no-policy", leaving: 1, staying: 1,
		want: watcher.Result{Outcomes: []string{"Deleted"}, Serving: 2, MachinesLost: 1, MachinesMade: 1},
	},
	{
		name: "migrate", policy: `{}`, leaving: 1, migratable: true,
		want: watcher.Result{Outcomes: []string{"Migrated"}, Serving: 1, Migrations: 1},
	},
	{
		name: "replace", policy: `strategies: [Replace]`, leaving: 2,
		want: watcher.Result{Outcomes: []string{"Replaced", "Replaced"}, Serving: 2, MachinesLost: 2, MachinesMade: 2},
	},
	{
		name: "delete", policy: `{strategies: [Delete], maxUnavailable: 1}`, leaving: 2, staying: 1,
		want: watcher.Result{Outcomes: []string{"Deleted", "Deleted"}, Serving: 3, MachinesLost: 2, MachinesMade: 2},
	},
	{
		name: "restart", policy: `{strategies: [Restart], maxUnavailable: 1}`, leaving: 2, withoutMachines: true,
		want: watcher.Result{Outcomes: []string{"Restarted", "Restarted"}, Serving: 2, Reboots: 2},
	},
	{
		name: "control-plane", policy: `{strategies: [Restart], maxUnavailable: 100%}`, leaving: 2, withoutMachines: true, controlPlane: true,
		want: watcher.Result{Outcomes: []string{"Restarted", "Restarted"}, Serving: 2, Reboots: 2},
	},
	{
		name: "force", policy: `{strategies: [Delete], deadline: 3s, onDeadline: Force}`, leaving: 1, blocked: true,
		want: watcher.Result{Outcomes: []string{"Forced"}, Serving: 1, MachinesLost: 1, MachinesMade: 1},
	},
	{
		name: "hooks", policy: hookedPolicy, leaving: 1, script: runHooks,
		want: watcher.Result{Outcomes: []string{"Deleted"}, Serving: 1, MachinesLost: 1, MachinesMade: 1},
	},
	{
		name: "cancel-replace", policy: `strategies: [Replace]`, leaving: 1, script: cancelWhileReplacing,
		want: watcher.Result{Outcomes: []string{"Cancelled"}, Serving: 1, MachinesMade: 1},
	},
	{
		name: "cancel-drain", policy: `strategies: [Delete]`, leaving: 1, blocked: true, script: cancelWhileDraining,
		want: watcher.Result{Outcomes: []string{"Cancelled"}, Serving: 1},
	},
}

// plainScenarios returns the scenarios that finish by themselves once their VMIs are marked. Other
// tests give them a script.
func plainScenarios() []scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.script != nil || s.blocked })
}

// After clearing the mark, both scripts remove whatever held the evacuation. Then only the missing
// mark keeps the manager from deleting the Machine.

func cancelWhileReplacing(p *scenarioRun) {
	p.must("holding boots", func() error { return p.pool.SetKnob(p.ctx, knob.NeverBoots, "true") })
	p.mark(p.leaving...)
	var replacement string
	p.await("the replacement's VMI", func(_ watcher.User, infra watcher.Infra) bool {
		for name, vmi := range infra.VMIs {
			if watcher.PoolOf(vmi) == p.pool.Name && name != p.leaving[0] {
				replacement = name
			}
		}
		return replacement != ""
	})
	p.unmark(p.leaving...)
	p.must("letting the replacement boot", func() error {
		return client.IgnoreNotFound(fixture.Annotate(p.ctx, site.Infra, vmiNamed(replacement), knob.NeverBoots, ""))
	})
}

func cancelWhileDraining(p *scenarioRun) {
	p.mark(p.leaving...)
	p.awaitBlockers(func(reason string) bool { return strings.HasPrefix(reason, "PDB") })
	p.unmark(p.leaving...)
	p.must("deleting the PodDisruptionBudget", func() error { return client.IgnoreNotFound(site.User.Delete(p.ctx, p.disruptionBudget())) })
}
