package clusterapi_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/test/lab/clusterapi"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func (w *world) pauseSetOf(machine string) {
	w.t.Helper()
	w.annotate(w.setOf(machine), clusterv1.PausedAnnotation, "true")
	w.Eventually(w.setOf).WithArguments(machine).Should(haveCondition(clusterv1.PausedCondition, metav1.ConditionTrue))
}

func (w *world) bootID(node string) string {
	w.t.Helper()
	return w.node(node).Status.NodeInfo.BootID
}

func TestOnlyItsOwnPauseKeepsASetFromReplacing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	old := w.create()
	deployment := &clusterv1.MachineDeployment{ObjectMeta: w.meta(w.pool.Name)}
	w.patch(deployment, `{"metadata":{"annotations":{%q:""}},"spec":{"paused":true}}`, clusterv1.PausedAnnotation)
	w.pauseSetOf(old)

	w.patch(w.machine(old), `{"metadata":{"labels":{%q:null}}}`, hashLabel)
	w.Consistently(w.machines).Should(HaveLen(1))
	w.annotate(w.setOf(old), clusterv1.PausedAnnotation, "")
	w.Eventually(w.machines).Should(HaveLen(2))
}

func TestAPausedMachineAcceptsADeleteAndIsNotDrained(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	name := w.create()
	w.annotate(w.machine(name), clusterv1.PausedAnnotation, "true")

	w.must(w.Management.Delete(w.ctx, w.machine(name)))
	w.Consistently(w.node).WithArguments(name).Should(HaveField("Spec.Unschedulable", false))
	w.annotate(w.machine(name), clusterv1.PausedAnnotation, "")
	w.Eventually(w.machines).ShouldNot(ContainElement(named(name)))
}

// HyperShift's pausedUntil pauses the Cluster. No other test can use this tenant meanwhile.
func TestAPausedClusterStopsItsSetsAndNotTheProvider(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hosted)
	name := w.create()
	w.Expect(w.VMI(w.ctx, name)).To(HaveField("Labels", HaveKeyWithValue("hypershift.openshift.io/infra-id", w.Managed.Name)))
	w.annotate(w.machine(name), clusterv1.PreDrainDeleteHookAnnotationPrefix+"/hold", "test")
	w.patch(&clusterv1.Cluster{ObjectMeta: w.meta(w.Managed.Name)}, `{"spec":{"paused":true}}`)
	w.Eventually(w.setOf).WithArguments(name).Should(haveCondition(clusterv1.PausedCondition, metav1.ConditionTrue))

	w.patch(w.machine(name), `{"metadata":{"labels":{%q:null}}}`, hashLabel)
	before := w.bootID(name)
	w.must(w.Mark(w.ctx, name))
	w.Eventually(w.bootID).WithArguments(name).ShouldNot(Equal(before))
	w.Consistently(w.machines).Should(HaveLen(1))
}

// The annotation only filters the provider's events, so it cannot keep the provider from acting on a mark.
func TestAWriteToItsKubevirtClusterWakesAPausedKubevirtMachine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	name := w.create()
	w.annotate(clusterapi.Object(clusterapi.KubevirtMachineKind, w.Managed.Namespace, name), clusterv1.PausedAnnotation, "true")
	before := w.bootID(name)

	w.must(w.Mark(w.ctx, name))
	w.annotate(clusterapi.Object(clusterapi.KubevirtClusterKind, w.Managed.Namespace, w.Managed.Name), knob.Prefix+"touched", "true")
	w.Eventually(w.bootID).WithArguments(name).ShouldNot(Equal(before))
}
