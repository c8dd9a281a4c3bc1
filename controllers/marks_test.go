package controllers_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestLiveMigrateIsLeftToKubeVirt(t *testing.T) {
	tn := newTenant(t)
	w := tn.draftWorker("a").migratable()
	w.vmi.Spec.EvictionStrategy = new(kubevirtv1.EvictionStrategyLiveMigrate)
	tn.mark(tn.add(w))
	tn.start()
	tn.Expect(tn.holds(w, v1alpha1.ReasonNotExternal)).To(Equal(`The VMI's eviction strategy is "LiveMigrate", not External, so it is left to KubeVirt`))

	tn.patch(infra, w.vmi, `{"status":{"nodeName":"host-8","evacuationNodeName":null}}`)
	tn.ends(w, v1alpha1.OutcomeMigrated)
	tn.machineStays(w)
}

func TestAClearedMarkStopsTheRetriesOfADeletion(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.on(http.MethodDelete, "/machines/", refusal(http.StatusInternalServerError, "the webhook is down"))
	tn.start()
	tn.mark(w)
	tn.Expect(tn.holds(w, v1alpha1.ReasonStepFailed)).To(HaveSuffix("cannot delete Machine " + tn.name + "/" + w.machine.Name + ": the webhook is down"))

	tn.unmark(w)
	tn.Expect(tn.ends(w, v1alpha1.OutcomeCancelled).Status.Reached(v1alpha1.StepDeleted)).To(BeFalse())
	tn.stopIntercepting()
	tn.catchUp()
	tn.machineStays(w)

	tn.mark(w)
	tn.record(w, 2, blockedBy(v1alpha1.ReasonVMILeaving))
	tn.machineGoes(w)
}

func TestTheMarkIsReadLiveAfterTheLastWrite(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	vmi := &worker{vmi: w.vmi.DeepCopy()}
	tn.on(http.MethodPost, "/evacuations", sync.OnceValue(func() *http.Response {
		tn.unmark(vmi)
		return nil
	}))
	tn.start()
	tn.mark(w)
	tn.ends(w, v1alpha1.OutcomeCancelled)
	tn.machineStays(w)
}

func TestAMarkForAnotherHostIsNoMark(t *testing.T) {
	tn := newTenant(t)
	w := tn.draftWorker("a")
	w.vmi.Status.NodeName = "host-8"
	tn.start()
	tn.mark(tn.add(w))
	tn.catchUp()
	tn.machineStays(w)
	tn.hasNoRecord(w)
}

func TestNothingIsDeletedDuringAMigration(t *testing.T) {
	tn := newTenant(t)
	running, pending := tn.draftWorker("running").migratable(), tn.draftWorker("pending").migratable()
	running.vmi.Status.MigrationState = &kubevirtv1.VirtualMachineInstanceMigrationState{SourceNode: host, TargetNode: "host-8"}
	migration := &kubevirtv1.VirtualMachineInstanceMigration{
		ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "by-hand", Labels: map[string]string{kubevirtv1.MigrationSelectorLabel: pending.vmi.Name}},
	}
	tn.create(infra, migration)
	tn.mark(tn.add(running), tn.add(pending))
	tn.start()
	tn.holds(running, v1alpha1.ReasonMigrationInProgress)
	tn.holds(pending, v1alpha1.ReasonMigrationInProgress)

	tn.patch(infra, running.vmi, `{"status":{"migrationState":{"completed":true,"failed":true}}}`)
	tn.remove(infra, migration)
	tn.machineGoes(running)
	tn.machineGoes(pending)
}

