package e2e

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestAFinishedPodWithAFinalizerDoesNotHoldTheHost(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	build := s.barePod(workers, "build")
	build.Finalizers, build.Annotations = []string{"example.com/report"}, map[string]string{knob.ExitCode: "0"}
	build.Spec.RestartPolicy = corev1.RestartPolicyNever
	s.createObject(build)
	t.Cleanup(func() { s.patch(build, `{"metadata":{"finalizers":null}}`) })
	s.awaitPod(build, HaveField("Status.Phase", corev1.PodSucceeded))
	s.policy(`strategies: [Replace]`)

	s.mark(workers.leaving...)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.awaitPod(build, HaveField("Finalizers", ConsistOf("example.com/report")))
}

func TestOtherToolsAnnotationsHoldTheDrainForAJobButNotForAServer(t *testing.T) {
	t.Parallel()
	for tool, annotation := range map[string]struct{ key, value string }{
		"Karpenter":          {"karpenter.sh/do-not-disrupt", "true"},
		"cluster autoscaler": {"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
	} {
		t.Run(tool, func(t *testing.T) {
			s := sharedScene(t)
			workers := s.create(s.workers(1, 0))
			member := workers.leaving[0]
			training := s.deploy(workers.Job("training").RunTime(time.Hour).Annotation(annotation.key, annotation.value))
			server := s.deploy(workers.App("server").Annotation(annotation.key, annotation.value))
			s.policy(`{strategies: [Replace], deadline: 2h}`)
			report := s.watchWorkloads()

			s.mark(member)
			s.awaitStatus(member, waitFor(v1alpha1.ReasonHeld, training.Name))
			s.must(fixture.Annotate(s.ctx, s.User, s.onlyPod(training), knob.RunTime, "0s"))

			s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
			s.Expect(report(training).Pods).To(ConsistOf(HaveField("Phase", corev1.PodSucceeded)))
			s.Expect(report(server).Evictions).To(Equal(1))
		})
	}
}

func TestAQueueOfJobsWithHoldsDoesNotHoldTheNodeForEver(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	// Each Job has one pod on the node at a time and more that wait. Their run times differ, so that the node is never idle.
	queue := func(name string, runTime time.Duration) *fixture.App {
		return s.deployWithoutWaiting(workers.Job(name).Replicas(3).Completions(1000).OnePerNode().RunTime(runTime).
			Annotation(v1alpha1.HoldUntilAnnotation, "2099-01-01T00:00:00Z"))
	}
	short, long := queue("short", 3100*time.Millisecond), queue("long", 4700*time.Millisecond)
	s.Eventually(long.ReadyPods).WithArguments(s.ctx).ShouldNot(BeEmpty())
	s.policy(`{strategies: [Replace], deadline: 2h}`)
	report, statuses := s.watchWorkloads(), s.watchEvacuations(member)

	s.mark(member)

	status := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0].Status
	pods := slices.Concat(report(short).Pods, report(long).Pods)
	s.Expect(pods).To(HaveEach(And(HaveField("Phase", Not(Equal(corev1.PodFailed))), HaveField("EndedWithVM", false))))
	// The drain could also begin by luck, in a moment without a running pod. It would have been held before its cordon until then.
	s.Expect(statuses()).NotTo(ContainElement(And(waitFor(v1alpha1.ReasonHeld, ""), HaveField("Phase", Not(Equal(v1alpha1.PhaseDraining))))))
	cordonedAt, _ := status.TimeOf(v1alpha1.StepCordoned)
	startedLater := harness.Count(pods, func(pod harness.PodHistory) bool { return pod.Node == member.Node && pod.ReadyAt.After(cordonedAt) })
	s.Expect(startedLater).To(BeNumerically("<=", 2), "only a pod of each Job that was already being scheduled may still start")
}
