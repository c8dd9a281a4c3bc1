package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// endures lets every controller run now and then, for two hours.
func (s *scene) endures() {
	for range 24 {
		s.live(3, s.counting)
		s.pass(5 * time.Minute)
	}
	s.live(3, s.counting)
	s.pass(30 * time.Second)
}

func TestAQueuedMigrationDoesNotTimeOut(t *testing.T) {
	queued := func(t *testing.T, policy string) *scene {
		t.Helper()
		s := newScene(t, fourMigratable, policy)
		s.queueFull = true
		s.marks(1)
		s.endures()
		return s
	}
	t.Run("and has all its time once it runs", func(t *testing.T) {
		s := queued(t, "{}")
		s.waits(1, v1alpha1.ReasonMigrationQueued, "")
		s.queueFull = false
		s.runMigration(s.vm(1), true)
		s.pass(0)
		s.pass(15*time.Minute - time.Second)
		s.waits(1, v1alpha1.ReasonMigrationInProgress, "")
		s.pass(time.Second)
		s.waits(1, v1alpha1.ReasonMigrationAborting, "")
	})
	t.Run("until the deadline", func(t *testing.T) {
		s := queued(t, "deadline: 1h")
		s.ended(v1alpha1.OutcomeReplaced, 1)
		NewWithT(t).Expect(s.status(1).PassedOver[0].Message).To(ContainSubstring("waited for its turn"))
	})
	t.Run("and keeps its place if nothing could follow", func(t *testing.T) {
		s := queued(t, "{strategies: [Migrate], deadline: 1h}")
		s.waits(1, v1alpha1.ReasonMigrationQueued, "")
		NewWithT(t).Expect(s.status(1).Migration.Number).To(BeEquivalentTo(1))
	})
}

func TestAnAbortThatKubeVirtPutsOffIsExplained(t *testing.T) {
	s := newScene(t, fourMigratable, "{}")
	s.marks(1)
	migration := &s.vm(1).migrations[0]
	migration.Phase = kubevirtv1.MigrationPreparingTarget
	s.cancelsTheFirst()
	s.waits(1, v1alpha1.ReasonMigrationAborting,
		"Waiting for the abort of migration "+migration.Name+". KubeVirt does not abort one in PreparingTarget; its target pod gives up after four to six minutes")
}

func TestWithNoRoomOnOtherHostsAPoolDoesNotShrinkFurther(t *testing.T) {
	for name, test := range map[string]struct {
		shape   poolShape
		policy  string
		serving int
		outcome v1alpha1.Outcome
	}{
		"Replace":               {four, "{}", 4, v1alpha1.OutcomeReplaced},
		"Replace, one by one":   {four, "maxSurge: 1", 4, v1alpha1.OutcomeReplaced},
		"Migrate, then Replace": {fourMigratable, "{}", 4, v1alpha1.OutcomeReplaced},
		"Migrate, then Delete":  {fourMigratable, "strategies: [Migrate, Delete]", 4, v1alpha1.OutcomeMigrated},
		// These two find out only by trying.
		"Delete":  {four, "{strategies: [Delete], maxUnavailable: 3}", 3, v1alpha1.OutcomeDeleted},
		"Restart": {fourNoMachines, "{strategies: [Restart], maxUnavailable: 3}", 3, v1alpha1.OutcomeRestarted},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, test.shape, test.policy)
			s.infraLacks = lacksHosts
			s.marks(1)
			s.playOut()
			s.marks(2, 3)
			s.endures()
			for _, number := range []int{1, 2, 3} {
				if !s.status(number).Phase.Finished() {
					s.waits(number, v1alpha1.ReasonNoRoom, "")
				}
			}
			NewWithT(t).Expect(s.serving()).To(Equal(test.serving))

			s.infraLacks = lacksNothing
			s.endures()
			s.ended(test.outcome, 1, 2, 3)
		})
	}
}

func TestAMigrationThatKubeVirtFailsForLackOfATargetIsTriedAgain(t *testing.T) {
	s := newScene(t, fourMigratable, "strategies: [Migrate, Delete]")
	s.infraLacks = lacksHosts
	s.marks(1)
	s.runMigration(s.vm(1), true)
	s.pass(0)
	s.waits(1, v1alpha1.ReasonMigrationInProgress, "")
	s.runMigration(s.vm(1), false)
	s.pass(5 * time.Minute)
	s.waits(1, v1alpha1.ReasonNoRoom, "The VM stays, because no other host took the migration's target pod; try 2 begins at 2027-01-04T12:05:21Z")
}

func TestAReplacementGetsAllItsTimeOnceItHasRoom(t *testing.T) {
	s := newScene(t, four, "{}")
	s.infraLacks = lacksHosts
	s.marks(1)
	s.endures()
	s.waits(1, v1alpha1.ReasonNoRoom, "The node stays until its replacement can start: no host has room for VM vm05, so the infra admin must uncordon or add one")
	s.infraLacks = lacksNothing
	s.schedule(s.vm(5))
	s.pass(0)
	s.pass(20*time.Minute - time.Second)
	s.waits(1, v1alpha1.ReasonReplacementPending, "")
}

func TestAForcingDeadlineForcesWithoutRoom(t *testing.T) {
	s := newScene(t, fourMigratable, "{deadline: 1h, onDeadline: Force}")
	s.infraLacks = lacksHosts
	s.marks(1, 2)
	s.endures()
	s.ended(v1alpha1.OutcomeForced, 1, 2)
}

func TestAFullQuotaGivesWayToDelete(t *testing.T) {
	for policy, gentler := range map[string]v1alpha1.Outcome{
		"strategies: [Replace, Delete]": v1alpha1.OutcomeReplaced,
		"strategies: [Migrate, Delete]": v1alpha1.OutcomeMigrated,
	} {
		t.Run(policy, func(t *testing.T) {
			s := newScene(t, fourMigratable, policy)
			s.infraLacks = lacksQuota
			s.marks(1, 2)
			s.playOut()
			s.waits(1, v1alpha1.ReasonNoRoom, "")
			s.endures()
			s.ended(v1alpha1.OutcomeDeleted, 1)
			s.keeps(2)

			s.infraLacks = lacksNothing
			s.annotate(s.vm(2).node, v1alpha1.HoldUntilAnnotation, s.now.Add(time.Hour).Format(time.RFC3339))
			s.endures()
			s.ended(gentler, 2)
			NewWithT(t).Expect(s.fewest).To(Equal(3))
		})
	}
}

func TestAMachineThatTheQuotaRefusesLacksRoomToo(t *testing.T) {
	s := newScene(t, four, "strategies: [Delete]")
	s.hostsFull = true
	s.marks(1, 2)
	s.playOut()
	s.vm(5).machine.Failed, s.vm(5).machine.Failure = true, "forbidden: exceeded quota: vms"
	s.pass(0)
	s.waits(2, v1alpha1.ReasonNoRoom, `The pool cannot grow: Machine vm05 has the error "forbidden: exceeded quota: vms". `+
		"Pool MachineDeployment/workers must keep 3 of 4 nodes serving (maxUnavailable 1) and would have 2; not serving: vm05")
}
