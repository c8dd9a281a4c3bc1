package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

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
	// containerDiskRoot gives the VMs a root disk that a restart wipes.
	containerDiskRoot bool
	// pool changes the pool in other ways, before it is made.
	pool func(*fixture.PoolBuilder)
	// ownAccount gives the manager a service account of its own, whose rights the script can revoke.
	ownAccount bool
	// workload adds an application to the pool, before anything is marked.
	workload func(*scenarioRun, []fixture.Member)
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
		name: "force", policy: `{strategies: [Delete], notice: 1h, deadline: 4s, onDeadline: Force}`, leaving: 1, blocked: true,
		want: watcher.Result{Outcomes: []string{"Forced"}, Serving: 1, MachinesLost: 1, MachinesMade: 1},
	},
	{
		name: "force-after-pause", policy: `strategies: [Delete]`, leaving: 1, blocked: true, script: pausePastTheDeadline,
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
	{
		name: "replicas", policy: `{strategies: [Replace], maxSurge: 2}`, leaving: 2, workload: replicated(4),
		want: watcher.Result{Outcomes: []string{"Replaced", "Replaced"}, Serving: 2, MachinesLost: 2, MachinesMade: 2, Workloads: []string{"Moved"}, PodsLost: 4},
	},
	{
		name: "tainted-replacement", policy: `strategies: [Replace]`, leaving: 1, workload: replicated(2), script: taintTheReplacement,
		want: watcher.Result{Outcomes: []string{"Replaced"}, Serving: 1, MachinesLost: 1, MachinesMade: 1, Workloads: []string{"Moved"}, PodsLost: 2},
	},
	{
		name: "surge", policy: surgePolicy, leaving: 1, workload: singleReplica,
		want: watcher.Result{Outcomes: []string{"Replaced"}, Serving: 1, MachinesLost: 1, MachinesMade: 1, Workloads: []string{"Moved"}, PodsLost: 1},
	},
	{
		name: "cancel-surge", policy: surgePolicy, leaving: 1, workload: singleReplicaWithoutSuccessor, script: cancelAt("PodSurging"),
		want: watcher.Result{Outcomes: []string{"Cancelled"}, Serving: 1, MachinesMade: 1},
	},
	{
		name: "volume-waits", policy: `strategies: [Replace, Delete]`, leaving: 1, workload: database, script: cancelAt("LocalVolumes"),
		want: watcher.Result{Outcomes: []string{"Cancelled"}, Serving: 1},
	},
	{
		name: "volume-kept", policy: `strategies: [Replace, Restart]`, leaving: 1, workload: database,
		want: watcher.Result{Outcomes: []string{"Restarted"}, Serving: 1, Reboots: 1, Workloads: []string{"Moved"}, PodsLost: 1, WorkloadsDown: 1},
	},
	{
		name: "root-disk-waits", policy: `strategies: [Restart]`, leaving: 1, withoutMachines: true, containerDiskRoot: true, script: cancelAt("LocalVolumes"),
		want: watcher.Result{Outcomes: []string{"Cancelled"}, Serving: 1},
	},
}

// plainScenarios returns the scenarios that have no workload, and finish by themselves once their
// VMIs are marked. Other tests give them a script.
func plainScenarios() []scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.script != nil || s.blocked || s.workload != nil })
}

// pausePastTheDeadline requests the evacuation with a deadline that passes during a pause.
func pausePastTheDeadline(p *scenarioRun) {
	p.setPause("a test")
	_, infra := p.watcher.Now()
	vmi, now := infra.VMIs[p.leaving[0]], time.Now().UTC().Truncate(time.Second)
	deadline := now.Add(5 * time.Second)
	request := fmt.Sprintf(`{"vmiUID":%q,"host":%q,"at":%q,"deadline":%q}`, vmi.UID, vmi.Status.NodeName, now.Format(time.RFC3339), deadline.Format(time.RFC3339))
	p.must("requesting the evacuation", func() error {
		return fixture.Annotate(p.ctx, site.Infra, vmiNamed(vmi.Name), watcher.RequestAnnotation, request)
	})
	p.markPaused()
	p.await("the deadline to pass", func(watcher.User, watcher.Infra) bool { return time.Now().After(deadline) })
	p.setPause("")
}

// cancelAt returns a script that clears the mark once the evacuation waits for that reason.
func cancelAt(reason string) func(*scenarioRun) {
	return func(p *scenarioRun) {
		p.mark(p.leaving...)
		p.awaitBlockers(func(shown string) bool { return shown == reason })
		p.unmark(p.leaving...)
	}
}

// After clearing the mark, the next two scripts remove whatever held the evacuation. Then only the missing
// mark keeps the manager from deleting the Machine.

func cancelWhileReplacing(p *scenarioRun) {
	p.holdNewGuests()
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

func isPDBReason(reason string) bool { return strings.HasPrefix(reason, "PDB") }

func cancelWhileDraining(p *scenarioRun) {
	p.mark(p.leaving...)
	p.awaitBlockers(isPDBReason)
	p.unmark(p.leaving...)
	p.must("deleting the PodDisruptionBudget", func() error { return client.IgnoreNotFound(site.User.Delete(p.ctx, p.disruptionBudget())) })
}
