package controllers_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestTheStatusAnnotationFollowsTheEvacuation(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], deadline: 2h}")
	w := tn.addWorker("a")
	tn.addPDB(tn.addPod("payroll", w), 3, 2)
	tn.start()
	tn.mark(w)
	first := tn.statusAnnotation(w, And(HaveField("Reason", v1alpha1.ReasonPDBBlocked), HaveField("Phase", v1alpha1.PhaseDraining),
		HaveField("Version", 1), HaveField("VMIUID", w.vmi.UID), HaveField("Deadline", Not(BeNil()))))
	tn.Expect(current(tn, infra, w.vmi).Annotations[v1alpha1.StatusAnnotation]).NotTo(ContainSubstring("payroll"))

	aMinutePasses := func() {
		tn.skip(time.Minute)
		tn.annotate(infra, w.vmi, "now", tn.clock.Now().String())
	}
	aMinutePasses()
	tn.statusAnnotation(w, And(HaveField("Heartbeat.Time", BeTemporally(">=", first.Heartbeat.Add(time.Minute))), HaveField("Since", first.Since)))

	tn.on(http.MethodGet, "/evacuations/", refusal(http.StatusServiceUnavailable, "down"))
	aMinutePasses()
	tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonUserClusterUnreachable))
	tn.stopIntercepting()

	tn.unmark(w)
	tn.statusAnnotation(w, HaveField("Outcome", v1alpha1.OutcomeCancelled))
}

func TestTheLastStatusAnnotationRemovesAVoidRequest(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.pause()
	tn.start()
	tn.request(w)
	tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonPaused))
	tn.Expect(current(tn, infra, w.vmi).Annotations).To(HaveKey(v1alpha1.RequestAnnotation))

	tn.patch(infra, w.vmi, `{"status":{"nodeName":"host-8"}}`)
	tn.statusAnnotation(w, HaveField("Outcome", v1alpha1.OutcomeMigrated))
	tn.Expect(current(tn, infra, w.vmi).Annotations).NotTo(HaveKey(v1alpha1.RequestAnnotation))
}

func TestFailedEventsAndStatusAnnotationsDelayNoStep(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.interceptor.Store(new(func(request *http.Request) *http.Response {
		if request.Method == http.MethodPatch || strings.HasSuffix(request.URL.Path, "/events") {
			select {
			case <-request.Context().Done():
			case <-t.Context().Done():
			}
			return refusal(http.StatusGatewayTimeout, "hung")()
		}
		return nil
	}))
	tn.start()
	tn.mark(w)
	tn.machineGoes(w)
	tn.remove(infra, w.vmi)
	tn.ends(w, v1alpha1.OutcomeDeleted)
}

func TestFinishedRecordsExpireWithTheirStatusAnnotations(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.pause()
	tn.start()
	tn.mark(w)
	tn.waits(w, v1alpha1.ReasonPaused)
	tn.unmark(w)
	record := tn.ends(w, v1alpha1.OutcomeCancelled)
	tn.statusAnnotation(w, HaveField("Outcome", v1alpha1.OutcomeCancelled))

	tn.skip(controllers.DefaultRetention)
	tn.annotate(user, record, "wake", "up")
	tn.Eventually(func() map[string]string { return current(tn, infra, w.vmi).Annotations }).ShouldNot(HaveKey(v1alpha1.StatusAnnotation))
	tn.hasNoRecord(w)
}

func TestARecordMadeByHandTriggersNothing(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.start()
	for _, name := range []string{tn.name + "-please", w.vmi.Name + "-1"} {
		tn.create(user, &v1alpha1.Evacuation{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.EvacuationSpec{
			VMI: v1alpha1.Reference{Namespace: tn.name, Name: w.vmi.Name, UID: w.vmi.UID}, Host: host, StartedAt: v1alpha1.NewInstant(time.Now()),
		}})
	}
	tn.ends(w, v1alpha1.OutcomeCancelled)
	tn.machineStays(w)
}

