package faults

import (
	"errors"
	"fmt"
	"time"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// These scripts hold migrations up, or let them do harm.

// queueBehindKubeVirt has two of KubeVirt's own evacuations take both of the host's slots, for longer than migrate.timeout.
func queueBehindKubeVirt(p *scenarioRun) {
	pool, err := p.place.Pool("others").WithoutMachines().Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).
		Knob(knob.MigrationDuration, knob.Never).On(p.hosts[0], 2).Create(p.ctx)
	p.check(err)
	others, err := pool.Members(p.ctx)
	p.check(err)
	for _, other := range others {
		p.check(p.site.Mark(p.ctx, other.VMI))
		p.must("waiting for KubeVirt's migration", func() error {
			if vmi, err := p.site.VMI(p.ctx, other.VMI); err != nil || vmi.Status.MigrationState != nil {
				return err
			}
			return errors.New("it has not begun")
		})
	}
	p.ask(p.leaving...)
	p.expectBlocker("MigrationQueued", p.leaving...)
	p.outlastTimeout("migrate")
	p.expectBlocker("MigrationQueued", p.leaving...)

	for _, other := range others {
		p.check(fixture.Annotate(p.ctx, p.site.Infra, p.vmiNamed(other.VMI), knob.MigrationDuration, "0s"))
	}
}

// abortWhilePreparing lets the migration time out in the phase in which KubeVirt does not abort it.
func abortWhilePreparing(p *scenarioRun) {
	p.ask(p.leaving...)
	p.awaitMigration(kubevirtv1.MigrationPreparingTarget)
	p.setTimeout("migrate", time.Second)
	p.expectBlocker("MigrationAborting", p.leaving...)
	if made := p.watcher.Result(p.pool.Name).MachinesMade; made > 0 {
		p.check(errors.New("a replacement was made while the migration could still have moved the VM"))
	}
	p.setKnob(knob.LauncherTimeout, "0s")
}

// migrateOnABadNetwork returns a script in which the knob harms the first node that migrates. The second
// must wait until a person has repaired the network and says so.
func migrateOnABadNetwork(harm string) func(*scenarioRun) {
	return func(p *scenarioRun) {
		p.ask(p.leaving[0])
		first := p.awaitFirstEnd()
		if first.Status.Outcome != "CutOff" {
			p.check(fmt.Errorf("the migration ended as %s", first.Status.Outcome))
		}
		p.ask(p.leaving[1])
		p.expectBlocker("MigrationUnsafe", p.leaving[1])
		p.expectStalled()

		p.setKnob(harm, "")
		p.patch(evacuationNamed(first.Name), `{"metadata":{"annotations":{%q:"true"}}}`, watcher.AcknowledgedAnnotation)
	}
}

func (p *scenarioRun) awaitMigration(phase kubevirtv1.VirtualMachineInstanceMigrationPhase) {
	p.await("a migration in "+string(phase), func(_ watcher.User, infra watcher.Infra) bool {
		for _, migration := range infra.Migrations {
			if migration.Status.Phase == phase {
				return true
			}
		}
		return false
	})
}
