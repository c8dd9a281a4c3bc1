package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func (s *scene) drainRule(app *fixture.App, behavior clusterv1.MachineDrainRuleDrainBehavior, order *int32, machines ...clusterv1.MachineDrainRuleMachineSelector) {
	s.t.Helper()
	s.must(s.Management.Create(s.ctx, &clusterv1.MachineDrainRule{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Managed.Namespace, Name: app.Name},
		Spec: clusterv1.MachineDrainRuleSpec{
			Drain:    clusterv1.MachineDrainRuleDrainConfig{Behavior: behavior, Order: order},
			Machines: machines,
			Pods:     []clusterv1.MachineDrainRulePodSelector{{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{fixture.AppLabel: app.Name}}}},
		},
	}))
}

// The strategy is Restart, so that no drain but Evacuator's own can have kept the rules.
func TestClusterAPIDrainLabelsAndRulesAreKept(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	member := workers.leaving[0]
	s.kubectl("cordon", workers.staying[0].Node)
	var (
		skippedByLabel = s.deploy(workers.App("skipped-by-label").Label(clusterv1.PodDrainLabel, "skip"))
		skippedByRule  = s.deploy(workers.App("skipped-by-rule"))
		awaitedByLabel = s.deploy(workers.Job("awaited-by-label").RunTime(time.Hour).Label(clusterv1.PodDrainLabel, "wait-completed"))
		awaitedByRule  = s.deploy(workers.Job("awaited-by-rule").RunTime(time.Hour))
		first          = s.deploy(workers.App("first").ShutdownDelay(2 * time.Second))
		plain          = s.deploy(workers.App("plain"))
		last           = s.deploy(workers.App("last"))
	)
	s.kubectl("uncordon", workers.staying[0].Node)
	s.drainRule(skippedByLabel, clusterv1.MachineDrainRuleDrainBehaviorDrain, nil) // The label outranks it.
	s.drainRule(skippedByRule, clusterv1.MachineDrainRuleDrainBehaviorSkip, nil)
	s.drainRule(awaitedByRule, clusterv1.MachineDrainRuleDrainBehaviorWaitCompleted, nil)
	s.drainRule(first, clusterv1.MachineDrainRuleDrainBehaviorDrain, new(int32(-10)))
	s.drainRule(last, clusterv1.MachineDrainRuleDrainBehaviorDrain, new(int32(10)))
	s.policy(`strategies: [Restart]`)
	report := s.watchWorkloads()

	s.request(member)
	s.Eventually(report).WithArguments(plain).Should(HaveField("Evictions", 1))
	for _, job := range []*fixture.App{awaitedByLabel, awaitedByRule} {
		s.awaitStatus(member, haveBlockerNaming(job.Name))
		s.must(fixture.Annotate(s.ctx, s.User, s.onlyPod(job), knob.RunTime, "0s"))
	}

	s.awaitEnd(workers, v1alpha1.OutcomeRestarted)
	s.Expect(report(plain).Pods[0].DeletedAt).To(BeTemporally(">", report(first).Pods[0].EndedAt))
	s.Expect(report(last).Evictions).To(Equal(1))
	for _, job := range []*fixture.App{awaitedByLabel, awaitedByRule} {
		s.Expect(report(job).Pods).To(ConsistOf(And(HaveField("Evicted", false), HaveField("Phase", corev1.PodSucceeded))))
		s.Expect(report(last).Pods[0].DeletedAt).To(BeTemporally(">", report(job).Pods[0].EndedAt))
	}
	for _, app := range []*fixture.App{skippedByLabel, skippedByRule} {
		s.Expect(report(app).Pods[0]).To(And(HaveField("Evicted", false), HaveField("EndedWithVM", true)))
	}
}
