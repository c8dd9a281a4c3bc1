package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

func TestAReplacementSurvivesTheTenantsChangesToThePool(t *testing.T) {
	t.Run("scaled up", func(t *testing.T) {
		s := newScene(t, four, "{}")
		s.marks(1)
		s.scale(6)
		s.playOut()
		s.ended(v1alpha1.OutcomeReplaced, 1)
		NewWithT(t).Expect([]int{s.serving(), s.fewest, len(s.scaledAway)}).To(Equal([]int{6, 4, 0}))
	})
	t.Run("scaled down, so that no replacement comes", func(t *testing.T) {
		s := newScene(t, four, "{}")
		s.marks(1)
		s.scale(3)
		s.playOut()
		s.ended(v1alpha1.OutcomeReplaced, 1)
		NewWithT(t).Expect([]int{s.serving(), len(s.scaledAway)}).To(Equal([]int{3, 0}))
	})
	t.Run("a rollout is under way", func(t *testing.T) {
		s := newScene(t, four, "{}")
		s.deployment.Template = "a newer kubelet"
		s.marks(1)
		s.waitsUntil(1, v1alpha1.ReasonRolloutInProgress,
			"MachineDeployment workers is rolling out, and a replacement from an outdated set would not last", "2027-01-04T12:20:00Z")
		s.pass(20 * time.Minute)
		NewWithT(t).Expect(s.status(1).Strategy).To(Equal(v1alpha1.StrategyDelete))
	})
	t.Run("a sibling has an error when the mark clears", func(t *testing.T) {
		s := newScene(t, four, "{}")
		s.marks(1)
		s.runSet()
		s.vm(2).machine.Failed = true
		s.cancelsTheFirst()
		s.playOut()
		s.waits(1, v1alpha1.ReasonRollbackBlocked,
			"Cannot give the replacement back, because MachineSet workers-1234 might delete vm02 instead; clear the error or the cluster.k8s.io/delete-machine annotation there")

		s.vm(2).machine.Failed = false
		s.playOut()
		s.ended(v1alpha1.OutcomeCancelled, 1)
		NewWithT(t).Expect(s.scaledAway).To(Equal([]string{"vm05"}))
	})
	t.Run("a scale-down took the replacement before the mark cleared", func(t *testing.T) {
		s := newScene(t, four, "{}")
		s.marks(1)
		s.scale(3)
		s.cancelsTheFirst()
		s.playOut()
		s.waits(1, v1alpha1.ReasonRollbackBlocked, "")

		s.vm(3).machine.DeleteFirst = true
		s.playOut()
		s.ended(v1alpha1.OutcomeCancelled, 1)
		NewWithT(t).Expect(s.scaledAway).To(Equal([]string{"vm03"}))
	})
}

func TestAReplacementThatNeverBootsTimesOut(t *testing.T) {
	t.Run("falls to Delete", func(t *testing.T) {
		g, s := NewWithT(t), newScene(t, four, "strategies: [Migrate, Replace, Restart, Delete]")
		s.hostsFull = true
		s.marks(1)
		s.runSet()
		s.vm(5).machine.Failed, s.vm(5).machine.Failure = true, "quota exceeded"
		s.pass(20 * time.Minute)
		s.playOut()
		s.ended(v1alpha1.OutcomeDeleted, 1)
		g.Expect(s.status(1).PassedOver).To(Equal([]v1alpha1.PassedOverStrategy{
			{Strategy: "Migrate", Message: "the VMI is not live-migratable"},
			{Strategy: "Replace", GaveUp: true, Message: `no replacement served within 20m0s: Machine vm05 has the error "quota exceeded"`},
			{Strategy: "Restart", Message: "the Machine is detached for a replacement, so only Delete may follow"},
		}))
		g.Expect(s.vms).To(HaveLen(5), "a second replacement was started")
	})
	t.Run("waits if nothing may follow", func(t *testing.T) {
		s := newScene(t, four, "strategies: [Replace, Restart]")
		s.quotaFull = true
		s.marks(1)
		s.pass(time.Hour)
		s.waits(1, v1alpha1.ReasonReplacementTimedOut,
			"No replacement served within 20m0s and no other strategy can follow; still waiting: the MachineSet has created none yet; a quota or webhook may be refusing it")
		s.quotaFull = false
		s.playOut()
		s.ended(v1alpha1.OutcomeReplaced, 1)
	})
}

