package maintenance_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestABadSpecTouchesNoHostAndNamesTheFix(t *testing.T) {
	s := newScene(t, 1)
	s.maintain("", "no-such-host")
	s.await(stalled(v1alpha1.MaintenanceReasonNoHosts, "correct spec.hostSelector"))

	for _, bad := range []struct {
		spec    string
		reason  v1alpha1.MaintenanceReason
		message string
	}{
		{"work: {" + job("kube-system") + "}", v1alpha1.MaintenanceReasonJobNotAllowed, "from kube-system to ops"},
		{"work: {job: {namespace: ops, template: {spec: {containers: []}}}}", v1alpha1.MaintenanceReasonInvalidJob, "under spec.template"},
		{"work: {job: {namespace: ops, template: {spec: {template: {spec: {containers: [{name: patch}]}}}}}}", v1alpha1.MaintenanceReasonInvalidJob, "image: Required value"},
		{`windows: [{start: "22:00", duration: 8h, timeZone: Mars/Olympus}]`, v1alpha1.MaintenanceReasonInvalidSpec, "use an IANA name"},
	} {
		s.maintain(bad.spec)
		s.await(And(stalled(bad.reason, bad.message), HaveField("Phase", v1alpha1.MaintenancePending)))
		s.Expect(s.host(s.hosts[0])).To(inService())
	}

	s.maintain("work: {" + job(jobNamespace) + "}")
	s.await(succeeded())
}

func TestAFailedJobStopsTheNightUntilAPersonHasLooked(t *testing.T) {
	s := newScene(t, 2)
	s.maintain("work: {" + job(jobNamespace, knob.ExitCode+`: "1"`) + "}")
	s.await(And(
		HaveField("Phase", v1alpha1.MaintenanceFailed), stalled(v1alpha1.MaintenanceReasonHostsFailed, "kubectl annotate"),
		hostIs(s.hosts[0], v1alpha1.HostFailed, v1alpha1.MaintenanceReasonJobFailed), hostIs(s.hosts[1], v1alpha1.HostPending, ""),
	))
	s.Eventually(s.host).WithArguments(s.hosts[0]).Should(And(cordoned(), hasCondition(corev1.NodeMaintenanceInProgress, "has failed (BackoffLimitExceeded)")))
	s.Eventually(s.host).WithArguments(s.hosts[1]).Should(inService())

	s.maintain("work: {" + job(jobNamespace) + "}")
	s.kubectl(admin, "annotate", "node", s.hosts[0], v1alpha1.MaintenanceDoneAnnotation+"="+s.Name)
	s.await(succeeded())
	s.Expect(s.host(s.hosts[0])).To(inService())
}

func TestAHostWhoseJobStillRunsStaysOutOfServiceWhateverItsAnnotation(t *testing.T) {
	s := newScene(t, 1)
	endless := job(jobNamespace, knob.RunTime+": 1h")
	s.maintain("work: {" + endless + "}")
	s.await(HaveField("Hosts", ConsistOf(HaveField("Work", And(Not(BeNil()), HaveField("Job", Not(BeEmpty())))))))
	s.maintain("work: {timeout: 1ms, " + endless + "}")
	s.Eventually(s.host).WithArguments(s.hosts[0]).Should(HaveField("Annotations", HaveKeyWithValue(v1alpha1.MaintenanceAnnotation, ContainSubstring("failed"))))
	s.kubectl(admin, "annotate", "node", s.hosts[0], v1alpha1.MaintenanceDoneAnnotation+"="+s.Name)
	s.await(stalled(v1alpha1.MaintenanceReasonHostsFailed, "still runs"))
	s.Expect(s.host(s.hosts[0])).To(cordoned())

	s.kubectl(admin, "delete", "jobs", "--namespace", jobNamespace, "--selector", v1alpha1.MaintenanceAnnotation+"="+s.Name)
	s.await(succeeded())
}

func TestAHostThatNeverComesBackStaysCordonedAndUsesUpTheBudget(t *testing.T) {
	s := newScene(t, 2)
	fatal := job(jobNamespace, knob.RebootsHost+": "+knob.Never)
	s.maintain("maxFailures: 1, work: {doneWhen: Rebooted, " + fatal + "}")
	s.Eventually(s.host).WithArguments(s.hosts[0]).Should(HaveField("Status.Conditions", ContainElement(And(HaveField("Type", corev1.NodeReady), Not(HaveField("Status", corev1.ConditionTrue))))))
	s.maintain("maxFailures: 1, work: {doneWhen: Rebooted, timeout: 1s, " + fatal + "}")
	s.await(And(hostIs(s.hosts[0], v1alpha1.HostFailed, v1alpha1.MaintenanceReasonTimedOut), stalled(v1alpha1.MaintenanceReasonHostsUnavailable, s.hosts[0])))
	s.Eventually(s.host).WithArguments(s.hosts[0]).Should(And(cordoned(), hasCondition(corev1.NodeMaintenanceInProgress, "not done and back within 1s")))
	s.Expect(s.host(s.hosts[1])).NotTo(cordoned())
}

