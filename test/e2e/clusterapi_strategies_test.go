package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

func TestClusterAPIWithNoPolicyARequestDeletesTheMachine(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	report := s.watch(workers, nil)

	s.request(workers.leaving...)

	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
}

func TestClusterAPIDeleteKeepsToTheBudget(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(2, 0))
	s.policy(`{strategies: [Delete], maxUnavailable: 1}`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.request(workers.leaving...)
	s.awaitEvacuations(workers.leaving, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(statesOf(evacuations)).To(ConsistOf(string(v1alpha1.OutcomeDeleted), string(v1alpha1.ReasonBudgetExhausted)))
	})
	s.Eventually(report).Should(HaveField("CreatedMachines", HaveLen(1)))
	s.releaseBoots(workers)

	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.Expect(report().FewestServing).To(Equal(1))
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
}

func TestClusterAPIMigrateDisruptsNothing(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0).Migratable())
	app := s.deploy(workers.App("shop"))
	s.policy(`{}`)
	report := s.watch(workers, app)

	s.request(workers.leaving...)

	s.awaitEnd(workers, v1alpha1.OutcomeMigrated)
	s.Expect(report()).To(And(HaveField("FewestServing", 1), HaveField("FewestReadyPods", 1), HaveField("CreatedMachines", BeEmpty())))
}

func TestClusterAPIARestartIsShieldedFromTheHealthCheck(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	s.must(workers.HealthCheck(s.ctx, time.Second))
	s.policy(`strategies: [Restart]`)
	report := s.watch(workers, nil)
	s.setRestartsHeld(workers, "true")

	s.request(member)
	s.awaitBlocker(member, v1alpha1.ReasonNodeRestarting)
	s.awaitMachineCondition(member, clusterv1.MachineNodeReadyCondition, metav1.ConditionUnknown)
	s.Consistently(report, 3*time.Second, time.Second).Should(HaveField("DeletedMachines", BeEmpty()))
	s.setRestartsHeld(workers, "")

	s.awaitEnd(workers, v1alpha1.OutcomeRestarted)
	s.Expect(report().DeletedMachines).To(BeEmpty())

	t.Log("The health check watches over the Machine again")
	s.must(fixture.Silence(s.ctx, s.User, member.Node, time.Hour))
	s.Eventually(report).Should(HaveField("DeletedMachines", ConsistOf(member.VMI)))
}

func TestClusterAPIAControlPlaneMachineIsNeverDeleted(t *testing.T) {
	s := sharedScene(t)
	create := func(builder *fixture.PoolBuilder) *pool {
		return s.create(builder.On(s.host, 1).ControlPlaneMachines())
	}
	migrating, restarting, waiting := create(s.Pool("migrating").Migratable()), create(s.Pool("restarting")), create(s.Pool("waiting").ContainerDiskRoot())
	reports := []func() harness.Report{s.watch(migrating, nil), s.watch(restarting, nil), s.watch(waiting, nil)}

	s.request(migrating.leaving...)
	s.awaitStatus(migrating.leaving[0], waitFor(v1alpha1.ReasonNoStrategy, "select its node with an EvacuationPolicy"))
	policy := s.policy(`{strategies: [Migrate, Replace, Delete, Restart], deadline: 1h, onDeadline: Force}`)
	s.request(restarting.leaving...)
	s.awaitEnd(migrating, v1alpha1.OutcomeMigrated)
	s.awaitEnd(restarting, v1alpha1.OutcomeRestarted)

	member := waiting.leaving[0]
	uid := s.vmi(member).UID
	s.request(member)
	saysWhy := And(waitFor(v1alpha1.ReasonNoStrategy, "is never deleted"), haveBlockerNaming("would wipe the disk"))
	s.awaitStatus(member, saysWhy)
	s.patch(policy, `{"spec":{"deadline":"1s"}}`)
	s.awaitStatus(member, And(saysWhy, haveCondition(v1alpha1.ConditionDeadlineExceeded)))
	s.withdraw(member)

	s.awaitEnd(waiting, v1alpha1.OutcomeCancelled)
	s.Expect(s.vmi(member).UID).To(Equal(uid), "a restart would have wiped its disk")
	for _, report := range reports {
		s.Expect(report().DeletedMachines).To(BeEmpty())
	}
}

func TestClusterAPIAHookHoldsTheDrain(t *testing.T) {
	s := sharedScene(t)
	workers, member := s.hookedPool("timeout: 1h", s.job(true, 0))
	report := s.watch(workers, nil)

	s.request(member)
	jobs, err := s.jobsOf(s.awaitHooks(member, v1alpha1.HookStateRunning))
	s.must(err)
	s.Expect(report()).To(And(HaveField("FewestServing", 2), HaveField("DeletedMachines", BeEmpty())))
	s.patch(&jobs[0], `{"spec":{"suspend":false}}`)

	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
}

func TestClusterAPIAMarkInMidEvacuationIsLeftToTheProvider(t *testing.T) {
	t.Parallel()
	for name, waitsFor := range map[string]v1alpha1.Reason{
		"while the replacement boots": v1alpha1.ReasonReplacementPending,
		"while the node drains":       v1alpha1.ReasonPDBNeverAllows,
	} {
		t.Run(name, func(t *testing.T) {
			s := sharedScene(t)
			workers := s.create(s.workers(1, 0))
			member := workers.leaving[0]
			// Its budget holds the provider's drain too.
			app := s.deploy(workers.App("database").MinAvailable(1))
			s.policy(`strategies: [Replace]`)
			if waitsFor == v1alpha1.ReasonReplacementPending {
				s.holdBoots(workers)
			}
			report := s.watch(workers, nil)
			s.request(member)
			s.awaitBlocker(member, waitsFor)
			s.Eventually(report).Should(HaveField("CreatedMachines", HaveLen(1)))

			s.mark(member)
			s.awaitBlocker(member, v1alpha1.ReasonManagedByClusterAPI)
			s.Expect(report().DeletedMachines).NotTo(ContainElement(member.VMI))
			s.kubectl("delete", "poddisruptionbudget", app.BudgetName)
			s.must(s.LetProviderDrain(s.ctx, member.VMI))
			if waitsFor == v1alpha1.ReasonReplacementPending {
				// This cordon is the provider's, which never takes one back.
				s.awaitStatus(member, waitFor(v1alpha1.ReasonRollbackBlocked, "uncordon"))
				s.kubectl("uncordon", member.Node)
			}

			s.awaitEnd(workers, v1alpha1.OutcomeRemovedExternally)
			s.must(app.WaitReady(s.ctx))
			s.Expect(report().CreatedMachines).To(HaveLen(1))
			s.Expect(report().DeletedMachines).To(Equal(report().CreatedMachines))
		})
	}
}
