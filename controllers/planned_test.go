package controllers_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
)

// plan gives notice of a maintenance, as the hub does.
func (tn *tenant) plan(notBefore time.Time, workers ...*worker) {
	tn.t.Helper()
	for _, w := range workers {
		tn.annotate(infra, w.vmi, v1alpha1.PlannedAnnotation,
			fmt.Sprintf(`{"vmiUID":%q,"host":%q,"maintenance":"kernel","notBefore":%q}`, w.vmi.UID, host, notBefore.Format(time.RFC3339)))
	}
}

func (tn *tenant) nodeComesTo(w *worker, matchers ...types.GomegaMatcher) {
	tn.t.Helper()
	tn.Eventually(func() *corev1.Node { return current(tn, user, w.node) }).Should(And(matchers...))
}

func plannedCondition() types.GomegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", corev1.NodeMaintenancePlanned), HaveField("Status", corev1.ConditionTrue))))
}

func plannedTaint() types.GomegaMatcher {
	return HaveField("Spec.Taints", ContainElement(HaveField("Key", v1alpha1.PlannedTaint)))
}

func (tn *tenant) nodeIsUntouched(w *worker) {
	tn.t.Helper()
	tn.Expect(current(tn, user, w.node).ResourceVersion).To(Equal(w.node.ResourceVersion), "Node %s was changed", w.node.Name)
}

func TestAPlannedMaintenanceShowsOnTheNodeUntilItsVMHasMoved(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], notice: 1h}")
	w, other := tn.addWorker("a"), tn.addWorker("other")
	tn.start()
	tn.plan(time.Now().Add(time.Hour), w)
	tn.nodeComesTo(w, plannedCondition(), Not(plannedTaint()),
		HaveField("Status.Conditions", ContainElements(HaveField("Type", corev1.NodeReady), HaveField("Message", ContainSubstring(`maintenance "kernel"`)))))

	tn.plan(time.Now().Add(2*time.Second), w)
	tn.nodeComesTo(w, plannedCondition(), plannedTaint())
	tn.mark(other)
	tn.nodeComesTo(other, plannedTaint(), HaveField("Spec.Taints", ContainElement(HaveField("Key", v1alpha1.EvacuatingTaint))), Not(plannedCondition()))

	tn.patch(infra, w.vmi, `{"status":{"nodeName":"host-8"}}`)
	tn.nodeComesTo(w, Not(plannedCondition()), Not(plannedTaint()))
	tn.nodeComesTo(other, Not(plannedTaint()))
	tn.hasNoRecord(w)
}

func TestANoticeThatEndedWhileTheManagerWasDownIsTakenBack(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Delete]")
	withdrawn, gone, stands := tn.addWorker("withdrawn"), tn.addWorker("gone"), tn.addWorker("stands")
	tn.plan(time.Now(), withdrawn, gone, stands)
	tn.start()
	for _, w := range []*worker{withdrawn, gone, stands} {
		tn.nodeComesTo(w, plannedCondition(), plannedTaint())
	}
	tn.stop()
	tn.unannotate(infra, withdrawn.vmi, v1alpha1.PlannedAnnotation)
	tn.remove(infra, gone.vmi)
	stands.node = current(tn, user, stands.node)

	tn.start()
	tn.nodeComesTo(withdrawn, Not(plannedCondition()), Not(plannedTaint()))
	tn.nodeComesTo(gone, Not(plannedCondition()), Not(plannedTaint()))
	tn.stop()
	tn.nodeIsUntouched(stands)

	tn.start(func(o *controllers.Options) { o.WindDown = true })
	tn.nodeComesTo(stands, Not(plannedCondition()), Not(plannedTaint()))
}

func TestNoticesThatAreNotOursToShow(t *testing.T) {
	tn := newTenant(t)
	foreign, announced := tn.draftWorker("foreign"), tn.draftWorker("announced")
	foreign.vmi.Labels["cluster.x-k8s.io/cluster-name"] = "another"
	announced.node.Status.Conditions = append(announced.node.Status.Conditions, corev1.NodeCondition{
		Type: corev1.NodeMaintenancePlanned, Status: corev1.ConditionTrue, Reason: "Upgrade", LastTransitionTime: metav1.Now(),
	})
	malformed, ours := tn.addWorker("malformed"), tn.addWorker("ours")
	tn.annotate(infra, malformed.vmi, v1alpha1.PlannedAnnotation, fmt.Sprintf(`{"vmiUID":%q,"host":%q,"maintenance":"\u001b[2J","notBefore":"2020-01-01T00:00:00Z"}`, malformed.vmi.UID, host))
	tn.plan(time.Now(), tn.add(foreign), tn.add(announced), ours)

	tn.start(func(o *controllers.Options) { o.DryRun = true })
	marked := tn.addWorker("marked")
	tn.mark(marked)
	tn.waits(marked, v1alpha1.ReasonDryRun)
	tn.stop()
	tn.nodeIsUntouched(ours)

	tn.start()
	tn.nodeComesTo(ours, plannedCondition(), Not(plannedTaint()))
	tn.unannotate(infra, announced.vmi, v1alpha1.PlannedAnnotation)
	tn.unannotate(infra, ours.vmi, v1alpha1.PlannedAnnotation)
	tn.nodeComesTo(ours, Not(plannedCondition()))
	for _, w := range []*worker{foreign, announced, malformed} {
		tn.nodeIsUntouched(w)
	}
}