func TestADeletedHostFailsAndTheOthersGoOn(t *testing.T) {
	s := newScene(t, 2)
	s.maintain("maxFailures: 1")
	s.await(hostIs(s.hosts[0], v1alpha1.HostEmpty, v1alpha1.MaintenanceReasonAwaitingAnnotation))
	s.kubectl(admin, "delete", "node", s.hosts[0])
	s.finishWork(s.hosts[1])
	s.await(And(
		HaveField("Phase", v1alpha1.MaintenanceFailed),
		hostIs(s.hosts[0], v1alpha1.HostFailed, v1alpha1.MaintenanceReasonHostDeleted), hostIs(s.hosts[1], v1alpha1.HostDone, ""),
	))
}

func TestAHostBeginsOnlyOnceItsVMsHaveRoom(t *testing.T) {
	s := newScene(t, 2)
	s.create(s.Pool("large").CPUs(40).On(s.hosts[0], 1).On(s.hosts[1], 1))
	s.maintain("work: {"+job(jobNamespace)+"}", s.hosts[0])
	s.await(stalled(v1alpha1.MaintenanceReasonNoRoom, "enough free resources"))
	s.Expect(s.host(s.hosts[0])).NotTo(cordoned())

	_, err := s.AddHosts(t.Context(), 1)
	s.Expect(err).NotTo(HaveOccurred())
	s.await(succeeded())
}

func TestAHostWithAPodThatWouldBeLostDoesNotBegin(t *testing.T) {
	s := newScene(t, 1)
	s.kubectl(admin, "run", s.Name, "--namespace", jobNamespace, "--image", fixture.AppImage, "--overrides", `{"spec": {"nodeName": "`+s.hosts[0]+`"}}`)
	s.maintain("work: {" + job(jobNamespace) + "}")
	s.await(stalled(v1alpha1.MaintenanceReasonUndrainable, "use spec.drain.force"))
	s.Expect(s.host(s.hosts[0])).NotTo(cordoned())

	s.maintain("drain: {force: true}, work: {" + job(jobNamespace) + "}")
	s.await(succeeded())
}

func TestAHostOfATenantWithNoManagerIsNamedAndGivenBack(t *testing.T) {
	s := newScene(t, 2)
	s.create(s.Pool("orphans").WithoutMachines().Label("cluster.x-k8s.io/cluster-name", "unmanaged").On(s.hosts[0], 1))
	s.maintain("", s.hosts[0])
	s.await(stalled("NoAnswer", "No manager has reported"))

	s.maintain("drain: {skipAfter: 1s}", s.hosts[0])
	s.await(HaveField("Hosts", ConsistOf(HaveField("Skipped", Not(BeNil())))))
	s.maintain("paused: true", s.hosts[0])
	s.Eventually(s.host).WithArguments(s.hosts[0]).ShouldNot(cordoned())
}

func TestAnUncordonCallsTheDrainOff(t *testing.T) {
	s := newScene(t, 2)
	worker := s.members(s.create(s.Pool("workers").On(s.hosts[0], 1)))[0]
	s.policy("notice: 1h")
	s.maintain("", s.hosts[0])
	s.Eventually(s.annotationsOf).WithArguments(worker.VMI).Should(HaveKey(v1alpha1.RequestAnnotation))

	s.Expect(s.Uncordon(t.Context(), s.hosts[0])).To(Succeed())
	s.await(hostIs(s.hosts[0], v1alpha1.HostFailed, v1alpha1.MaintenanceReasonInterrupted))
	s.Eventually(s.annotationsOf).WithArguments(worker.VMI).ShouldNot(HaveKey(v1alpha1.RequestAnnotation))
	s.Eventually(s.host).WithArguments(s.hosts[0]).Should(inService())
}

func TestAnotherToolsUncordonClearsItsMarks(t *testing.T) {
	s := newScene(t, 2)
	worker := s.members(s.create(s.Pool("workers").On(s.hosts[0], 1)))[0]
	s.policy("notice: 1h")
	s.Expect(s.Cordon(t.Context(), s.hosts[0])).To(Succeed())
	s.Expect(s.Mark(t.Context(), worker.VMI)).To(Succeed())
	s.Eventually(s.host).WithArguments(s.hosts[0]).Should(And(tainted(v1alpha1.MarkedVMsTaint), HaveField("Annotations", HaveKey(v1alpha1.SeenCordonedAnnotation))))

	s.Expect(s.Uncordon(t.Context(), s.hosts[0])).To(Succeed())
	s.Eventually(func() (*kubevirtv1.VirtualMachineInstance, error) { return s.VMI(t.Context(), worker.VMI) }).Should(HaveField("Status.EvacuationNodeName", ""))
	s.Eventually(s.host).WithArguments(s.hosts[0]).Should(And(inService(), HaveField("Annotations", Not(HaveKey(v1alpha1.SeenCordonedAnnotation)))))
}
