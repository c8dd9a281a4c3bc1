package e2e

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestReplaceKeepsCapacityWhenMostOfAPoolSharesAHost(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 1))
	app := s.deploy(workers.App("shop").Replicas(4).MinAvailable(3))
	s.policy(`{}`)
	generation := s.machineDeployment(workers).Generation
	report := s.watch(workers, app)
	s.holdBoots(workers)

	drained := s.drain()
	pending := v1alpha1.ReasonReplacementPending
	s.awaitBlockers(workers.leaving, pending, pending, pending)
	first := workers.leaving[0]
	s.awaitStatusAnnotation(first, pending)
	s.awaitEvent(first.Node, "Evacuating")
	s.Expect(s.node(first).Status.Conditions).To(ContainElement(HaveField("Type", v1alpha1.NodeEvacuating)))
	s.releaseBoots(workers)
	drained()

	evacuations := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report().FewestServing).To(Equal(4))
	s.Expect(report().FewestReadyPods).To(BeNumerically(">=", 3))
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
	s.Expect(report().CreatedMachines).To(HaveLen(3))
	s.Expect(s.machineDeployment(workers).Generation).To(Equal(generation), "the MachineDeployment's spec was written")
	s.Expect(evacuations[0].Status.PassedOver).To(ConsistOf(HaveField("Message", ContainSubstring("not live-migratable"))))
}

func TestReplaceNeverLeavesAOneNodeClusterWithoutANode(t *testing.T) {
	s := ownScene(t, withMachines)
	s.startOperator()
	workers := s.create(s.workers(1, 0))
	app := s.deploy(workers.App("shop"))
	only := workers.leaving[0]
	s.policy(`strategies: [Replace]`)
	var essential []*corev1.Pod
	for _, labels := range []map[string]string{{"app.kubernetes.io/name": "evacuator"}, {"app": "machine-controller"}} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, GenerateName: "essential-", Labels: labels},
			Spec:       corev1.PodSpec{NodeName: only.Node, Containers: []corev1.Container{{Name: "main", Image: "none"}}},
		}
		s.must(s.User.Create(s.ctx, pod))
		essential = append(essential, pod)
	}
	report := s.watch(workers, nil)
	// This stops machine-controller, whose own drain would evict the two pods next.
	const initializers = "machine-controller.kubermatic.io/initializers"
	s.must(fixture.Annotate(s.ctx, s.User, s.machine(only), initializers, "test"))

	drained := s.drain()
	s.awaitBlocker(only, v1alpha1.ReasonVMILeaving)
	for _, pod := range essential {
		s.Expect(s.User.Get(s.ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
		s.Expect(pod.DeletionTimestamp).To(BeNil(), "the pod with %v was evicted before the Machine's deletion", pod.Labels)
	}
	s.must(fixture.Annotate(s.ctx, s.User, s.machine(only), initializers, ""))

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.must(app.WaitReady(s.ctx))
	s.Expect(report().FewestServing).To(Equal(1))
	drained()
}

func TestMaxSurgeLimitsTheReplacementsThatBoot(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 0))
	s.policy(`{strategies: [Replace], maxSurge: 1}`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	drained := s.drain()
	s.awaitBlockers(workers.leaving, v1alpha1.ReasonReplacementPending, v1alpha1.ReasonSurgeExhausted, v1alpha1.ReasonSurgeExhausted)
	s.releaseBoots(workers)
	drained()

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report().MostBooting).To(Equal(1))
	s.Expect(report().FewestServing).To(Equal(3))
}

// awaitReplacement waits until a replacement boots for the member, and returns its Machine's name.
func (s *scene) awaitReplacement(member fixture.Member) string {
	s.t.Helper()
	var name string
	s.awaitEvacuations([]fixture.Member{member}, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(evacuations[0].Status.Blocker).To(HaveField("Message", ContainSubstring("booting: ")))
		_, name, _ = strings.Cut(evacuations[0].Status.Blocker.Message, "booting: ")
	})
	return name
}

