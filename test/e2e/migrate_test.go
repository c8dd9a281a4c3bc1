package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func (s *scene) migrations(member fixture.Member) []kubevirtv1.VirtualMachineInstanceMigration {
	s.t.Helper()
	var list kubevirtv1.VirtualMachineInstanceMigrationList
	s.must(s.Infra.List(s.ctx, &list, client.InNamespace(s.InfraNamespace), client.MatchingLabels{kubevirtv1.MigrationSelectorLabel: member.VMI}))
	return list.Items
}

func TestMigrateDisruptsNothing(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(2, 0).Migratable())
	app := s.deploy(workers.App("shop"))
	s.policy(`{}`)
	report := s.watch(workers, app)

	s.drain()()

	s.awaitEnd(workers, v1alpha1.OutcomeMigrated)
	s.Expect(report().FewestServing).To(Equal(2))
	s.Expect(report().FewestReadyPods).To(Equal(1))
	s.Expect(report().CreatedMachines).To(BeEmpty())
	s.Expect(s.migrations(workers.leaving[0])).To(HaveLen(1))
}

func TestTheNextStrategyRunsWhenAMigrationDoesNotSucceed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ knob, policy, cause string }{
		"that fails":        {knob.MigrationFails, `{}`, "the migration failed"},
		"that never starts": {knob.MigrationNeverStarts, `deadline: 1s`, "waited for its turn"},
	} {
		t.Run(name, func(t *testing.T) {
			s := sharedScene(t)
			workers := s.create(s.workers(1, 0).Migratable().Knob(test.knob, "true"))
			s.policy(test.policy)
			report := s.watch(workers, nil)

			s.mark(workers.leaving...)

			evacuation := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0]
			s.Expect(evacuation.Status.PassedOver).To(gaveUp(v1alpha1.StrategyMigrate, test.cause))
			s.Expect(report().FewestServing).To(Equal(1))
		})
	}
}

func TestMigrateAsTheLastStrategyBacksOffAndTriesAgain(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0).Migratable().Knob(knob.MigrationFails, "true"))
	member := workers.leaving[0]
	s.policy(`strategies: [Migrate]`)

	s.mark(member)
	retryAt := s.awaitBlocker(member, v1alpha1.ReasonMigrationBackoff).Status.Blocker.Until
	s.must(fixture.Annotate(s.ctx, s.Infra, s.vmi(member), knob.MigrationFails, ""))

	second := s.awaitEnd(workers, v1alpha1.OutcomeMigrated)[0].Status.Migration
	s.Expect(second.Number).To(BeEquivalentTo(2))
	s.Expect(second.StartedAt.Time).To(BeTemporally(">", retryAt.Add(-time.Second)), "the blocker rounds its end up")
	s.Expect(s.migrations(member)).To(HaveLen(2))
}
