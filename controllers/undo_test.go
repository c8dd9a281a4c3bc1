package controllers_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

// nodeIsAsAdded compares with the Node as the test last wrote it.
func (tn *tenant) nodeIsAsAdded(w *worker) {
	tn.t.Helper()
	now := current(tn, user, w.node)
	tn.Expect(now.Spec).To(Equal(w.node.Spec))
	tn.Expect(now.Annotations).To(Equal(w.node.Annotations))
	tn.Expect(now.Status.Conditions).To(ConsistOf(HaveField("Type", corev1.NodeReady)))
}

func TestACancelUndoesOnlyOurChanges(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], maxUnavailable: 2}")
	plain, theirs := tn.draftWorker("plain"), tn.draftWorker("theirs")
	theirs.node.Annotations = map[string]string{machinecontroller.SkipEvictionAnnotation: "theirs"}
	theirs.node.Spec.Unschedulable = true
	theirs.node.Spec.Taints = []corev1.Taint{{Key: "maintenance", Effect: corev1.TaintEffectPreferNoSchedule}}
	tn.addPod("slow-1", tn.add(plain))
	tn.addPod("slow-2", tn.add(theirs))
	tn.start()
	tn.mark(plain, theirs)

	for _, w := range []*worker{plain, theirs} {
		tn.waits(w, v1alpha1.ReasonPodsLeaving)
		tn.Expect(current(tn, user, w.node)).To(And(
			HaveField("Spec.Unschedulable", true),
			HaveField("Spec.Taints", ContainElement(corev1.Taint{Key: v1alpha1.EvacuatingTaint, Effect: corev1.TaintEffectPreferNoSchedule})),
			HaveField("Status.Conditions", ContainElement(HaveField("Type", v1alpha1.NodeEvacuating))),
		))
		tn.event(w.node.Name, "Evacuating")
	}
	tn.pause() // Undoing goes on.
	for _, w := range []*worker{plain, theirs} {
		tn.unmark(w)
		tn.ends(w, v1alpha1.OutcomeCancelled)
		tn.nodeIsAsAdded(w)
		tn.machineStays(w)
	}
}

func TestADeletedRecordsWorkIsTakenOver(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Replace], deadline: 1h}")
	_, set := tn.addDeployment()
	w := tn.add(tn.draftWorker("old").ownedBy(set))
	tn.start()
	tn.mark(w)
	first := tn.record(w, 1, blockedBy(v1alpha1.ReasonReplacementPending))
	detached := current(tn, user, w.machine)
	tn.Expect(detached.Labels).NotTo(HaveKey(machinecontroller.TemplateHashLabel))

	tn.Expect(user.Delete(t.Context(), first)).To(Succeed())
	second := tn.record(w, 1, blockedBy(v1alpha1.ReasonReplacementPending))
	tn.Expect(second.UID).NotTo(Equal(first.UID))
	tn.Expect(second.Spec).To(Equal(first.Spec), "the deadlines have moved")
	tn.Expect(current(tn, user, w.machine).ResourceVersion).To(Equal(detached.ResourceVersion), "the Machine was changed twice")

	replacement := tn.add(tn.draftWorker("new").ownedBy(set))
	tn.machineGoes(w)
	tn.remove(infra, w.vmi)
	tn.Expect(tn.ends(w, v1alpha1.OutcomeReplaced).Status.ReplacementNode).To(Equal(replacement.node.Name))
	tn.nodeIsAsAdded(replacement)
}

func TestADeletedRecordsWorkIsUndoneIfTheMarkHasGoneToo(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Delete]")
	w := tn.addWorker("a")
	tn.addPod("slow", w)
	tn.start()
	tn.mark(w)
	record := tn.record(w, 1, blockedBy(v1alpha1.ReasonPodsLeaving))

	tn.stop()
	tn.Expect(user.Delete(t.Context(), record)).To(Succeed())
	tn.unmark(w)
	tn.start()
	tn.ends(w, v1alpha1.OutcomeCancelled)
	tn.nodeIsAsAdded(w)
}

func TestARestartOutlivesItsRecord(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Restart]")
	w := tn.draftWorker("a")
	vm := &kubevirtv1.VirtualMachine{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: w.vmi.Name}}
	vm.Spec.RunStrategy = new(kubevirtv1.RunStrategyAlways)
	tn.create(infra, vm)
	w.vmi.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(vm, kubevirtv1.VirtualMachineGroupVersionKind)}
	w.machine, w.node.Spec.ProviderID = nil, "kubevirt://"+w.vmi.Name
	tn.mark(tn.add(w))
	tn.start()

	tn.Expect(user.Delete(t.Context(), tn.record(w, 1, blockedBy(v1alpha1.ReasonNodeRestarting)))).To(Succeed())
	tn.record(w, 1, And(blockedBy(v1alpha1.ReasonNodeRestarting), HaveField("Claimed", true)))
	rebooted := current(tn, user, w.node)
	tn.Expect(rebooted.Spec.Unschedulable).To(BeTrue())

	rebooted.Status.NodeInfo.BootID = "second-boot"
	tn.Expect(user.Status().Update(t.Context(), rebooted)).To(Succeed())
	tn.ends(w, v1alpha1.OutcomeRestarted)
	tn.nodeIsAsAdded(w)
}

func TestFieldsThatOurTypesLackSurviveADetach(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Replace]")
	_, set := tn.addDeployment()
	w := tn.add(tn.draftWorker("a").ownedBy(set))
	tn.patch(user, w.machine, `{"spec":{"fromTheFuture":"kept"}}`)
	tn.start()
	tn.mark(w)
	tn.waits(w, v1alpha1.ReasonReplacementPending)

	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(machinecontroller.GroupVersion.WithKind("Machine"))
	tn.Expect(user.Get(t.Context(), client.ObjectKeyFromObject(w.machine), stored)).To(Succeed())
	tn.Expect(stored.Object["spec"]).To(HaveKeyWithValue("fromTheFuture", "kept"))
}
