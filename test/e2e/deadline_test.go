package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

func TestAPDBThatCanNeverAllowAnEvictionIsReportedAtOnce(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	app := s.deploy(workers.App("database").MinAvailable(1))
	s.policy(`{}`)
	s.holdBoots(workers)

	drained := s.drain()
	s.awaitEvacuations(workers.leaving, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(meta.FindStatusCondition(evacuations[0].Status.Conditions, v1alpha1.ConditionUndrainable)).
			To(HaveField("Message", ContainSubstring(app.BudgetName)), "the warning must not wait for the replacement")
	})
	s.releaseBoots(workers)
	s.Expect(s.awaitBlocker(member, v1alpha1.ReasonPDBNeverAllows).Status.Blocker.Message).To(ContainSubstring(app.BudgetName))
	s.awaitStatusAnnotation(member, v1alpha1.ReasonPDBNeverAllows)
	s.Expect(s.vmi(member).Annotations[v1alpha1.StatusAnnotation]).NotTo(ContainSubstring(app.Name))

	s.kubectl("delete", "poddisruptionbudget", app.BudgetName)
	drained()
	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
}

func TestAForcingDeadlineSurvivesAManagerRestart(t *testing.T) {
	s := ownScene(t, withMachines)
	// With leader election, the restarted manager would wait 15 seconds for the old lease to expire.
	manager := s.startOperator("--leader-elect=false")
	workers := s.create(s.workers(1, 1))
	member := workers.leaving[0]
	app := s.deployOn(member, workers.App("database").MinAvailable(1))
	policy := s.policy(`{strategies: [Delete], deadline: 1h, onDeadline: Force}`)

	drained := s.drain()
	startedAt := s.awaitBlocker(member, v1alpha1.ReasonPDBNeverAllows).Spec.StartedAt.Time
	manager.Kill()
	// The deadline is shortened only now, so that it cannot pass before the manager is killed.
	deadline := time.Since(startedAt).Round(time.Second) + 3*time.Second
	s.patch(policy, `{"spec":{"deadline":%q}}`, deadline)
	s.must(manager.Restart(s.ctx))

	evacuation := s.awaitEnd(workers, v1alpha1.OutcomeForced)[0]
	s.Expect(evacuation.Status.ForceAt.Time).To(BeTemporally("~", startedAt.Add(deadline), time.Second))
	forcedAt, _ := evacuation.Status.TimeOf(v1alpha1.StepForced)
	s.Expect(forcedAt).To(BeTemporally(">=", startedAt.Add(deadline)))
	s.must(app.WaitReady(s.ctx))
	drained()
}
