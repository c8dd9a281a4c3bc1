package faults

import (
	"time"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
)

// These scripts leave no room for new VMs.

// fillHosts cordons the pool's host, and has a large VM take all of the spare one.
func (p *scenarioRun) fillHosts() (makeRoom func()) {
	large, err := p.place.Pool("large").WithoutMachines().CPUs(fixture.HostCPUs).On(p.hosts[1], 1).Create(p.ctx)
	p.check(err)
	p.check(p.site.Cordon(p.ctx, p.hosts[0]))
	return func() { p.check(large.Delete(p.ctx)) }
}

// noHostForTheMigration lets the migration time out. Delete would not help, so the VM must migrate when there is room.
func noHostForTheMigration(p *scenarioRun) {
	makeRoom := p.fillHosts()
	p.ask(p.leaving...)
	p.awaitMigration(kubevirtv1.MigrationScheduling)
	p.setTimeout("migrate", time.Second)
	p.await("the migration to be aborted", func(_ watcher.User, infra watcher.Infra) bool { return len(infra.Migrations) == 0 })
	p.setTimeout("migrate", time.Hour)
	p.expectBlocker("NoRoom", p.leaving...)
	makeRoom()
	p.idle() // for the backoff
}

func noHostForTheReplacement(p *scenarioRun) {
	makeRoom := p.fillHosts()
	p.ask(p.leaving...)
	p.expectBlocker("NoRoom", p.leaving...)
	p.outlastTimeout("replace")
	p.expectBlocker("NoRoom", p.leaving...)
	p.expectNoStep("its pool could not grow back")
	makeRoom()
}

// noHostAfterADeletion expects the second node to stay, although the budget would let it go.
func noHostAfterADeletion(p *scenarioRun) {
	makeRoom := p.fillHosts()
	p.ask(p.leaving[0])
	p.await("a new VM that has no host", func(_ watcher.User, infra watcher.Infra) bool { return infra.LacksHost(p.pool.Name) })
	p.ask(p.leaving[1])
	p.expectBlocker("NoRoom", p.leaving[1])
	makeRoom()
}

// fullQuota expects Delete to follow at the timeout, since that frees the quota.
func fullQuota(p *scenarioRun) {
	p.ask(p.leaving...)
	p.expectBlocker("NoRoom", p.leaving...)
	p.expectNoStep("the replacement still had time")
	p.setTimeout("replace", time.Second)
}
