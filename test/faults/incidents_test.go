package faults

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// incident is a scenario in which the clusters misbehave, rather than the manager's connections to them.
// Its script brings the trouble about, expects the manager to hold and name it, and then ends it.
type incident struct {
	scenario
	// withoutFaults is for a script that needs one manager to keep running.
	withoutFaults bool
}

// deleted, replaced and migrated return the result for a pool of that size, of which some have left that way.

func deleted(leaving, size int) watcher.Result {
	return watcher.Result{Outcomes: slices.Repeat([]string{"Deleted"}, leaving), Serving: size, MachinesLost: leaving, MachinesMade: leaving}
}

func replaced(leaving, size int) watcher.Result {
	return watcher.Result{Outcomes: slices.Repeat([]string{"Replaced"}, leaving), Serving: size, MachinesLost: leaving, MachinesMade: leaving}
}

func migrated(leaving, migrations int) watcher.Result {
	return watcher.Result{Outcomes: slices.Repeat([]string{"Migrated"}, leaving), Serving: leaving, Migrations: migrations}
}

func withKnob(name, value string) func(*fixture.PoolBuilder) {
	return func(pool *fixture.PoolBuilder) { pool.Knob(name, value) }
}

var incidents = []incident{
	// Nodes are down.
	{scenario: scenario{
		name: "partition-delete", policy: `{strategies: [Delete], maxUnavailable: 1}`, leaving: 3, staying: 1,
		script: partition("SeveralNodesDown"), want: deleted(3, 4),
	}},
	{scenario: scenario{
		name: "partition-restart", policy: `{strategies: [Restart], maxUnavailable: 1}`, leaving: 3, staying: 1, withoutMachines: true,
		script: partition("SeveralNodesDown"), want: watcher.Result{Outcomes: slices.Repeat([]string{"Restarted"}, 3), Serving: 4, Reboots: 3},
	}},
	{scenario: scenario{
		name: "partition-replace", policy: `{strategies: [Replace, Delete], maxUnavailable: 1}`, leaving: 3, staying: 1,
		script: partition("ReplacementPending"), want: replaced(3, 4),
	}},
	{scenario: scenario{
		name: "slow-clock", policy: `strategies: [Replace]`, leaving: 1, staying: 1, pool: withKnob(knob.ClockOffset, "-6m"),
		script: flap, want: replaced(1, 2),
	}},
	{scenario: scenario{
		name: "host-dies", policy: `{strategies: [Delete], deadline: 4s, onDeadline: Force}`, leaving: 1, blocked: true,
		script: hostDiesInMidDrain, want: watcher.Result{Outcomes: []string{"Forced"}, Serving: 1, MachinesLost: 1, MachinesMade: 1},
	}},

	// The policy is out of sight.
	{scenario: losingThePolicy("records-lost", deletePolicyAndRecords)},
	{scenario: scenario{
		name: "late-labels", only: machineController, policy: `{strategies: [Replace], nodeSelector: {matchLabels: {tier: web}}}`, leaving: 1,
		pool:   func(pool *fixture.PoolBuilder) { pool.LateNodeLabel("tier", "web") },
		script: markBeforeTheLabels, want: replaced(1, 1),
	}},

	// Migrations wait, or do harm.
	{scenario: scenario{
		name: "queued", policy: `strategies: [Migrate, Delete]`, leaving: 3, migratable: true,
		script: queueBehindKubeVirt, want: migrated(3, 3),
	}},
	{scenario: scenario{
		name: "aborting", policy: `strategies: [Migrate, Replace]`, leaving: 1, migratable: true, pool: withKnob(knob.MigrationStaysPreparing, "true"),
		script: abortWhilePreparing, want: watcher.Result{Outcomes: []string{"Replaced"}, Serving: 1, MachinesLost: 1, MachinesMade: 1, Migrations: 1},
	}},
	{scenario: scenario{
		name: "cut-off", policy: `{}`, leaving: 2, migratable: true, pool: withKnob(knob.MigrationCutsOff, "3s"),
		script: migrateOnABadNetwork(knob.MigrationCutsOff), want: watcher.Result{Outcomes: []string{"CutOff", "Migrated"}, Serving: 2, Migrations: 2},
	}},
	{scenario: scenario{
		name: "new-address", policy: `{}`, leaving: 2, migratable: true, withoutMachines: true, controlPlane: true,
		pool:   withKnob(knob.MigrationChangesAddress, "true"),
		script: migrateOnABadNetwork(knob.MigrationChangesAddress), want: watcher.Result{Outcomes: []string{"CutOff", "Migrated"}, Serving: 2, Migrations: 2},
	}},

	// There is no room.
	{scenario: scenario{
		name: "no-room-migrate", policy: `strategies: [Migrate, Delete]`, leaving: 1, migratable: true,
		script: noHostForTheMigration, want: migrated(1, 2),
	}},
	{scenario: scenario{
		name: "no-room-replace", policy: `strategies: [Replace, Delete]`, leaving: 1,
		script: noHostForTheReplacement, want: replaced(1, 1),
	}},
	{scenario: scenario{
		name: "no-room-delete", policy: `{strategies: [Delete], maxUnavailable: 100%}`, leaving: 2, staying: 1,
		script: noHostAfterADeletion, want: deleted(2, 3),
	}},
	{scenario: scenario{
		name: "full-quota", policy: `strategies: [Replace, Delete]`, leaving: 1, pool: func(pool *fixture.PoolBuilder) { pool.Quota(1) },
		script: fullQuota, want: deleted(1, 1),
	}},

	// Requests hang, or are refused.
	{withoutFaults: true, scenario: scenario{name: "hanging-webhook", leaving: 1, staying: 1, script: hangingWebhook, want: deleted(1, 2)}},
	{scenario: scenario{
		name: "migration-refused", policy: `{strategies: [Migrate, Replace], migrate: {timeout: 2s}}`, leaving: 1, migratable: true,
		script: refuseForGood(watcher.Migrate), want: replaced(1, 1),
	}},
	{scenario: scenario{
		name: "detach-refused", policy: `{strategies: [Replace, Delete], replace: {timeout: 2s}}`, leaving: 1, staying: 1,
		script: refuseForGood(watcher.Detach), want: deleted(1, 2),
	}},
	{scenario: scenario{
		name: "lasting-409", policy: `strategies: [Delete]`, leaving: 1, staying: 1,
		script: refuseTheCordon(http.StatusConflict, metav1.StatusReasonConflict), want: deleted(1, 2),
	}},
	{scenario: scenario{
		name: "lasting-404", policy: `strategies: [Delete]`, leaving: 1, staying: 1,
		script: refuseTheCordon(http.StatusNotFound, metav1.StatusReasonNotFound), want: deleted(1, 2),
	}},
	{withoutFaults: true, scenario: scenario{name: "pruned-field", policy: `strategies: [Delete]`, leaving: 1, staying: 1, script: pruneTheClaim, want: deleted(1, 2)}},
	{withoutFaults: true, scenario: scenario{name: "no-record", leaving: 1, staying: 1, script: refuseRecords, want: deleted(1, 2)}},
	{withoutFaults: true, scenario: scenario{name: "rights-revoked", leaving: 1, staying: 1, ownAccount: true, script: revokeRights, want: deleted(1, 2)}},
	{scenario: scenario{
		name: "highest-number", leaving: 1, staying: 1, workload: plantTheHighestRecord, script: askOnceThatHasEnded,
		want: watcher.Result{Outcomes: []string{"Cancelled", "Deleted"}, Serving: 2, MachinesLost: 1, MachinesMade: 1},
	}},
}

