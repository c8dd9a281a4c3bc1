package e2e

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// startUpTaint is on a new node until its network agent runs.
const startUpTaint = "node.cilium.io/agent-not-ready"

// removeStartUpTaint does what the network agent would, for the nodes that have joined and those to come.
func (s *scene) removeStartUpTaint(p *pool) {
	s.t.Helper()
	s.must(p.SetKnob(s.ctx, knob.NodeTaints, ""))
	s.Eventually(func(g Gomega) {
		for _, node := range s.nodes(p) {
			if i := slices.IndexFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == startUpTaint }); i >= 0 {
				node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
				g.Expect(s.User.Update(s.ctx, &node)).To(Succeed())
			}
		}
	}).Should(Succeed())
}

func TestReplaceWaitsWhileTheReplacementsHaveAStartUpTaint(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 0))
	shop := s.deploy(workers.App("shop").Replicas(3).OnePerNode())
	s.policy(`strategies: [Replace, Delete]`)
	s.must(workers.SetKnob(s.ctx, knob.NodeTaints, startUpTaint+"=true:NoSchedule"))
	report := s.watchWorkloads()

	s.mark(workers.leaving...)
	for _, member := range workers.leaving {
		s.awaitStatus(member, waitFor(v1alpha1.ReasonReplacementPending, startUpTaint))
	}
	s.Eventually(s.nodes).WithArguments(workers).Should(HaveLen(6))
	s.Expect(report(shop).FewestReady).To(Equal(3))
	s.removeStartUpTaint(workers)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.must(shop.WaitReady(s.ctx))
	s.Expect(report(shop).FewestReady).To(Equal(2))
}

func TestANodeWithAStartUpTaintDoesNotFreeTheBudget(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(3, 0))
	shop := s.deploy(workers.App("shop").Replicas(3).OnePerNode())
	s.policy(`{strategies: [Delete], maxUnavailable: 1}`)
	s.must(workers.SetKnob(s.ctx, knob.NodeTaints, startUpTaint+"=true:NoSchedule"))
	report := s.watchWorkloads()
	oneHasGone := func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(statesOf(evacuations)).To(ConsistOf("Deleted", "BudgetExhausted", "BudgetExhausted"))
	}

	s.mark(workers.leaving...)
	s.awaitNewNode(workers)
	s.Consistently(s.nodes, 3*time.Second, time.Second).WithArguments(workers).Should(
		WithTransform(func(nodes []corev1.Node) int {
			return harness.Count(nodes, func(node corev1.Node) bool { return harness.Serves(&node) })
		}, Equal(3)), "two old nodes and the tainted one must stay as they are")
	s.awaitEvacuations(workers.leaving, oneHasGone)
	s.removeStartUpTaint(workers)

	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
	s.must(shop.WaitReady(s.ctx))
	s.Expect(report(shop).FewestReady).To(Equal(2))
}

func TestReplaceWaitsForMinReadySecondsAndKeepsTheIdleReplacement(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 2))
	old := workers.leaving[0]
	s.policy(`strategies: [Replace]`)
	// The pool's own nodes have been Ready for long enough, and a new one will not be during this test.
	readyLongAgo := []byte(`{"status":{"conditions":[{"type":"Ready","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`)
	for _, node := range s.nodes(workers) {
		s.must(s.User.Status().Patch(s.ctx, &node, client.RawPatch(types.StrategicMergePatchType, readyLongAgo)))
	}
	s.patch(s.machineDeployment(workers), `{"spec":{"minReadySeconds":3600}}`)

	s.mark(old)
	replacement := fixture.Member{Node: s.awaitNewNode(workers).Name}
	s.Eventually(func(g Gomega) {
		s.Expect(s.node(old).Spec.Unschedulable).To(BeFalse(), "the old node was cordoned before its replacement was available")
		g.Expect(s.node(replacement).Annotations).To(HaveKeyWithValue("cluster-autoscaler.kubernetes.io/scale-down-disabled", "true"))
	}).Should(Succeed())
	s.Consistently(s.node, 2*time.Second, 500*time.Millisecond).WithArguments(old).Should(HaveField("Spec.Unschedulable", false))
	s.awaitBlocker(old, v1alpha1.ReasonReplacementPending)
	s.patch(s.machineDeployment(workers), `{"spec":{"minReadySeconds":1}}`)

	s.Expect(s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0].Status.ReplacementNode).To(Equal(replacement.Node))
}

func TestDeleteAsksForAPersonBeforeItCordonsTheOnlyWorker(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	only := workers.leaving[0]
	dns := s.deploy(workers.App("coredns").Replicas(2).MinAvailable(1))
	policy := s.policy(`strategies: [Delete]`)
	report := s.watchWorkloads()

	s.mark(only)
	s.awaitStatus(only, And(waitFor(v1alpha1.ReasonNoRoomForPods, dns.Name), needAPerson()))
	s.Expect(s.node(only).Spec.Unschedulable).To(BeFalse())
	s.Expect(report(dns).FewestReady).To(Equal(2))
	s.patch(policy, `{"spec":{"strategies":["Replace","Delete"]}}`)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report(dns).FewestReady).To(Equal(1))
}