func TestAMigrationThatFailsOrNeverStartsIsGivenUp(t *testing.T) {
	fail := func(s *scene) {
		s.runMigration(s.vm(1), false)
		s.runMigration(s.vm(1), false)
		s.pass(0)
	}
	t.Run("fails", func(t *testing.T) {
		s := newScene(t, fourMigratable, "{}")
		s.marks(1)
		fail(s)
		s.playOut()
		s.ended(v1alpha1.OutcomeReplaced, 1)
		NewWithT(t).Expect(s.status(1).PassedOver).To(Equal([]v1alpha1.PassedOverStrategy{{Strategy: "Migrate", GaveUp: true, Message: "the migration failed"}}))
	})
	t.Run("never starts, and its abort is seen to end", func(t *testing.T) {
		g, s := NewWithT(t), newScene(t, fourMigratable, "{}")
		s.marks(1)
		s.pass(15 * time.Minute)
		s.waits(1, v1alpha1.ReasonMigrationAborting, "Waiting for the abort of migration "+s.vm(1).migrations[0].Name)
		g.Expect(s.counted()).To(HaveLen(4))
		s.playOut()
		g.Expect(s.status(1).PassedOver[0].Message).To(Equal("the migration was still Pending after 15m0s"))
		s.ended(v1alpha1.OutcomeReplaced, 1)
	})
	t.Run("is tried again with backoff if nothing may follow", func(t *testing.T) {
		s := newScene(t, fourMigratable, "strategies: [Migrate]")
		s.marks(1)
		fail(s)
		s.waits(1, v1alpha1.ReasonMigrationBackoff, "No other strategy can apply and the migration failed; try 2 begins at 2027-01-04T12:00:21Z")
		s.pass(20 * time.Second)
		fail(s)
		s.waitsUntil(1, v1alpha1.ReasonMigrationBackoff, "", "2027-01-04T12:01:01Z")
		s.playOut()
		s.ended(v1alpha1.OutcomeMigrated, 1)
	})
	t.Run("is aborted by force", func(t *testing.T) {
		s := newScene(t, fourMigratable, "{strategies: [Migrate], deadline: 1m, onDeadline: Force}")
		s.marks(1)
		s.runMigration(s.vm(1), true)
		s.pass(time.Minute)
		NewWithT(t).Expect(s.vm(1).serves()).To(BeTrue())
		s.playOut()
		s.ended(v1alpha1.OutcomeForced, 1)
	})
	t.Run("is aborted by a cancel", func(t *testing.T) {
		s := newScene(t, fourMigratable, "{}")
		s.marks(1)
		s.cancelsTheFirst()
		s.playOut()
		s.ended(v1alpha1.OutcomeCancelled, 1)
		NewWithT(t).Expect(s.vm(1).vmi.Host).To(Equal(oldHost))
	})
}

func TestWhenNoStrategyCanApply(t *testing.T) {
	s := newScene(t, four, "strategies: [Migrate, Restart]")
	s.vm(1).vmi.HasVM, s.vm(1).vmi.NotMigratableReason = false, "DisksNotLiveMigratable"
	s.marks(1)
	s.waits(1, v1alpha1.ReasonNoStrategy, `No strategy of policy default can apply, so host host-7 will not empty (`+
		`Migrate: the VMI is not live-migratable: "DisksNotLiveMigratable"; Restart: the VMI has no VirtualMachine that would start it again)`)

	s.vm(1).vmi.Migratable = true
	s.playOut()
	s.ended(v1alpha1.OutcomeMigrated, 1)
}

func TestWithNoPolicyTheSecondDecisionDeletesTheMachine(t *testing.T) {
	g, s := NewWithT(t), newScene(t, four, "")
	s.mark(s.vm(1), true)
	for range 2 {
		s.carryOut(s.think(s.vm(1), decide.Next))
	}
	g.Expect(s.vm(1).machine.DeletionTimestamp).NotTo(BeNil())

	// All of it goes while the operator is down.
	s.reap(s.vm(1))
	s.reap(s.vm(1))
	s.pass(time.Hour)
	s.ended(v1alpha1.OutcomeDeleted, 1)
	g.Expect(s.status(1).Machine).To(HaveField("Name", "vm01"))
}

