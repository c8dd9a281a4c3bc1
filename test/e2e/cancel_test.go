package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestARequestEmptiesAHostWithoutAMark(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	s.policy(`{}`)
	report := s.watch(workers, nil)

	s.request(workers.leaving[0])

	evacuation := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0]
	s.Expect(evacuation.Status.Source).To(Equal(v1alpha1.SourceRequest))
	s.Expect(report().FewestServing).To(Equal(1))
}

func TestWithdrawingARequestTakesTheNoticeBack(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	s.policy(`{strategies: [Delete], notice: 1h}`)
	report := s.watch(workers, nil)

	s.request(member)
	s.awaitBlocker(member, v1alpha1.ReasonNoticePeriod)
	s.Expect(s.leftovers(workers)).To(ContainElements(member.Node+" has "+v1alpha1.EvacuatingTaint, member.Node+" has Evacuating"))
	s.withdraw(member)

	s.awaitEnd(workers, v1alpha1.OutcomeCancelled)
	s.Expect(report().DeletedMachines).To(BeEmpty())
	s.Expect(report().FewestServing).To(Equal(1))
}

func TestCancelWhileTheReplacementsBoot(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 1))
	s.policy(`{}`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.mark(workers.leaving...)
	s.Eventually(workers.Machines).WithArguments(s.ctx).Should(HaveLen(7))
	for _, member := range workers.leaving {
		s.clearMark(member)
	}

	s.awaitEnd(workers, v1alpha1.OutcomeCancelled)
	s.Expect(report().CreatedMachines).To(HaveLen(3))
	s.Expect(report().DeletedMachines).To(Equal(report().CreatedMachines))
	s.Expect(report().FewestServing).To(Equal(4))
}

func TestCancelInMidDrain(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	member := workers.leaving[0]
	app := s.deployOn(member, workers.App("database").MinAvailable(1))
	s.policy(`{}`)
	report := s.watch(workers, app)

	s.mark(member)
	s.awaitBlocker(member, v1alpha1.ReasonPDBNeverAllows)
	s.Expect(s.node(member).Spec.Unschedulable).To(BeTrue())
	s.clearMark(member)

	s.awaitEnd(workers, v1alpha1.OutcomeCancelled)
	s.Expect(report().CreatedMachines).To(HaveLen(1))
	s.Expect(report().DeletedMachines).To(Equal(report().CreatedMachines))
	s.Expect(report().FewestServing).To(Equal(2))
	s.Expect(report().FewestReadyPods).To(Equal(1))
}

func TestCancelAbortsTheMigration(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0).Migratable().Knob(knob.MigrationDuration, "1h"))
	member := workers.leaving[0]
	s.policy(`{}`)

	s.mark(member)
	s.Eventually(s.migrations).WithArguments(member).Should(ConsistOf(HaveField("Status.Phase", kubevirtv1.MigrationRunning)))
	s.clearMark(member)

	s.awaitEnd(workers, v1alpha1.OutcomeCancelled)
	s.Eventually(s.migrations).WithArguments(member).Should(BeEmpty())
	s.Expect(s.vmi(member).Status.NodeName).To(Equal(s.host))
}

func TestCancelWaitsWhileAnotherMachineOfThePoolHasAnError(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	member, other := workers.leaving[0], workers.staying[0]
	s.policy(`{}`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)
	s.breakMachine(other)

	s.mark(member)
	replacement := s.awaitReplacement(member)
	s.clearMark(member)
	s.Expect(s.awaitBlocker(member, v1alpha1.ReasonRollbackBlocked).Status.Blocker.Message).To(ContainSubstring(other.VMI))
	s.must(fixture.Annotate(s.ctx, s.User, s.machine(other), knob.MachineError, ""))

	s.awaitEnd(workers, v1alpha1.OutcomeCancelled)
	s.Expect(report().DeletedMachines).To(ConsistOf(replacement))
}
