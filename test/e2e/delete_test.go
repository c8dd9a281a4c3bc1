package e2e

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

func TestWithoutAPolicyAllMachinesAreDeletedAtOnce(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 1))
	report := s.watch(workers, nil)
	s.holdBoots(workers)

	s.drain()()
	s.releaseBoots(workers)

	evacuations := s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
	s.Expect(report().FewestServing).To(Equal(1))
	s.Expect(evacuations).To(HaveEach(HaveField("Status.Source", v1alpha1.SourceHostDrain)))
	s.awaitEvent(evacuations[0].Name, "Deleted")
	s.Expect(s.kubectl("get", "evacuations", evacuations[0].Name)).To(
		MatchRegexp(`%s +%s +Succeeded +Deleted`, s.host, workers.leaving[0].Node))
}

func TestMinimalInfraRightsEmptyAHost(t *testing.T) {
	s := ownScene(t, withMachines)
	manager := s.startManager(s.withInfraAccount("watcher", harness.NoFeatures))
	workers := s.create(s.workers(1, 0).Migratable())
	s.policy(`{}`)

	drained := s.drain()

	evacuation := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0]
	s.Expect(evacuation.Status.Source).To(Equal(v1alpha1.SourceMark))
	s.Expect(evacuation.Status.PassedOver).To(ConsistOf(HaveField("Message", ContainSubstring("the infra kubeconfig may not"))))
	s.Expect(manager.Log()).To(ContainSubstring("A feature is off"))
	drained()
}

func TestDeleteTakesOneNodeAtATime(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 1))
	app := s.deploy(workers.App("shop").Replicas(4).MinAvailable(3))
	s.policy(`strategies: [Delete]`)
	report := s.watch(workers, app)
	s.holdBoots(workers)

	drained := s.drain()
	s.awaitEvacuations(workers.leaving, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(statesOf(evacuations)).To(ConsistOf("Deleted", "BudgetExhausted", "BudgetExhausted"))
	})
	s.releaseBoots(workers)
	drained()

	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(workers.leaving...)))
	s.Expect(report().FewestServing).To(Equal(3))
	s.Expect(report().FewestReadyPods).To(BeNumerically(">=", 3))
}

func TestNoPodMovesToANodeThatWillBeDrainedNext(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 1))
	app := s.deploy(workers.App("shop").Replicas(4))
	s.policy(`strategies: [Delete]`)

	var taintedAtFirstCordon []string
	cordonSeen := false
	nodes, err := harness.Follow(s.ctx, s.User, &corev1.NodeList{}, func(nodes []*corev1.Node) {
		if cordonSeen || !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return node.Spec.Unschedulable }) {
			return
		}
		cordonSeen = true
		for _, node := range nodes {
			if slices.Contains(node.Spec.Taints, corev1.Taint{Key: v1alpha1.EvacuatingTaint, Effect: corev1.TaintEffectPreferNoSchedule}) {
				taintedAtFirstCordon = append(taintedAtFirstCordon, node.Name)
			}
		}
	}, client.MatchingLabels{fixture.PoolLabel: workers.Name})
	s.must(err)
	placed := map[string]string{}
	pods, err := harness.Follow(s.ctx, s.User, &corev1.PodList{}, func(pods []*corev1.Pod) {
		for _, pod := range pods {
			placed[pod.Name] = pod.Spec.NodeName
		}
	}, client.MatchingLabels{fixture.AppLabel: app.Name})
	s.must(err)
	original, err := app.ReadyPods(s.ctx)
	s.must(err)

	// The pause holds the first evacuation until all three VMIs are marked, which can take a while in a
	// busy lab.
	s.must(fixture.Annotate(s.ctx, s.User, s.machineDeployment(workers), v1alpha1.PausedAnnotation, "until all VMIs are marked"))
	drained := s.drain()
	s.awaitBlockers(workers.leaving, v1alpha1.ReasonPaused, v1alpha1.ReasonPaused, v1alpha1.ReasonPaused)
	s.must(fixture.Annotate(s.ctx, s.User, s.machineDeployment(workers), v1alpha1.PausedAnnotation, ""))
	drained()
	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.must(app.WaitReady(s.ctx))

	s.must(nodes.Stop(s.ctx))
	s.must(pods.Stop(s.ctx))
	for _, pod := range original {
		delete(placed, pod.Name)
	}
	s.Expect(placed).NotTo(BeEmpty())
	for _, member := range workers.leaving {
		s.Expect(taintedAtFirstCordon).To(ContainElement(member.Node))
		s.Expect(placed).NotTo(ContainElement(member.Node))
	}
}

func TestBudgetsAlsoLimitEvictionsByTheDescheduler(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(2, 2))
	everyone := slices.Concat(workers.leaving, workers.staying)
	s.policy(`{strategies: [Delete], maxUnavailable: 26%}`)
	report := s.watch(workers, nil)

	s.deschedule(everyone...)

	evacuations := s.awaitOutcome(v1alpha1.OutcomeDeleted, everyone...)
	s.must(workers.WaitWhole(s.ctx))
	s.Expect(evacuations).To(HaveEach(HaveField("Status.Source", v1alpha1.SourceDescheduler)))
	s.Expect(report().FewestServing).To(BeNumerically(">=", 2), "26% of four nodes rounds up to two")
	s.Expect(report().DeletedMachines).To(Equal(machinesOf(everyone...)))
}

// deschedule tries to evict the members' launcher pods as the descheduler does, which marks their VMIs.
func (s *scene) deschedule(members ...fixture.Member) {
	s.t.Helper()
	for _, member := range members {
		launcher, err := s.Launcher(s.ctx, member.VMI)
		s.must(err)
		eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"requested-by": "sigs.k8s.io/descheduler"}}}
		s.Expect(s.Infra.SubResource("eviction").Create(s.ctx, launcher, eviction)).To(MatchError(apierrors.IsTooManyRequests, "IsTooManyRequests"))
	}
}