// expectBlocker waits until the VMIs' open Evacuations have the reason, and the VMIs show it to the infra admin.
func (p *scenarioRun) expectBlocker(reason string, vmis ...string) {
	p.check(p.watcher.CatchUp(p.ctx))
	p.must("waiting for the blocker "+reason, func() error {
		user, infra := p.watcher.Now()
		for _, vmi := range vmis {
			if !watcher.Asked(infra.VMIs[vmi]) && p.watcher.EverAsked(vmi) {
				p.check(fmt.Errorf("VMI %s has left instead of waiting with %s", vmi, reason))
			}
			evacuation, shown := user.OpenEvacuationOf(vmi), watcher.Shown(infra.VMIs[vmi]).Reason
			if evacuation == nil || evacuation.Status.Blocker.Reason != reason || shown != reason {
				return errors.Join(fmt.Errorf("VMI %s shows %q", vmi, shown), p.watcher.Unsettled())
			}
		}
		return nil
	})
}

// expectNoStep ends the run if a VMI has been migrated or removed.
func (p *scenarioRun) expectNoStep(while string) {
	if p.watcher.Stepped() {
		p.check(errors.New("a VMI was migrated or removed while " + while))
	}
}

// setTimeout changes the timeout of "migrate" or "replace". Scripts shorten one only once the evacuation
// is where they want it, so that it cannot run out earlier on a busy machine.
func (p *scenarioRun) setTimeout(strategy string, timeout time.Duration) {
	p.patch(p.policy(), `{"spec":{%q:{"timeout":%q}}}`, strategy, timeout)
}

// outlastTimeout lets a strategy's timeout run out, and gives the manager time to act on that.
func (p *scenarioRun) outlastTimeout(strategy string) {
	p.setTimeout(strategy, time.Second)
	p.waitForWrites(never, staleFor)
	p.setTimeout(strategy, time.Hour)
}

// setKnob sets or clears a knob on each VMI of the pool that exists, and on those of Machines to come.
func (p *scenarioRun) setKnob(name, value string) {
	if !p.scenario.withoutMachines {
		p.must("setting "+name, func() error { return p.pool.SetKnob(p.ctx, name, value) })
	}
	p.must("setting "+name, func() error {
		members, err := p.pool.Members(p.ctx)
		for _, member := range members {
			err = errors.Join(err, client.IgnoreNotFound(fixture.Annotate(p.ctx, p.site.Infra, p.vmiNamed(member.VMI), name, value)))
		}
		return err
	})
}

func evacuationNamed(name string) *unstructured.Unstructured {
	evacuation := &unstructured.Unstructured{}
	evacuation.SetAPIVersion(watcher.Group + "/v1alpha1")
	evacuation.SetKind("Evacuation")
	evacuation.SetName(name)
	return evacuation
}

// awaitFirstEnd returns the first of the pool's Evacuations that ends.
func (p *scenarioRun) awaitFirstEnd() (ended *watcher.Evacuation) {
	p.await("an Evacuation to end", func(user watcher.User, _ watcher.Infra) bool {
		all := user.EvacuationsOf(p.pool.Name)
		if i := slices.IndexFunc(all, (*watcher.Evacuation).Finished); i >= 0 {
			ended = all[i]
		}
		return ended != nil
	})
	return ended
}

// expectStalled waits until an Evacuation asks for a person.
func (p *scenarioRun) expectStalled() {
	p.await("the condition Stalled", func(user watcher.User, _ watcher.Infra) bool {
		return slices.ContainsFunc(user.EvacuationsOf(p.pool.Name), func(evacuation *watcher.Evacuation) bool {
			return !evacuation.Finished() && meta.IsStatusConditionTrue(evacuation.Status.Conditions, "Stalled")
		})
	})
}
