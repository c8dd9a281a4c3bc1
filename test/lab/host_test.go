package lab_test

import (
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/lab/knob"
)

func beSchedulable(value string) OmegaMatcher {
	return HaveField("Labels", HaveKeyWithValue(kubevirtv1.NodeSchedulable, value))
}

func TestJobRebootsItsHost(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").RunStrategy(kubevirtv1.RunStrategyOnce))
	before := w.host(w.home)
	w.Expect(before).To(And(beSchedulable("true"), HaveField("Annotations", HaveKey(kubevirtv1.VirtHandlerHeartbeat))))
	pod := w.podOn(w.home, map[string]string{knob.RebootsHost: knob.Never})
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.InfraNamespace, Name: w.Name + "-reboot"},
		Spec:       batchv1.JobSpec{Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: pod.Annotations}, Spec: pod.Spec}},
	}

	w.must(w.Infra.Create(ctx, job))

	w.Eventually(latest(w, w.Infra, job)).Should(haveCondition("Complete", corev1.ConditionTrue))
	w.Eventually(latest(w, w.Infra, before)).Should(And(haveCondition("Ready", corev1.ConditionUnknown), beSchedulable("false")))

	w.must(w.SetHostKnob(ctx, w.home, knob.HandlerDelay, knob.Never))
	w.must(w.Reboot(ctx, w.home, 0))
	w.Eventually(latest(w, w.Infra, before)).Should(And(
		haveCondition("Ready", corev1.ConditionTrue), HaveField("Status.NodeInfo.BootID", Not(Equal(before.Status.NodeInfo.BootID)))))
	w.Eventually(latest(w, w.Infra, w.vmi(member.VMI))).Should(HaveField("Status.Phase", kubevirtv1.Failed))
	w.Expect(w.host(w.home)).To(beSchedulable("false"))
	w.must(w.SetHostKnob(ctx, w.home, knob.HandlerDelay, ""))
	w.must(w.WaitHostUsable(ctx, w.home))
}

func TestDeadHostKeepsItsVMIsUntilItIsDeclaredOutOfService(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, member := w.createVM(w.Pool("vm"))
	vmi := w.vmi(member.VMI)

	w.must(w.SetHostKnob(ctx, w.home, knob.PoweredOff, "true"))

	w.Eventually(latest(w, w.User, w.node(member.Node))).Should(haveCondition("Ready", corev1.ConditionUnknown))
	w.Eventually(latest(w, w.Infra, vmi)).Should(haveCondition("Ready", corev1.ConditionFalse))
	w.Expect(w.host(w.home)).To(beSchedulable("true"), "KubeVirt notices only after five minutes")
	w.must(w.Infra.Delete(ctx, vmi))
	w.Consistently(latest(w, w.Infra, vmi)).Should(And(HaveField("UID", vmi.UID), HaveField("Status.Phase", kubevirtv1.Running)))

	w.must(w.DeclareOutOfService(ctx, w.home))
	w.must(w.WaitHostEmpty(ctx, w.home))
	w.must(pool.WaitWhole(ctx))
}
