package e2e

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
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

func TestAForcedPodGetsItsGracePeriod(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	db := s.deploy(workers.App("db").MinAvailable(1).GracePeriod(30 * time.Second).ShutdownDelay(6 * time.Second))
	policy := s.policy(`{strategies: [Replace], deadline: 1h, onDeadline: Force}`)
	report := s.watchWorkloads()

	s.mark(member)
	s.awaitBlocker(member, v1alpha1.ReasonPDBNeverAllows)
	s.patch(policy, `{"spec":{"deadline":"1s"}}`)

	evacuation := s.awaitEnd(workers, v1alpha1.OutcomeForced)[0]
	s.Expect(report(db).Pods[0]).To(And(HaveField("EndedWithVM", false), HaveField("Phase", corev1.PodSucceeded)))
	s.Expect(s.workloadState(evacuation, db)).To(Equal("Forced"))
}

func TestANoticeEndsEarlyEnoughForAGracefulDrainBeforeAForcingDeadline(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(2, 0))
	shop := s.deploy(workers.App("shop").Replicas(2).MinAvailable(1).OnePerNode().StartDelay(time.Second))
	s.policy(`{strategies: [Replace], notice: 24h}`)
	report := s.watchWorkloads()
	request := func(deadline *metav1.Time) {
		for _, member := range workers.leaving {
			vmi := s.vmi(member)
			text, err := json.Marshal(v1alpha1.Request{VMIUID: vmi.UID, Host: s.host, At: metav1.Now(), Deadline: deadline})
			s.must(err)
			s.must(fixture.Annotate(s.ctx, s.Infra, vmi, v1alpha1.RequestAnnotation, string(text)))
		}
	}
	s.must(s.Cordon(s.ctx, s.host))
	request(nil)
	for _, member := range workers.leaving {
		s.awaitBlocker(member, v1alpha1.ReasonNoticePeriod)
	}

	// The replacements are ready, so the half of this time that the notice gives up is all for the two drains.
	request(new(metav1.NewTime(time.Now().Add(90 * time.Second))))

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report(shop)).To(And(HaveField("FewestReady", 1), HaveField("Evictions", 2)))
}
