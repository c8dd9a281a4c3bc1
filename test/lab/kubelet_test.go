package lab_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func (w *world) podOn(node string, knobs map[string]string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.AppNamespace, GenerateName: w.Name + "-pod-", Annotations: knobs},
		Spec: corev1.PodSpec{
			NodeName:      node,
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{{Name: "main", Image: "task"}},
		},
	}
}

func TestPodsStallWhileTheirNodeIsNotReady(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm"))
	node, pod := w.node(member.Node), w.podOn(member.Node, nil)
	w.must(w.User.Create(ctx, pod))
	w.Eventually(latest(w, w.User, pod)).Should(haveCondition("Ready", corev1.ConditionTrue))
	w.must(w.User.Status().Patch(ctx, node, client.RawPatch("application/strategic-merge-patch+json",
		[]byte(`{"status":{"conditions":[{"type":"Foreign","status":"True"}]}}`))))

	w.must(fixture.Annotate(ctx, w.User, node, knob.NotReady, "true"))

	w.Eventually(latest(w, w.User, node)).Should(And(
		haveCondition("Ready", corev1.ConditionUnknown),
		haveCondition("Foreign", corev1.ConditionTrue),
		HaveField("Spec.Taints", ContainElement(HaveField("Key", corev1.TaintNodeUnreachable)))))
	w.Eventually(latest(w, w.User, pod)).Should(haveCondition("Ready", corev1.ConditionFalse))
	w.must(w.User.Delete(ctx, pod))
	w.Consistently(w.exists(w.User, pod)).Should(BeTrue())

	w.must(fixture.Annotate(ctx, w.User, node, knob.NotReady, ""))
	w.Eventually(w.exists(w.User, pod)).Should(BeFalse())
}

func TestAGuestsClockDatesOnlyWhatItsKubeletReports(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").Knob(knob.ClockOffset, "-1h"))
	node := w.node(member.Node)
	readySince := func(status corev1.ConditionStatus, since time.Time) OmegaMatcher {
		return HaveField("Status.Conditions", ContainElement(And(
			HaveField("Status", status), HaveField("LastTransitionTime.Time", BeTemporally("~", since, time.Minute)))))
	}

	w.must(fixture.Annotate(ctx, w.User, node, knob.Unhealthy, "true"))
	w.Eventually(latest(w, w.User, node)).Should(readySince(corev1.ConditionFalse, time.Now().Add(-time.Hour)))
	w.must(fixture.Annotate(ctx, w.User, node, knob.NotReady, "true"))
	w.Eventually(latest(w, w.User, node)).Should(readySince(corev1.ConditionUnknown, time.Now()))
}

func TestPodDelays(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm"))
	pod := w.podOn(member.Node, map[string]string{knob.StartDelay: "1h", knob.ShutdownDelay: "1h"})

	w.must(w.User.Create(ctx, pod))
	w.Consistently(latest(w, w.User, pod)).Should(HaveField("Status.Phase", corev1.PodPending))
	w.must(fixture.Annotate(ctx, w.User, pod, knob.StartDelay, "1ms"))
	w.Eventually(latest(w, w.User, pod)).Should(haveCondition("Ready", corev1.ConditionTrue))

	w.must(w.User.Delete(ctx, pod, client.GracePeriodSeconds(3600)))
	w.Consistently(w.exists(w.User, pod)).Should(BeTrue())
	w.must(w.User.Delete(ctx, pod, client.GracePeriodSeconds(1)))
	w.Eventually(w.exists(w.User, pod)).Should(BeFalse())
}

func TestJobsEnd(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm"))
	for outcome, knobs := range map[string]map[string]string{"Complete": nil, "Failed": {knob.ExitCode: "1"}} {
		pod := w.podOn(member.Node, knobs)
		job := &batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{Namespace: fixture.AppNamespace, GenerateName: w.Name + "-job-"},
			Spec:       batchv1.JobSpec{BackoffLimit: new(int32(0)), Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}},
		}
		w.must(w.User.Create(ctx, job))
		w.Eventually(latest(w, w.User, job)).Should(haveCondition(outcome, corev1.ConditionTrue))
	}
}
