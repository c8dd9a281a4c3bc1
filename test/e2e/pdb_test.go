package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// awaitBudgetStatus waits until a field of a PodDisruptionBudget's status has the value.
func (s *scene) awaitBudgetStatus(name, field, value string) {
	s.t.Helper()
	s.kubectl("wait", "poddisruptionbudget", name, "--for=jsonpath={.status."+field+"}="+value, "--timeout="+waitTimeout.String())
}

func TestAPDBHoldsForPodsThatReturnToTheCordonedNode(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(2, 1))
	// The scheduler prefers a node that has the image, so an evicted pod returns to its old node.
	// The image is huge because its weight is divided by the number of nodes in the shared cluster.
	for _, node := range s.nodes(workers) {
		s.must(s.User.Status().Patch(s.ctx, &node, client.RawPatch(types.MergePatchType,
			[]byte(`{"status":{"images":[{"names":["`+fixture.AppImage+`"],"sizeBytes":100000000000}]}}`))))
	}
	gateway := s.deploy(workers.App("gateway").Replicas(3).MinAvailable(2).StartDelay(time.Second).
		Tolerate(corev1.Toleration{Operator: corev1.TolerationOpExists}))
	// These pods keep both drains open until the gateway's have returned and are Ready.
	s.deploy(workers.App("slow").Replicas(3).MaxUnavailable(3).OnePerNode().ShutdownDelay(6 * time.Second))
	s.policy(`strategies: [Replace]`)
	report := s.watchWorkloads()

	s.mark(workers.leaving...)

	for _, member := range workers.leaving {
		s.awaitStatus(member, Or(HaveField("Outcome", v1alpha1.OutcomeReplaced), And(needAPerson(), haveBlockerNaming(gateway.Name))))
	}
	s.Expect(report(gateway).FewestReady).To(BeNumerically(">=", 2))
}

func TestAPDBHoldsForPodsThatArrivedDuringAPause(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	early := s.deploy(workers.App("early").MinAvailable(1))
	s.policy(`strategies: [Replace]`)
	s.mark(member)
	s.awaitBlocker(member, v1alpha1.ReasonPDBNeverAllows)

	s.must(fixture.Annotate(s.ctx, s.User, s.machineDeployment(workers), v1alpha1.PausedAnnotation, "an incident"))
	s.backdateCordon(s.awaitBlocker(member, v1alpha1.ReasonPaused), time.Hour)
	s.kubectl("uncordon", member.Node)
	late := s.deployOn(member, workers.App("late").MinAvailable(1))
	report := s.watchWorkloads()
	s.kubectl("cordon", member.Node)
	s.kubectl("delete", "poddisruptionbudget", early.BudgetName)
	s.must(fixture.Annotate(s.ctx, s.User, s.machineDeployment(workers), v1alpha1.PausedAnnotation, ""))

	s.awaitStatus(member, waitFor(v1alpha1.ReasonPDBNeverAllows, late.BudgetName))
	s.Expect(report(late).FewestReady).To(Equal(1))
	s.kubectl("delete", "poddisruptionbudget", late.BudgetName)
	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report(late).Pods[0]).To(And(HaveField("Evicted", true), HaveField("EndedWithVM", false)))
}

// backdateCordon makes an Evacuation's cordon look older, so that a test of a long pause need not wait.
func (s *scene) backdateCordon(evacuation v1alpha1.Evacuation, by time.Duration) {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		g.Expect(s.User.Get(s.ctx, client.ObjectKeyFromObject(&evacuation), &evacuation)).To(Succeed())
		for i, step := range evacuation.Status.Steps {
			if step.Name == v1alpha1.StepCordoned {
				evacuation.Status.Steps[i].Time = v1alpha1.NewInstant(step.Time.Add(-by))
			}
		}
		g.Expect(s.User.Status().Update(s.ctx, &evacuation)).To(Succeed())
	}).Should(Succeed())
}

// A database operator guards its primary with a PodDisruptionBudget that allows nothing, and moves
// that role to another pod once it sees the cordon.
func TestAPDBThatAnOperatorOwnsNeedsNoPerson(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	// The ConfigMap takes the place of the operator's custom resource.
	database := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.AppNamespace, Name: s.Name + "-database"}}
	s.createObject(database)
	owners := []metav1.OwnerReference{*metav1.NewControllerRef(database, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	isPrimary := map[string]string{fixture.AppLabel: database.Name, "role": "primary"}
	primary := s.barePod(workers, "database-1")
	primary.OwnerReferences, primary.Labels = owners, isPrimary
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.AppNamespace, Name: database.Name + "-primary", OwnerReferences: owners},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: isPrimary}},
	}
	s.createObject(budget)
	s.createObject(primary)
	s.awaitPod(primary, Satisfy(harness.PodServes))
	s.awaitBudgetStatus(budget.Name, "currentHealthy", "1")
	s.policy(`strategies: [Replace]`)
	statuses := s.watchEvacuations(member)

	s.mark(member)
	s.awaitStatus(member, And(HaveField("Phase", v1alpha1.PhaseDraining), haveBlockerNaming(budget.Name)))
	s.Expect(s.node(member).Spec.Unschedulable).To(BeTrue())
	s.patch(primary, `{"metadata":{"labels":{"role":"replica"}}}`)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	seen := statuses()
	s.Expect(seen).To(ContainElement(waitFor(v1alpha1.ReasonPDBBlocked, budget.Name)))
	s.Expect(seen).NotTo(ContainElement(Or(needAPerson(), haveCondition(v1alpha1.ConditionUndrainable), haveBlockerNaming("relax"))))
}

func TestAPDBThatGuardsAnUnreadyPodIsReportedWithItsFix(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	broken := s.deployWithoutWaiting(workers.App("broken").Replicas(2).MaxUnavailable(1).Annotation(knob.FailsReadiness, "true"))
	s.Eventually(broken.Pods).WithArguments(s.ctx).Should(And(HaveLen(2), HaveEach(HaveField("Status.Phase", corev1.PodRunning))))
	s.awaitBudgetStatus(broken.BudgetName, "expectedPods", "2")
	s.policy(`strategies: [Replace]`)

	s.mark(member)
	s.awaitStatus(member, And(haveBlockerNaming(broken.BudgetName), haveBlockerNaming("unhealthyPodEvictionPolicy"), haveBlockerNaming("AlwaysAllow")))
	s.kubectl("patch", "poddisruptionbudget", broken.BudgetName, "--type=merge", `--patch={"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
}
