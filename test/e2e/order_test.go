package e2e

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

func TestCriticalPodsAreEvictedAfterThePodsThatTheyServe(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	writer := s.deploy(workers.App("writer").ShutdownDelay(3 * time.Second))
	dns := s.deploy(workers.App("dns").PriorityClass("system-cluster-critical").ShutdownDelay(time.Second))
	storage := s.deploy(workers.App("storage").PriorityClass("system-node-critical"))
	s.policy(`strategies: [Replace]`)
	report := s.watchWorkloads()

	s.mark(workers.leaving...)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	first, second, third := report(writer).Pods[0], report(dns).Pods[0], report(storage).Pods[0]
	s.Expect(slices.Concat(report(writer).Pods, report(dns).Pods, report(storage).Pods)).To(HaveEach(HaveField("EndedWithVM", false)))
	s.Expect(second.DeletedAt).To(BeTemporally(">=", first.EndedAt))
	s.Expect(third.DeletedAt).To(BeTemporally(">=", second.EndedAt))
}

func TestRestartEvictsMachineControllersLastReplica(t *testing.T) {
	// Replicas on other scenarios' nodes would count too, so this one needs a cluster of its own.
	s := ownScene(t, withMachines)
	s.startOperator()
	workers := s.create(s.workers(1, 1).WithoutMachines())
	member := workers.leaving[0]
	controller := s.deployOn(member, workers.App("machine-controller").Label("app", "machine-controller"))
	s.policy(`strategies: [Restart]`)
	report := s.watchWorkloads()

	s.mark(member)

	s.awaitEnd(workers, v1alpha1.OutcomeRestarted)
	s.must(controller.WaitReady(s.ctx))
	s.Expect(report(controller).Pods[0]).To(And(HaveField("Evicted", true), HaveField("EndedWithVM", false)))
}

func TestAHostDrainGoesAheadOfTheDeschedulersMarks(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 3))
	drained := workers.leaving[0]
	s.policy(`{strategies: [Delete], maxUnavailable: 1}`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)
	// Cordoned early, so that the first replacement does not land on the host to empty.
	s.must(s.Cordon(s.ctx, s.host))

	s.deschedule(workers.staying...)
	s.awaitEvacuations(workers.staying, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(statesOf(evacuations)).To(ConsistOf("Deleted", "BudgetExhausted", "BudgetExhausted"))
	})
	s.mark(drained)
	s.awaitBlocker(drained, v1alpha1.ReasonBudgetExhausted)
	s.releaseBoots(workers)

	evacuations := s.awaitOutcome(v1alpha1.OutcomeDeleted, slices.Concat(workers.leaving, workers.staying)...)
	slices.SortFunc(evacuations, func(a, b v1alpha1.Evacuation) int {
		first, _ := a.Status.TimeOf(v1alpha1.StepDeleted)
		second, _ := b.Status.TimeOf(v1alpha1.StepDeleted)
		return first.Compare(second)
	})
	descheduler, hostDrain := HaveField("Status.Source", v1alpha1.SourceDescheduler), HaveField("Status.Source", v1alpha1.SourceHostDrain)
	s.Expect(evacuations).To(HaveExactElements(descheduler, hostDrain, descheduler, descheduler))
	s.Expect(report().FewestServing).To(Equal(3))
}
