package maintenance_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestEveryHostIsRebootedAndOnlyTheFirstHostsVMsMoveTwice(t *testing.T) {
	s := newScene(t, 3)
	workers := s.create(s.Pool("workers").On(s.hosts[0], 1).On(s.hosts[1], 1).On(s.hosts[2], 2))
	s.create(s.Pool("plain").WithoutMachines().Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).On(s.hosts[0], 1))
	// The hub has to see a replacement under way to tell it from a deletion, and shares its time with the other tests.
	s.Expect(workers.SetKnob(t.Context(), knob.BootDelay, "4s")).To(Succeed())
	s.policy("strategies: [Replace]")
	bootIDs := map[string]string{}
	for _, host := range s.hosts {
		bootIDs[host] = s.host(host).Status.NodeInfo.BootID
	}

	s.maintain("work: {doneWhen: Rebooted, " + job(jobNamespace, knob.RebootsHost+": 500ms") + "}")
	status := s.await(succeeded())

	outcomes := map[v1alpha1.Outcome]int32{}
	for _, h := range status.Hosts {
		s.Expect(s.host(h.Name)).To(And(inService(), HaveField("Status.NodeInfo.BootID", Not(Equal(bootIDs[h.Name])))))
		s.Expect(h.StartedAt.Before(&status.Hosts[1].StartedAt.MicroTime)).To(BeFalse(), "the emptiest host goes first")
		for _, move := range h.Moves {
			outcomes[move.Outcome] += move.Count
		}
	}
	s.Expect(outcomes).To(Equal(map[v1alpha1.Outcome]int32{v1alpha1.OutcomeReplaced: 5, v1alpha1.OutcomeMigrated: 1}))
	s.Expect(workers.WaitWhole(t.Context())).To(Succeed())
	s.Expect(s.kubectl(admin, "get", "hostmaint", s.Name)).To(MatchRegexp(`PHASE +HOSTS +DONE +FAILED.*\n\S+ +Succeeded +3 +3 +0`))
	s.Eventually(func() string { return s.kubectl(admin, "events", "--for", "node/"+s.hosts[0]) }).Should(MatchRegexp(`(?s)HostDraining.*HostEmpty.*HostDone`))
	s.Expect(hub.Metrics(t.Context())).To(ContainSubstring(fmt.Sprintf(`evacuator_maintenance_vm_moves{maintenance=%q,outcome="Replaced"} 5`, s.Name)))

	s.kubectl(admin, "delete", "hostmaint", s.Name)
	s.Expect(s.kubectl(admin, "get", "jobs", "--namespace", jobNamespace, "--selector", v1alpha1.MaintenanceAnnotation+"="+s.Name)).To(BeEmpty())
}

func TestTenantsAreToldAheadAndNothingIsCordoned(t *testing.T) {
	s := newScene(t, 2)
	worker := s.members(s.create(s.Pool("workers").On(s.hosts[0], 1)))[0]
	s.policy("strategies: [Replace]")
	startAt := time.Now().Add(48 * time.Hour).UTC().Format(time.RFC3339)
	tenantNode := func() *corev1.Node { return s.node(s.User, worker.Node) }

	s.maintain(fmt.Sprintf("startAt: %q", startAt))
	s.Eventually(tenantNode).Should(hasCondition(corev1.NodeMaintenancePlanned, startAt))
	s.Expect(tenantNode().Spec.Taints).To(BeEmpty())
	s.Expect(s.host(s.hosts[0])).To(And(Not(cordoned()), hasCondition(corev1.NodeMaintenancePlanned, s.Name)))
	s.Expect(s.annotationsOf(worker.VMI)).NotTo(HaveKey(v1alpha1.RequestAnnotation))

	// The empty host goes first, and nobody finishes its work.
	s.maintain("")
	s.Eventually(tenantNode).Should(tainted(v1alpha1.PlannedTaint))
	s.Eventually(s.host).WithArguments(s.hosts[0]).Should(And(Not(cordoned()), tainted(v1alpha1.MaintenancePendingTaint)))
	s.Eventually(s.host).WithArguments(s.hosts[1]).Should(hasCondition(corev1.NodeDrained, s.Name))

	s.kubectl(admin, "delete", "hostmaint", s.Name)
	s.Expect(s.host(s.hosts[0])).To(inService())
	s.Expect(s.host(s.hosts[1])).To(And(cordoned(), hasCondition(corev1.NodeMaintenanceInProgress, "may be unfinished")))
	s.Expect(s.annotationsOf(worker.VMI)).NotTo(HaveKey(v1alpha1.PlannedAnnotation))
	s.Eventually(tenantNode).ShouldNot(Or(tainted(v1alpha1.PlannedTaint), hasCondition(corev1.NodeMaintenancePlanned, "")))

	s.Expect(s.Uncordon(t.Context(), s.hosts[1])).To(Succeed())
	s.Eventually(s.host).WithArguments(s.hosts[1]).Should(inService())
}