func TestAMigrationThatFailedBeforeItsTransferHoldsNothing(t *testing.T) {
	tn := newTenant(t)
	w := tn.draftWorker("a").migratable()
	migration := &kubevirtv1.VirtualMachineInstanceMigration{
		ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "by-hand", Labels: map[string]string{kubevirtv1.MigrationSelectorLabel: w.vmi.Name}},
	}
	tn.create(infra, migration)
	w.vmi.Status.MigrationState = &kubevirtv1.VirtualMachineInstanceMigrationState{MigrationUID: migration.UID, SourceNode: host, TargetNode: "host-8"}
	tn.mark(tn.add(w))
	pod := tn.addPod("stubborn", w)
	tn.start(func(o *controllers.Options) { o.MaxDelay = time.Hour })
	tn.holds(w, v1alpha1.ReasonMigrationInProgress)

	migration.Status.Phase = kubevirtv1.MigrationFailed
	tn.Expect(infra.Status().Update(t.Context(), migration)).To(Succeed())
	tn.machineGoes(w)
	tn.skip(time.Hour + time.Second)
	tn.podIsEvicted(pod)
}

func TestAVMIWithNoEvictionStrategyNeedsTheInfraDefault(t *testing.T) {
	tn := newTenant(t)
	pinned, migratable := tn.draftWorker("pinned"), tn.draftWorker("migratable").migratable()
	pinned.vmi.Spec.EvictionStrategy, migratable.vmi.Spec.EvictionStrategy = nil, nil
	tn.mark(tn.add(pinned), tn.add(migratable))
	tn.start()
	tn.machineGoes(pinned)
	tn.Expect(tn.holds(migratable, v1alpha1.ReasonEvictionStrategyUnknown)).To(ContainSubstring("--default-eviction-strategy"))

	tn.stop()
	tn.start(func(o *controllers.Options) { o.DefaultEvictionStrategy = kubevirtv1.EvictionStrategyExternal })
	tn.machineGoes(migratable)
}

func TestAVMIThatCanNoLongerMigrateKeepsTheInfraDefault(t *testing.T) {
	tn := newTenant(t)
	w := tn.draftWorker("a")
	w.vmi.Spec.EvictionStrategy = nil
	tn.mark(tn.add(w))
	tn.start(func(o *controllers.Options) { o.DefaultEvictionStrategy = kubevirtv1.EvictionStrategyLiveMigrate })
	tn.holds(w, v1alpha1.ReasonNotExternal)
}

func TestAMalformedVMIDoesNotStopTheWatch(t *testing.T) {
	tn := newTenant(t)
	spoil := func(w *worker, patch string) {
		untyped := &unstructured.Unstructured{}
		untyped.SetGroupVersionKind(kubevirtv1.VirtualMachineInstanceGroupVersionKind)
		untyped.SetNamespace(tn.name)
		untyped.SetName(w.vmi.Name)
		tn.patch(infra, untyped, "%s", patch)
	}
	unusedField, usedField := tn.addWorker("unused-field"), tn.addWorker("used-field")
	tn.mark(unusedField, usedField)
	spoil(unusedField, `{"spec":{"domain":{"memory":{"guest":"plenty"}}}}`)
	spoil(usedField, `{"status":{"migrationState":"yes"}}`)
	tn.start()

	tn.machineGoes(unusedField)
	tn.holds(usedField, v1alpha1.ReasonUnreadableVMI)
	tn.catchUp()
}

func TestARecreatedMachineIsNotTouched(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	old, successor := w.machine.DeepCopy(), tn.draftWorker("a").machine
	// At the last moment, so that only the precondition can save it.
	tn.on(http.MethodDelete, "/machines/", sync.OnceValue(func() *http.Response {
		tn.remove(user, old)
		tn.create(user, successor)
		return nil
	}))
	tn.start()
	tn.mark(w)
	tn.Expect(tn.holds(w, v1alpha1.ReasonVMILeaving)).To(HaveSuffix("is gone, but the VMI is still on host host-7"))
}

func TestAMachineRecreatedDuringAPauseIsNotTouched(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.pause()
	tn.start()
	tn.mark(w)
	tn.holds(w, v1alpha1.ReasonPaused)
	tn.remove(user, w.machine)
	tn.create(user, tn.draftWorker("a").machine)
	tn.resume()
	tn.catchUp()
	tn.holds(w, v1alpha1.ReasonMachineRecreated)
}

func TestARecreatedVMIInheritsNoMark(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.pause()
	tn.start()
	tn.mark(w)
	tn.holds(w, v1alpha1.ReasonPaused)
	tn.stop()

	tn.remove(infra, w.vmi)
	tn.create(infra, tn.draftWorker("a").vmi)
	tn.resume()
	tn.start()
	tn.ends(w, v1alpha1.OutcomeRemovedExternally)
	tn.machineStays(w)
}

