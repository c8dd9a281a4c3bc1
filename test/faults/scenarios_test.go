package faults

import (
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// scenario is a pool, what is done to it, and the expected result. Each entry of scenarios is run
// under every fault.
type scenario struct {
	name string
	// only names the Machine API that it applies to, if not to both.
	only string
	// policy is the YAML of a spec, or empty for none. Its deadline defaults to an hour.
	policy string
	// leaving is the number of nodes to ask for, each of which gets a pod. staying is the number of other
	// nodes.
	leaving, staying int
	// blocked gives the pods a PodDisruptionBudget that allows no eviction.
	blocked                                   bool
	migratable, withoutMachines, controlPlane bool
	// inPlace makes the pool a MachineSet without a deployment.
	inPlace bool
	// containerDiskRoot gives the VMs a root disk that a restart wipes.
	containerDiskRoot bool
	// pool changes the pool in other ways, before it is made.
	pool func(*fixture.PoolBuilder)
	// ownAccount gives the manager a service account of its own, whose rights the script can revoke.
	ownAccount bool
	// workload adds an application to the pool, before anything is asked for.
	workload func(*scenarioRun, []fixture.Member)
	// script replaces asking for the leaving nodes.
	script func(*scenarioRun)

	want watcher.Result
	// normalize removes from a result what depends on chance, before it is compared with want.
	normalize func(*watcher.Result)
}

func (s scenario) restarts() bool { return s.want.Reboots > 0 }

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
	underEachPause("pauses", "", ownPoolPauses),

	underEachPause("cluster-api-pauses", clusterAPI, clusterAPIPoolPauses),
	{name: "in-place", only: clusterAPI, policy: `strategies: [Replace]`, leaving: 1, inPlace: true, want: replaced(1, 1)},
	{
		name: "control-plane-kept", only: clusterAPI, policy: `strategies: [Replace, Delete, Restart]`, leaving: 1, staying: 1, controlPlane: true,
		want: watcher.Result{Outcomes: []string{"Restarted"}, Serving: 2, Reboots: 1},
	},
	{
		name: "health-check", only: clusterAPI, policy: `strategies: [Restart]`, leaving: 1, pool: withKnob(knob.BootDelay, "4s"), script: restartUnderAHealthCheck,
		want: watcher.Result{Outcomes: []string{"Restarted"}, Serving: 1, Reboots: 1},
	},
	{
		name: "mark-in-mid-drain", only: clusterAPI, policy: `strategies: [Delete]`, leaving: 1, blocked: true, script: markWhileDraining,
		want: watcher.Result{Outcomes: []string{"RemovedExternally"}, Serving: 1, Reboots: 1},
	},
}

// plainScenarios returns the scenarios that apply to both Machine APIs, have no workload, and finish by
// themselves once their VMIs are asked for. Other tests give them a script.
func plainScenarios() []scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.only != "" || s.script != nil || s.blocked || s.workload != nil })
}

// pausePastTheDeadline requests the evacuation with a deadline that passes during a pause.
func pausePastTheDeadline(p *scenarioRun) {
	p.setPause(true)
	deadline := time.Now().Truncate(time.Second).Add(5 * time.Second)
	p.must("requesting the evacuation", func() error { return p.request(p.leaving[0], &metav1.Time{Time: deadline}) })
	p.askPaused()
	p.await("the deadline to pass", func(watcher.User, watcher.Infra) bool { return time.Now().After(deadline) })
	p.setPause(false)
}

// cancelAt returns a script that withdraws once the evacuation waits for that reason.
func cancelAt(reason string) func(*scenarioRun) {
	return func(p *scenarioRun) {
		p.ask(p.leaving...)
		p.awaitBlockers(func(shown string) bool { return shown == reason })
		p.withdraw(p.leaving...)
	}
}

// After withdrawing, the next two scripts remove whatever held the evacuation. Then only the missing mark
// or request keeps the manager from deleting the Machine.

func cancelWhileReplacing(p *scenarioRun) {
	p.holdNewGuests()
	p.ask(p.leaving...)
	var replacement string
	p.await("the replacement's VMI", func(_ watcher.User, infra watcher.Infra) bool {
		for name, vmi := range infra.VMIs {
			if watcher.PoolOf(vmi) == p.pool.Name && name != p.leaving[0] {
				replacement = name
			}
		}
		return replacement != ""
	})
	p.withdraw(p.leaving...)
	p.must("letting the replacement boot", func() error {
		return client.IgnoreNotFound(fixture.Annotate(p.ctx, p.site.Infra, p.vmiNamed(replacement), knob.NeverBoots, ""))
	})
}

func isPDBReason(reason string) bool { return strings.HasPrefix(reason, "PDB") }

func cancelWhileDraining(p *scenarioRun) {
	p.ask(p.leaving...)
	p.awaitBlockers(isPDBReason)
	p.withdraw(p.leaving...)
	p.unblock()
}

func (p *scenarioRun) unblock() {
	p.must("deleting the PodDisruptionBudget", func() error { return client.IgnoreNotFound(p.site.User.Delete(p.ctx, p.disruptionBudget())) })
}

// markWhileDraining lets the drain go on once there is a mark. Then only that keeps the manager from racing the provider.
func markWhileDraining(p *scenarioRun) {
	p.ask(p.leaving...)
	p.awaitBlockers(isPDBReason)
	p.must("marking the VMI", func() error {
		err := p.site.Mark(p.ctx, p.leaving[0])
		if _, infra := p.watcher.Now(); !watcher.Marked(infra.VMIs[p.leaving[0]]) {
			return errors.Join(err, errors.New("it has no mark"))
		}
		return nil
	})
	p.expectBlocker("ManagedByClusterAPI", p.leaving...)
	p.unblock()
	p.must("letting the provider drain", func() error { return p.site.LetProviderDrain(p.ctx, p.leaving[0]) })
}

// restartUnderAHealthCheck has a MachineHealthCheck that allows a Node less time than its guest takes to boot.
func restartUnderAHealthCheck(p *scenarioRun) {
	p.must("adding the health check", func() error { return client.IgnoreAlreadyExists(p.pool.HealthCheck(p.ctx, time.Second)) })
	p.ask(p.leaving...)
}
