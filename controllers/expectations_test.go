package controllers_test

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// record waits until the worker's record of that number has a matching status.
func (tn *tenant) record(w *worker, number int, status types.GomegaMatcher) *v1alpha1.Evacuation {
	tn.t.Helper()
	var evacuation *v1alpha1.Evacuation
	tn.Eventually(func() (v1alpha1.EvacuationStatus, error) {
		evacuation = &v1alpha1.Evacuation{}
		err := user.Get(tn.t.Context(), client.ObjectKey{Name: fmt.Sprintf("%s-%d", w.vmi.Name, number)}, evacuation)
		return evacuation.Status, err
	}).Should(status, func() string { return fmt.Sprintf("the blocker is %+v", evacuation.Status.Blocker) })
	return evacuation
}

func blockedBy(reason v1alpha1.Reason) types.GomegaMatcher {
	return HaveField("Blocker", And(Not(BeNil()), HaveField("Reason", reason)))
}

// waits returns the first record's message, once it has the reason.
func (tn *tenant) waits(w *worker, reason v1alpha1.Reason) string {
	tn.t.Helper()
	return tn.record(w, 1, blockedBy(reason)).Status.Blocker.Message
}

// holds is waits for a blocker under which the Machine must be untouched.
func (tn *tenant) holds(w *worker, reason v1alpha1.Reason) string {
	tn.t.Helper()
	message := tn.waits(w, reason)
	tn.machineStays(w)
	return message
}

func (tn *tenant) ends(w *worker, outcome v1alpha1.Outcome) *v1alpha1.Evacuation {
	tn.t.Helper()
	return tn.record(w, 1, HaveField("Outcome", outcome))
}

func (tn *tenant) machineStays(w *worker) {
	tn.t.Helper()
	tn.Expect(current(tn, user, w.machine).DeletionTimestamp).To(BeNil(), "the Machine was deleted")
}

func (tn *tenant) machineGoes(w *worker) {
	tn.t.Helper()
	tn.Eventually(func() *metav1.Time { return current(tn, user, w.machine).DeletionTimestamp }).ShouldNot(BeNil(), "the Machine was not deleted")
}

func (tn *tenant) podIsEvicted(pod *corev1.Pod) {
	tn.t.Helper()
	tn.Eventually(func() *metav1.Time { return current(tn, user, pod).DeletionTimestamp }).ShouldNot(BeNil(), "pod %s was not evicted", pod.Name)
}

// catchUp returns once the operator has handled an event that came after all earlier ones of the VMIs.
func (tn *tenant) catchUp() {
	tn.t.Helper()
	last := tn.addWorker("last")
	tn.mark(last)
	tn.waits(last, v1alpha1.ReasonVMILeaving)
}

func (tn *tenant) hasNoRecord(w *worker) {
	tn.t.Helper()
	var records v1alpha1.EvacuationList
	tn.Expect(user.List(tn.t.Context(), &records)).To(Succeed())
	tn.Expect(records.Items).NotTo(ContainElement(HaveField("Spec.VMI.Name", w.vmi.Name)))
}

// event waits for an Event and returns it.
func (tn *tenant) event(about, reason string) corev1.Event {
	tn.t.Helper()
	var events corev1.EventList
	tn.Eventually(func() ([]corev1.Event, error) {
		err := user.List(tn.t.Context(), &events, client.MatchingFields{"involvedObject.name": about, "reason": reason})
		return events.Items, err
	}).ShouldNot(BeEmpty())
	return events.Items[0]
}

// statusAnnotation waits until the VMI's status annotation matches.
func (tn *tenant) statusAnnotation(w *worker, matcher types.GomegaMatcher) v1alpha1.Answer {
	tn.t.Helper()
	var shown v1alpha1.Answer
	tn.Eventually(func() (v1alpha1.Answer, error) {
		shown = v1alpha1.Answer{}
		err := json.Unmarshal([]byte(current(tn, infra, w.vmi).Annotations[v1alpha1.StatusAnnotation]), &shown)
		return shown, err
	}).Should(matcher)
	return shown
}