func TestDoneMeansThatTheVMIHasLeft(t *testing.T) {
	tn := newTenant(t)
	_, set := tn.addDeployment()
	w := tn.add(tn.draftWorker("a").ownedBy(set))
	tn.start()
	tn.mark(w)
	tn.machineGoes(w)
	tn.remove(user, w.machine)
	tn.record(w, 1, And(blockedBy(v1alpha1.ReasonVMILeaving), HaveField("Phase", v1alpha1.PhaseDeleting),
		HaveField("Blocker.Message", "Machine "+w.machine.Name+" is gone, but the VMI is still on host host-7")))

	tn.patch(infra, w.vmi, `{"metadata":{"finalizers":["kubevirt.io/foregroundDeleteVirtualMachine"]},"status":{"phase":"Succeeded"}}`)
	tn.Expect(infra.Delete(t.Context(), w.vmi)).To(Succeed())
	tn.record(w, 1, HaveField("Blocker.Message", "The VMI is shutting down on host host-7"))

	tn.remove(infra, w.vmi)
	record := tn.ends(w, v1alpha1.OutcomeDeleted)
	tn.Expect(record.Spec.VMI.UID).To(Equal(w.vmi.UID))
	tn.Expect(record.Status).To(And(
		HaveField("Phase", v1alpha1.PhaseSucceeded),
		HaveField("Machine.UID", w.machine.UID),
		HaveField("Node.UID", w.node.UID),
		HaveField("Steps", HaveExactElements(HaveField("Name", v1alpha1.StepDeleted), HaveField("Name", v1alpha1.StepLeftHost), HaveField("Name", v1alpha1.StepFinished))),
		HaveField("Conditions", ConsistOf(And(HaveField("Type", v1alpha1.ConditionReady), HaveField("Status", metav1.ConditionTrue)))),
	))
	tn.Expect(tn.event(record.Name, "Deleted").Type).To(Equal(corev1.EventTypeNormal))
}

func TestA404ThatNamesNoObjectIsNotTakenForADeparture(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.pause()
	tn.start()
	tn.mark(w)
	tn.holds(w, v1alpha1.ReasonPaused)
	tn.on(http.MethodGet, "/virtualmachineinstances/", refusal(http.StatusNotFound, "the server could not find the requested resource"))
	tn.resume()
	tn.holds(w, v1alpha1.ReasonInfraUnreachable)
	tn.stopIntercepting()
	tn.machineGoes(w)
}

func TestRequests(t *testing.T) {
	tn := newTenant(t)
	valid, malformed, void := tn.addWorker("valid"), tn.addWorker("malformed"), tn.addWorker("void")
	tn.start()
	tn.annotate(infra, void.vmi, v1alpha1.RequestAnnotation, `{"vmiUID":"another","host":"host-7","at":"2027-01-04T12:00:00Z"}`)
	tn.annotate(infra, malformed.vmi, v1alpha1.RequestAnnotation, "please")
	tn.request(valid)

	tn.record(valid, 1, And(blockedBy(v1alpha1.ReasonVMILeaving), HaveField("Source", v1alpha1.SourceRequest)))
	tn.holds(malformed, v1alpha1.ReasonInvalidAnnotation)
	tn.hasNoRecord(void)
	tn.unannotate(infra, malformed.vmi, v1alpha1.RequestAnnotation)
	tn.ends(malformed, v1alpha1.OutcomeCancelled)
}

func TestARequestNeverReachesAVMIThatWasRecreated(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	narrow, err := vmi.NewClient(infraCluster.Config)
	tn.Expect(err).NotTo(HaveOccurred())
	earlier := &vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: w.vmi.Name, UID: "earlier"}}
	tn.Expect(annotation.AddRequest(t.Context(), narrow, earlier, "admin", nil, time.Now())).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	tn.Expect(current(tn, infra, w.vmi).Annotations).To(BeEmpty())
}