func TestOneTenantsPauseDoesNotStopTheNight(t *testing.T) {
	s := newScene(t, 3)
	paused := s.members(s.create(s.Pool("paused").On(s.hosts[0], 1)))[0]
	s.create(s.Pool("others").On(s.hosts[1], 2))
	until := time.Now().Add(48 * time.Hour).UTC().Format(time.RFC3339)
	s.kubectl(tenant, "annotate", "node", paused.Node, v1alpha1.PausedAnnotation+"=sale", v1alpha1.PausedUntilAnnotation+"="+until)

	s.maintain("", s.hosts[:2]...)
	s.await(stalled(v1alpha1.MaintenanceReasonPaused, "waits until "+until))
	s.maintain("drain: {skipAfter: 1s}", s.hosts[:2]...)
	s.await(And(hostIs(s.hosts[0], v1alpha1.HostPending, v1alpha1.MaintenanceReasonSkipped), hostIs(s.hosts[1], v1alpha1.HostEmpty, v1alpha1.MaintenanceReasonAwaitingAnnotation)))
	s.Expect(s.host(s.hosts[0])).NotTo(cordoned())
	s.Expect(s.annotationsOf(paused.VMI)).NotTo(HaveKey(v1alpha1.RequestAnnotation))

	s.kubectl(tenant, "annotate", "node", paused.Node, v1alpha1.PausedAnnotation+"-")
	s.maintain("", s.hosts[:2]...)
	s.finishWork(s.hosts[1])
	s.finishWork(s.hosts[0])
	s.await(succeeded())
}

func TestADeadlineForcesAndTheHistorySaysSo(t *testing.T) {
	s := newScene(t, 2)
	workers := s.create(s.Pool("workers").On(s.hosts[0], 1))
	_, err := workers.App("db").Replicas(1).MinAvailable(1).Create(t.Context())
	s.Expect(err).NotTo(HaveOccurred())
	s.policy("strategies: [Delete]")

	s.maintain("drain: {deadline: 4s}, work: {"+job(jobNamespace)+"}", s.hosts[0])
	s.Expect(s.await(succeeded()).Hosts[0].Moves).To(ConsistOf(HaveField("Outcome", v1alpha1.OutcomeForced)))
}

func TestTwoMaintenancesTakeTurnsAndACordonThatIsNotOursStays(t *testing.T) {
	s := newScene(t, 1)
	host, second := s.hosts[0], s.Name+"-second"
	s.Expect(s.Cordon(t.Context(), host)).To(Succeed())
	s.maintain("")
	s.await(hostIs(host, v1alpha1.HostEmpty, v1alpha1.MaintenanceReasonAwaitingAnnotation))

	s.maintainAs(second, "work: {"+job(jobNamespace)+"}")
	s.Eventually(s.statusOf).WithArguments(second).Should(hostIs(host, v1alpha1.HostPending, v1alpha1.MaintenanceReasonHostInUse))
	s.finishWork(host)

	s.await(succeeded())
	s.Eventually(s.statusOf).WithArguments(second).Should(succeeded())
	s.Expect(s.host(host)).To(cordoned())
}

func TestDeletingAMaintenanceInMidDrainTakesEverythingBack(t *testing.T) {
	s := newScene(t, 2)
	workers := s.create(s.Pool("workers").On(s.hosts[0], 1))
	worker := s.members(workers)[0]
	s.Expect(workers.SetKnob(t.Context(), knob.NeverBoots, "true")).To(Succeed())
	s.policy("strategies: [Replace]")
	s.maintain("", s.hosts[0])
	s.await(HaveField("Hosts", ConsistOf(HaveField("Drain", And(Not(BeNil()), HaveField("VMs", ConsistOf(HaveField("Reason", v1alpha1.ReasonReplacementPending))))))))

	s.kubectl(admin, "delete", "hostmaint", s.Name)
	s.Expect(s.host(s.hosts[0])).To(inService())
	s.Expect(s.annotationsOf(worker.VMI)).NotTo(Or(HaveKey(v1alpha1.RequestAnnotation), HaveKey(v1alpha1.PlannedAnnotation)))
	s.Expect(workers.WaitWhole(t.Context())).To(Succeed())
	s.Expect(s.members(workers)).To(ConsistOf(worker))
}
