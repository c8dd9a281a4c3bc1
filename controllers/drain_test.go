package controllers_test

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

// addPDB guards the pod. With no disruption controller, the test gives the status.
func (tn *tenant) addPDB(pod *corev1.Pod, expected, desired int32) *policyv1.PodDisruptionBudget {
	pdb := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: pod.Name + "-budget"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, MinAvailable: new(intstr.FromInt32(desired))},
	}
	tn.create(user, pdb)
	pdb.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: pdb.Generation, ExpectedPods: expected, DesiredHealthy: desired, CurrentHealthy: desired}
	tn.Expect(user.Status().Update(tn.t.Context(), pdb)).To(Succeed())
	return pdb
}

func (tn *tenant) ownedByDaemonSet() func(*corev1.Pod) {
	labels := map[string]string{"daemon": "yes"}
	daemons := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "daemons"}, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}},
	}}
	tn.create(user, daemons)
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(daemons, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	}
}

func labelled(key, value string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Labels[key] = value }
}

func TestWhichPodsADrainMoves(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Delete]")
	w, other := tn.addWorker("a"), tn.addWorker("other")
	moving := []*corev1.Pod{
		tn.addPod("bare", w),
		tn.addPod("scratch", w, func(pod *corev1.Pod) {
			pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
		}),
		tn.addPod("one-of-two", w, labelled("app", "machine-controller")),
	}
	staying := []*corev1.Pod{
		tn.addPod("daemon", w, tn.ownedByDaemonSet()),
		tn.addPod("mirror", w, func(pod *corev1.Pod) {
			pod.Annotations, pod.Spec.AutomountServiceAccountToken = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}, new(false)
		}),
		tn.addPod("last-evacuator", w, labelled("app.kubernetes.io/name", "evacuator")),
		tn.addPod("two-of-two", other, labelled("app", "machine-controller")),
	}
	tn.start()
	tn.mark(w)

	tn.record(w, 1, And(blockedBy(v1alpha1.ReasonPodsLeaving), HaveField("Phase", v1alpha1.PhaseDraining)))
	for _, pod := range moving {
		tn.podIsEvicted(pod)
		tn.machineStays(w)
		tn.remove(user, pod)
	}
	tn.machineGoes(w)
	for _, pod := range staying {
		tn.Expect(current(tn, user, pod).DeletionTimestamp).To(BeNil(), pod.Name)
	}
}

func TestVolumesDetachFirstWithinATimeout(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], maxUnavailable: 2}")
	attach := func(w *worker, volume string) *storagev1.VolumeAttachment {
		attachment := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: tn.name + volume}, Spec: storagev1.VolumeAttachmentSpec{
			Attacher: "csi.kubevirt.io", NodeName: w.node.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume},
		}}
		tn.create(user, attachment)
		return attachment
	}
	quick, stuck := tn.addWorker("quick"), tn.addWorker("stuck")
	detaching := attach(quick, "pv-orders")
	attach(stuck, "pv-stuck")

	// A DaemonSet's volume never detaches, and is not waited for.
	attach(quick, "pv-logs")
	tn.create(user, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "logs"}, Spec: corev1.PersistentVolumeClaimSpec{
		VolumeName: "pv-logs", AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}})
	tn.addPod("logger", quick, tn.ownedByDaemonSet(), func(pod *corev1.Pod) {
		pod.Spec.Volumes = []corev1.Volume{{Name: "logs", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "logs"}}}}
	})
	tn.start()
	tn.mark(quick, stuck)

	tn.Expect(tn.holds(quick, v1alpha1.ReasonVolumesAttached)).To(Equal("Waiting for volumes to detach from Node " + quick.node.Name + ": pv-orders"))
	tn.remove(user, detaching)
	tn.machineGoes(quick)

	tn.holds(stuck, v1alpha1.ReasonVolumesAttached)
	tn.skip(5 * time.Minute)
	tn.machineGoes(stuck)
}

func TestASlowPodOutlastsAWaitDeadline(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], deadline: 2h}")
	w := tn.addWorker("a")
	pod := tn.addPod("database", w)
	pdb := tn.addPDB(pod, 3, 2)
	tn.start()
	tn.mark(w)
	tn.Expect(tn.holds(w, v1alpha1.ReasonPDBBlocked)).To(Equal(
		"PodDisruptionBudget " + tn.name + "/database-budget allows no disruption now and blocks " + tn.name + "/database"))

	tn.skip(3 * time.Hour)
	tn.Expect(tn.event(w.vmi.Name+"-1", "DeadlineExceeded").Type).To(Equal(corev1.EventTypeWarning))
	tn.holds(w, v1alpha1.ReasonPDBBlocked)
	tn.Expect(current(tn, user, pod).DeletionTimestamp).To(BeNil())

	pdb.Status.CurrentHealthy, pdb.Status.DisruptionsAllowed = 3, 1
	tn.Expect(user.Status().Update(t.Context(), pdb)).To(Succeed())
	tn.skip(0)
	tn.podIsEvicted(pod)
}

func TestForceActsAtTheDeadlineAcrossARestart(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], deadline: 1h, onDeadline: Force}")
	w := tn.addWorker("a")
	pod := tn.addPod("singleton", w)
	tn.addPDB(pod, 1, 1)
	tn.start()
	tn.mark(w)
	forceAt := tn.record(w, 1, blockedBy(v1alpha1.ReasonPDBNeverAllows)).Status.ForceAt

	tn.stop()
	tn.skip(time.Hour + time.Second)
	tn.start()
	tn.podIsEvicted(pod)
	tn.remove(user, pod)
	tn.machineGoes(w)
	tn.Expect(current(tn, user, w.node).Annotations).To(HaveKey(machinecontroller.SkipEvictionAnnotation))
	tn.remove(infra, w.vmi)
	tn.Expect(tn.ends(w, v1alpha1.OutcomeForced).Status.ForceAt).To(Equal(forceAt))
}