func TestAnEvacuationThatV01StoredWithDeleteAtOnceFinishes(t *testing.T) {
	for name, test := range map[string]struct {
		// meanwhile is what happened after that release had created the record.
		meanwhile func(*scene)
		want      v1alpha1.Outcome
	}{
		"before the deletion": {func(*scene) {}, v1alpha1.OutcomeDeleted},
		"after the deletion":  {func(s *scene) { s.terminate(s.vm(1).machine) }, v1alpha1.OutcomeDeleted},
		"after all has gone":  {func(s *scene) { s.vm(1).machine, s.vm(1).node, s.vm(1).vmi = nil, nil, nil }, v1alpha1.OutcomeDeleted},
		"after a cancel":      {func(s *scene) { s.mark(s.vm(1), false) }, v1alpha1.OutcomeCancelled},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, four, "")
			v := s.vm(1)
			s.mark(v, true)
			stored := s.observe(v).Record
			stored.Spec.DeleteAtOnce = &v1alpha1.Reference{Namespace: v.machine.Namespace, Name: v.machine.Name, UID: v.machine.UID}
			s.touch(stored)
			s.records[v.name] = stored

			test.meanwhile(s)
			s.playOut()
			s.ended(test.want, 1)
			NewWithT(t).Expect(v.machine == nil).To(Equal(test.want == v1alpha1.OutcomeDeleted), "whether the Machine is gone")
		})
	}
}

func TestRequirePolicyHoldsUntilThereIsOne(t *testing.T) {
	s := newScene(t, four, "{}")
	policies := s.policies
	s.policies, s.settings.RequirePolicy = nil, true
	s.marks(1)
	s.waits(1, v1alpha1.ReasonNoPolicy, "No EvacuationPolicy selects the node, and the manager runs with --require-policy; apply one")
	s.policies = policies
	s.playOut()
	s.ended(v1alpha1.OutcomeReplaced, 1)
}

func TestAMissingExpectedPolicyHoldsNodesThatAnotherSelects(t *testing.T) {
	s := newScene(t, four, "{}")
	s.settings.ExpectedPolicies = []string{s.policies[0].Name, "stricter"}
	s.marks(1)
	s.waits(1, v1alpha1.ReasonNoPolicy, "Policy stricter is expected in this cluster, and missing; holding until it is applied")
	s.settings.ExpectedPolicies = s.settings.ExpectedPolicies[:1]
	s.playOut()
	s.ended(v1alpha1.OutcomeReplaced, 1)
}

func TestWindingDownGivesAReplacementBackThoughTheMarkStays(t *testing.T) {
	s := newScene(t, four, "strategies: [Replace]")
	s.marks(1)
	s.waits(1, v1alpha1.ReasonReplacementPending, "")
	s.settings.WindDown = true
	s.playOut()
	s.ended(v1alpha1.OutcomeCancelled, 1)
	NewWithT(t).Expect([]int{s.fewest, s.serving()}).To(HaveEach(4))
}

func TestADryRunNamesTheFirstStepThatMatters(t *testing.T) {
	for policy, want := range map[string]string{
		"":                      "delete Machine kube-system/vm01",
		"{}":                    "migrate VMI tenant/vm01",
		"strategies: [Replace]": "detach Machine vm01, so that its set starts a replacement",
		"strategies: [Delete]":  "cordon and drain Node node-vm01",
	} {
		t.Run(want, func(t *testing.T) {
			g, s := NewWithT(t), newScene(t, fourMigratable, policy)
			s.mark(s.vm(1), true)
			g.Expect(s.carryOut(s.think(s.vm(1), decide.DryRun))).To(BeTrue())
			s.waits(1, v1alpha1.ReasonDryRun, "Dry run: would "+want)
			g.Expect(s.status(1)).To(And(HaveField("Claimed", false), HaveField("SurgeClaimed", false), HaveField("Steps", BeEmpty())))

			s.now = s.now.Add(time.Minute)
			g.Expect(s.carryOut(s.think(s.vm(1), decide.DryRun))).To(BeFalse(), "an unchanged state was written again")
		})
	}
}

// Snapshots share memory with the caches.
func TestDecidingChangesNoInput(t *testing.T) {
	for _, policy := range []string{"", "{}", "strategies: [Migrate]", "strategies: [Restart]", "{deadline: 1s, onDeadline: Force}"} {
		g, s := NewWithT(t), newScene(t, four, policy)
		check := func(i *intention) bool {
			decide.Preview(i.snapshot, s.now)
			fresh := s.observe(i.vm)
			g.Expect(i.snapshot).To(And(HaveField("Record", fresh.Record), HaveField("Node", fresh.Node), HaveField("Machine", fresh.Machine), HaveField("VMI", fresh.VMI)))
			if i.snapshot.Cluster != nil {
				if s.fill(fresh, i.vm, snapshot.PartCluster); i.snapshot.Cluster.VMIs != nil {
					s.fill(fresh, i.vm, snapshot.PartPoolVMIs)
				}
				g.Expect(i.snapshot.Cluster).To(Equal(fresh.Cluster))
			}
			return s.carryOut(i)
		}
		s.mark(s.vm(1), true)
		s.mark(s.vm(2), true)
		s.live(1, check)
		s.mark(s.vm(2), false)
		s.live(10, check)
	}
}
