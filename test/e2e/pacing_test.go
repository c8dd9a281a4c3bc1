package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestAWorkloadWithoutAPDBLosesOnePodAtATime(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 0))
	shop := s.deploy(workers.App("shop").Replicas(3).OnePerNode().StartDelay(3 * time.Second).ShutdownDelay(time.Second))
	s.policy(`{}`)
	report, statuses := s.watchWorkloads(), s.watchEvacuations(workers.leaving...)
	// The three replacements become Ready together, so that nothing else spaces the drains out.
	s.holdBoots(workers)

	s.mark(workers.leaving...)
	s.Eventually(workers.Machines).WithArguments(s.ctx).Should(HaveLen(6))
	s.releaseBoots(workers)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.must(shop.WaitReady(s.ctx))
	s.Expect(report(shop).FewestReady).To(Equal(2))
	s.Expect(report(shop).Evictions).To(Equal(3))
	s.Expect(statuses()).To(ContainElement(waitFor(v1alpha1.ReasonWorkloadsRecovering, shop.Name)))
}

func TestWithoutSurgeASingleReplicaIsEvictedAndListedAsMoved(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	wiki := s.deploy(workers.App("wiki"))
	s.policy(`strategies: [Replace]`)
	report := s.watchWorkloads()

	s.mark(workers.leaving...)

	evacuation := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0]
	s.must(wiki.WaitReady(s.ctx))
	s.Expect(report(wiki)).To(And(HaveField("FewestReady", 0), HaveField("Evictions", 1)))
	s.Expect(s.workloadState(evacuation, wiki)).To(Equal("Moved"))
}

func TestSurgeKeepsASingleReplicaServing(t *testing.T) {
	t.Parallel()
	for name, guarded := range map[string]bool{"without a PDB": false, "under minAvailable 1": true} {
		t.Run(name, func(t *testing.T) {
			s := sharedScene(t)
			workers := s.create(s.workers(1, 0))
			builder := workers.App("wiki").StartDelay(2 * time.Second)
			if guarded {
				builder.MinAvailable(1)
			}
			wiki := s.deploy(builder)
			s.policy(`{strategies: [Replace], drain: {surge: SingleReplica}}`)
			report := s.watchWorkloads()

			s.mark(workers.leaving...)

			evacuation := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0]
			s.Expect(report(wiki)).To(And(HaveField("FewestReady", 1), HaveField("Pods", HaveLen(2))))
			s.Expect(s.onlyPod(wiki).Spec.NodeName).To(Equal(evacuation.Status.ReplacementNode))
			s.Expect(s.workloadState(evacuation, wiki)).To(Equal("Moved"))
			s.Expect(s.kubectl("get", "deployment", wiki.Name, "--output=jsonpath={.metadata.generation}")).To(Equal("1"), "the Deployment's spec was written")
		})
	}
}

func TestCancelPutsASurgedPodBackIntoItsReplicaSet(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	// Only the first pod ever starts, so the surge lasts until the cancel.
	wiki := s.deployWithoutWaiting(workers.App("wiki").StartDelay(time.Hour))
	original := s.onlyPod(wiki)
	s.must(fixture.Annotate(s.ctx, s.User, original, knob.StartDelay, "0s"))
	s.must(wiki.WaitReady(s.ctx))
	s.policy(`{strategies: [Replace], drain: {surge: SingleReplica}}`)
	report := s.watchWorkloads()

	s.mark(member)
	s.awaitStatus(member, waitFor(v1alpha1.ReasonPodSurging, wiki.Name))
	s.Eventually(wiki.Pods).WithArguments(s.ctx).Should(HaveLen(2))
	s.clearMark(member)

	s.awaitEnd(workers, v1alpha1.OutcomeCancelled)
	kept := s.onlyPod(wiki)
	s.Expect(kept.UID).To(Equal(original.UID))
	s.Expect(kept.Labels).To(And(HaveKey(appsv1.DefaultDeploymentUniqueLabelKey), Equal(original.Labels)))
	s.Expect(kept.Annotations).To(Equal(original.Annotations))
	s.Expect(metav1.GetControllerOf(kept)).To(Equal(metav1.GetControllerOf(original)))
	s.Expect(report(wiki).FewestReady).To(Equal(1))
}
