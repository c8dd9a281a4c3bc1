package e2e

import (
	"slices"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

func TestClusterAPIReplaceComesBeforeTheDrainAndWritesNoReplicas(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(2, 0))
	app := s.deploy(workers.App("shop").Replicas(2))
	s.policy(`strategies: [Replace]`)
	deployment, set := managed[clusterv1.MachineDeployment](s, workers.Name), s.setOf(workers.leaving[0])
	report := s.watch(workers, app)

	s.request(workers.leaving...)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report().FewestServing).To(Equal(2))
	s.Expect(report().FewestReadyPods).To(BeNumerically(">=", 1))
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
	s.Expect(report().CreatedMachines).To(HaveLen(2))
	s.Expect(managed[clusterv1.MachineDeployment](s, deployment.Name).Generation).To(Equal(deployment.Generation))
	s.Expect(managed[clusterv1.MachineSet](s, set.Name).Generation).To(Equal(set.Generation))
}

func TestClusterAPIAMachineThatItsSetLabelsAgainIsDetachedAgain(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	s.policy(`strategies: [Replace]`)
	report := s.watch(workers, nil)
	var attached []bool // the old Machine's states, without repeats
	follower, err := harness.Follow(s.ctx, s.Management, &clusterv1.MachineList{}, func(machines []*clusterv1.Machine) {
		for _, machine := range machines {
			attached = slices.Compact(append(attached, metav1.HasLabel(machine.ObjectMeta, clusterv1.MachineDeploymentUniqueLabel)))
		}
	}, client.MatchingFields{"metadata.name": member.VMI})
	s.must(err)

	held, release := s.holdTheSetsWrites(workers)
	touches := 0
	s.Eventually(func() bool {
		touches++ // A set writes to a Machine again after any change to it.
		s.must(fixture.Annotate(s.ctx, s.Management, s.managedMachine(member), "touched", strconv.Itoa(touches)))
		return held.Load()
	}).Should(BeTrue())
	s.request(member)
	s.Eventually(workers.ListMachines).WithArguments(s.ctx).Should(ConsistOf(HaveField("Detached", true)))
	release()

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.must(follower.Stop(s.ctx))
	s.Expect(len(attached)).To(BeNumerically(">=", 4), "the set did not put the label back")
	s.Expect(report()).To(And(HaveField("FewestServing", 1), HaveField("CreatedMachines", HaveLen(1)), HaveField("DeletedMachines", ConsistOf(member.VMI))))
}

func TestClusterAPIACancelKeepsTheOldMachine(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	// Left to itself, a set with one Machine too many would now delete the old one.
	s.patchManaged(managed[clusterv1.MachineDeployment](s, workers.Name), `{"spec":{"deletion":{"order":"Oldest"}}}`)
	app := s.deploy(workers.App("database").MinAvailable(1))
	s.policy(`strategies: [Replace]`)
	report := s.watch(workers, app)

	s.request(member)
	s.awaitBlocker(member, v1alpha1.ReasonPDBNeverAllows)
	s.withdraw(member)

	s.awaitEnd(workers, v1alpha1.OutcomeCancelled)
	s.Expect(report().CreatedMachines).To(HaveLen(1))
	s.Expect(report().DeletedMachines).To(Equal(report().CreatedMachines))
	s.Expect(report()).To(And(HaveField("FewestServing", 1), HaveField("FewestReadyPods", 1)))
}

func TestClusterAPIARolloutInMidReplacementCompletes(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	s.policy(`strategies: [Replace]`)
	oldSet := s.setOf(member).Name
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.request(member)
	replacement := s.awaitReplacement(member)
	s.must(workers.RollOut(s.ctx))
	s.Eventually(report).Should(HaveField("CreatedMachines", HaveLen(2)))
	s.releaseBoots(workers)

	s.Eventually(workers.ListMachines).WithArguments(s.ctx).Should(ConsistOf(HaveField("GetName()", Not(HavePrefix(oldSet)))))
	// The old Machine goes with its set, unless Evacuator is quicker.
	ended := s.awaitEvacuations(workers.leaving, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(evacuations[0].Status.Outcome).To(BeElementOf(v1alpha1.OutcomeReplaced, v1alpha1.OutcomeRemovedExternally))
	})
	s.awaitEnd(workers, ended[0].Status.Outcome)
	s.Expect(report().FewestServing).To(Equal(1))
	s.Expect(report().DeletedMachines).To(ConsistOf(member.VMI, replacement))
}

func TestClusterAPIAScaleDownInMidReplacementIsKept(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	member := workers.leaving[0]
	s.awaitMachineCondition(workers.staying[0], clusterv1.MachineAvailableCondition, metav1.ConditionTrue)
	s.policy(`strategies: [Replace]`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.request(member)
	replacement := s.awaitReplacement(member)
	s.must(workers.Scale(s.ctx, 1))

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(workers.Members(s.ctx)).To(Equal(workers.staying))
	s.Expect(report().DeletedMachines).To(ConsistOf(member.VMI, replacement))
	s.Expect(report().FewestServing).To(Equal(1))
}

func TestClusterAPIASetThatMayCreateNoMachineGetsTheNextStrategy(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0).InPlace())
	s.must(fixture.Annotate(s.ctx, s.Management, s.setOf(workers.leaving[0]), clusterv1.DisableMachineCreateAnnotation, "true"))
	s.policy(`strategies: [Replace, Restart]`)
	report := s.watch(workers, nil)

	s.request(workers.leaving...)

	evacuation := s.awaitEnd(workers, v1alpha1.OutcomeRestarted)[0]
	s.Expect(evacuation.Status.PassedOver).To(ConsistOf(And(
		HaveField("Strategy", v1alpha1.StrategyReplace), HaveField("Message", ContainSubstring(clusterv1.DisableMachineCreateAnnotation)))))
	s.Expect(report().DeletedMachines).To(BeEmpty())
}