func TestAPDBThatNeverAllowsIsNamedWhileTheReplacementBoots(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Replace]")
	_, set := tn.addDeployment()
	w := tn.add(tn.draftWorker("a").ownedBy(set))
	tn.addPDB(tn.addPod("singleton", w), 1, 1)
	tn.start()
	tn.mark(w)
	tn.record(w, 1, And(blockedBy(v1alpha1.ReasonReplacementPending), HaveField("Conditions", ContainElement(HaveField("Type", v1alpha1.ConditionUndrainable)))))
}

func seenDown() OmegaMatcher {
	return HaveField("Steps", ContainElement(HaveField("Name", v1alpha1.StepNodeDown)))
}

func TestADeadNodeWaitsForNothingOnceItWasSeenDownForLong(t *testing.T) {
	tn := newSoleTenant(t) // Another test's node that is down would end the exemption.
	tn.addPolicy("{strategies: [Delete], maxUnavailable: 0}")
	w := tn.draftWorker("dead")
	w.node.Status.Conditions[0].Status, w.node.Status.Conditions[0].LastTransitionTime = corev1.ConditionUnknown, metav1.NewTime(time.Now().Add(-time.Hour))
	tn.addPDB(tn.addPod("stranded", tn.add(w)), 1, 1)
	tn.start()
	tn.mark(w)
	tn.holds(w, v1alpha1.ReasonBudgetExhausted)
	tn.record(w, 1, seenDown())

	tn.skip(5 * time.Minute)
	tn.machineGoes(w)
	tn.Expect(current(tn, user, w.node).Annotations).To(HaveKey(machinecontroller.SkipEvictionAnnotation))
	tn.remove(user, w.node)
}

func TestANodeThatRevivesIsDrainedByMachineControllerAfterAll(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Delete]")
	tn.addWorker("b")
	w := tn.draftWorker("a")
	w.node.Status.Conditions[0].Status, w.node.Status.Conditions[0].LastTransitionTime = corev1.ConditionUnknown, metav1.NewTime(time.Now().Add(-time.Hour))
	tn.mark(tn.add(w))
	tn.on(http.MethodDelete, "/machines/", refusal(http.StatusInternalServerError, "the webhook is down"))
	tn.start()
	tn.record(w, 1, seenDown())
	tn.skip(5 * time.Minute)
	annotations := func() map[string]string { return current(tn, user, w.node).Annotations }
	tn.Eventually(annotations).Should(HaveKey(machinecontroller.SkipEvictionAnnotation))

	ready := client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`))
	tn.Expect(user.Status().Patch(t.Context(), w.node, ready)).To(Succeed())
	tn.Eventually(annotations).ShouldNot(HaveKey(machinecontroller.SkipEvictionAnnotation))
}

func TestMachineControllerIsNotLeftWaitingForAPodThatComesBack(t *testing.T) {
	for name, c := range map[string]struct {
		toleration corev1.Toleration
		essential  bool
		skips      bool
	}{
		"alone":                   {toleration: corev1.Toleration{Operator: corev1.TolerationOpExists}, skips: true},
		"beside an essential pod": {toleration: corev1.Toleration{Operator: corev1.TolerationOpExists}, essential: true},
		"only seeming to":         {toleration: corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Value: "true"}},
	} {
		t.Run(name, func(t *testing.T) {
			tn := newTenant(t)
			tn.addPolicy("strategies: [Delete]")
			w := tn.addWorker("a")
			first := tn.addPod("first", w)
			if c.essential {
				tn.addPod("controller", w, func(pod *corev1.Pod) { pod.Labels["app"] = "machine-controller" })
			}
			tn.start()
			tn.mark(w)
			tn.waits(w, v1alpha1.ReasonPodsLeaving)
			second := tn.addPod("second", w, func(pod *corev1.Pod) { pod.Spec.Tolerations = []corev1.Toleration{c.toleration} })
			tn.remove(user, first)
			if c.toleration.Value != "" {
				tn.podIsEvicted(second)
				tn.remove(user, second)
			}
			tn.machineGoes(w)
			tn.Expect(metav1.HasAnnotation(current(tn, user, w.node).ObjectMeta, machinecontroller.SkipEvictionAnnotation)).To(Equal(c.skips))
		})
	}
}

func TestAnEvictionThatAWebhookRefusesIsNamed(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Delete]")
	w := tn.addWorker("a")
	pod := tn.addPod("broker", w)
	tn.on(http.MethodPost, "/eviction", refusal(http.StatusTooManyRequests, "partitions are moving"))
	tn.start()
	tn.mark(w)
	tn.Expect(tn.holds(w, v1alpha1.ReasonEvictionRefused)).To(Equal("The eviction of pod " + tn.name + "/broker was refused: partitions are moving"))
	tn.stopIntercepting()
	tn.podIsEvicted(pod)
}

func TestAPodsHoldEndsAtTheDeadline(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], deadline: 1h}")
	w := tn.addWorker("a")
	pod := tn.addPod("batch", w)
	tn.annotate(user, pod, v1alpha1.HoldUntilAnnotation, "2999-01-01T00:00:00Z")
	tn.start()
	tn.mark(w)
	status := tn.record(w, 1, blockedBy(v1alpha1.ReasonHeld)).Status
	tn.Expect(status.Blocker.Until).To(Equal(status.Deadline))
	tn.Expect(current(tn, user, w.node).Spec.Unschedulable).To(BeFalse())

	tn.skip(time.Hour + time.Second)
	tn.podIsEvicted(pod)
}