func TestADryRunChangesNothingButRecords(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("strategies: [Delete]")
	first, second := tn.addWorker("first"), tn.addWorker("second")
	tn.start(func(o *controllers.Options) { o.DryRun = true })
	tn.mark(first)
	tn.Expect(tn.waits(first, v1alpha1.ReasonDryRun)).To(Equal("Dry run: would cordon and drain Node " + first.node.Name))
	tn.mark(second)
	tn.waits(second, v1alpha1.ReasonBudgetExhausted)
	tn.stop()
	for _, w := range []*worker{first, second} {
		tn.Expect([]client.Object{current(tn, infra, w.vmi), current(tn, user, w.machine), current(tn, user, w.node)}).To(HaveExactElements(
			HaveField("ResourceVersion", w.vmi.ResourceVersion), HaveField("ResourceVersion", w.machine.ResourceVersion), HaveField("ResourceVersion", w.node.ResourceVersion)))
	}

	tn.start()
	tn.machineGoes(first)
}

func TestTheRecordNamesTheSource(t *testing.T) {
	tn := newTenant(t)
	tn.pause()
	tn.start()
	for _, source := range []v1alpha1.Source{v1alpha1.SourceHostDrain, v1alpha1.SourceDescheduler, v1alpha1.SourceEviction} {
		w := tn.draftWorker(strings.ToLower(string(source)))
		metal := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "metal-" + w.vmi.Name}, Spec: corev1.NodeSpec{Unschedulable: source == v1alpha1.SourceHostDrain}}
		tn.create(infra, metal)
		w.vmi.Status.NodeName, w.vmi.Status.EvacuationNodeName = metal.Name, metal.Name
		if source == v1alpha1.SourceDescheduler {
			w.vmi.Annotations = map[string]string{vmi.EvictionSourceAnnotation: "descheduler"}
		}
		tn.record(tn.add(w), 1, HaveField("Source", source))
	}
}

// Each tenant's operator would report on every policy, with only its own Machines in view.
func TestAPolicysStatus(t *testing.T) {
	tn := newSoleTenant(t)
	policy := tn.addPolicy("{strategies: [Restart, Delete], windows: [{start: '00:00', duration: 24h, timeZone: Europe/Berln}]}")
	concerned, other := tn.addWorker("concerned"), tn.draftWorker("other")
	other.node.Labels = nil
	tn.mark(concerned, tn.add(other))
	tn.start()
	status := func() v1alpha1.EvacuationPolicyStatus { return current(tn, user, policy).Status }
	tn.Eventually(status).Should(And(HaveField("Nodes", int32(1)), HaveField("Conditions", ConsistOf(
		And(HaveField("Type", v1alpha1.ConditionReady), HaveField("Status", metav1.ConditionFalse), HaveField("Message", ContainSubstring("spec.windows[0].timeZone"))),
		HaveField("Type", v1alpha1.ConditionStalled),
		HaveField("Type", v1alpha1.ConditionRestartsMachines),
	))))
	tn.holds(concerned, v1alpha1.ReasonInvalidPolicy)
	tn.machineGoes(other)

	// Delete is passed over on a node with local volumes, so Restart may still be used after it.
	tn.patch(user, policy, `{"spec":{"strategies":["Delete","Restart"]}}`)
	tn.Eventually(status).Should(And(HaveField("ObservedGeneration", int64(2)), HaveField("Conditions", ContainElement(HaveField("Type", v1alpha1.ConditionRestartsMachines)))))

	tn.patch(user, policy, `{"spec":{"drain":{"localVolumes":"Discard"},"windows":null}}`)
	tn.Eventually(status).Should(And(HaveField("ObservedGeneration", int64(3)), HaveField("Conditions", ConsistOf(HaveField("Status", metav1.ConditionTrue)))))
	tn.machineGoes(concerned)
}