func TestReplaceKeepsAScaleUpThatHappensMeanwhile(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	s.policy(`strategies: [Replace]`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.mark(workers.leaving...)
	s.awaitReplacement(workers.leaving[0])
	s.must(workers.Scale(s.ctx, 3))
	s.releaseBoots(workers)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(s.machineDeployment(workers).Spec.Replicas).To(HaveValue(BeEquivalentTo(3)))
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
	s.Expect(report().FewestServing).To(Equal(2))
}

func TestReplaceKeepsAScaleDownThatHappensMeanwhile(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	s.policy(`strategies: [Replace]`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.mark(workers.leaving...)
	replacement := fixture.Member{VMI: s.awaitReplacement(workers.leaving[0])}
	// As the cluster autoscaler does: annotate the Machine to remove, then lower the replicas.
	s.must(fixture.Annotate(s.ctx, s.User, s.machine(replacement), "cluster.k8s.io/delete-machine", "yes"))
	s.must(workers.Scale(s.ctx, 1))

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(s.machineDeployment(workers).Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving[0], replacement)))
	s.Expect(report().FewestServing).To(Equal(1))
}

func TestARolloutThatStartsDuringReplaceCompletes(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	s.policy(`strategies: [Replace]`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.mark(workers.leaving...)
	s.Eventually(s.VMI).WithArguments(s.ctx, s.awaitReplacement(workers.leaving[0])).ShouldNot(BeNil())
	s.patch(s.machineDeployment(workers), `{"spec":{"template":{"metadata":{"labels":{"release":"next"}}}}}`)
	s.releaseBoots(workers)

	s.Eventually(workers.Machines).WithArguments(s.ctx).Should(And(HaveLen(2), HaveEach(HaveField("Labels", HaveKey("release")))))
	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(s.machineDeployment(workers).Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	s.Expect(report().FewestServing).To(Equal(2))
}

func TestReplaceKeepsAnotherMachineOfThePoolThatHasAnError(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	s.policy(`strategies: [Replace]`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.mark(workers.leaving...)
	s.awaitReplacement(workers.leaving[0])
	s.breakMachine(workers.staying[0])
	s.releaseBoots(workers)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
}

// breakMachine gives a Machine an error, which makes it the first that its MachineSet would delete.
func (s *scene) breakMachine(member fixture.Member) {
	s.t.Helper()
	s.must(fixture.Annotate(s.ctx, s.User, s.machine(member), knob.MachineError, "the cloud provider timed out"))
	s.Eventually(func() *string { return s.machine(member).Status.ErrorMessage }).ShouldNot(BeNil())
}

func TestReplaceFallsBackToDeleteWhenTheReplacementNeverBoots(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	policy := s.policy(`strategies: [Replace, Delete]`)
	report := s.watch(workers, nil)
	s.must(workers.SetKnob(s.ctx, knob.MachineError, "the quota is used up"))

	drained := s.drain()
	s.awaitEvacuations(workers.leaving, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(evacuations[0].Status.Blocker).To(HaveField("Message", ContainSubstring("the quota is used up")))
	})
	s.patch(policy, `{"spec":{"replace":{"timeout":"1s"}}}`)
	drained()

	evacuation := s.awaitOutcome(v1alpha1.OutcomeDeleted, workers.leaving...)[0]
	s.Expect(evacuation.Status.PassedOver).To(gaveUp(v1alpha1.StrategyReplace, "the quota is used up"))
	s.must(workers.SetKnob(s.ctx, knob.MachineError, ""))
	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.Expect(report().CreatedMachines).To(HaveLen(1))
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
}

func TestReplaceAsTheLastStrategyWaitsAndSaysWhy(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	s.policy(`{strategies: [Replace], replace: {timeout: 1s}}`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.mark(workers.leaving...)
	s.awaitBlockers(workers.leaving, v1alpha1.ReasonReplacementTimedOut)
	s.releaseBoots(workers)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report().CreatedMachines).To(HaveLen(1))
	s.Expect(report().FewestServing).To(Equal(1))
}
