package lab_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func (w *world) newMigration(vmiName string) *kubevirtv1.VirtualMachineInstanceMigration {
	migration := &kubevirtv1.VirtualMachineInstanceMigration{ObjectMeta: w.infraMeta("")}
	migration.GenerateName, migration.Spec.VMIName = "move-", vmiName
	return migration
}

func (w *world) migrate(vmiName string) *kubevirtv1.VirtualMachineInstanceMigration {
	w.t.Helper()
	migration := w.newMigration(vmiName)
	w.must(w.Infra.Create(w.t.Context(), migration))
	return migration
}

func (w *world) awaitPhase(migration *kubevirtv1.VirtualMachineInstanceMigration, phase kubevirtv1.VirtualMachineInstanceMigrationPhase) {
	w.t.Helper()
	w.Eventually(latest(w, w.Infra, migration)).Should(HaveField("Status.Phase", phase))
}

// migrationsOf returns a function, for Eventually, that lists a VMI's migrations.
func (w *world) migrationsOf(vmiName string) func() ([]kubevirtv1.VirtualMachineInstanceMigration, error) {
	return func() ([]kubevirtv1.VirtualMachineInstanceMigration, error) {
		var migrations kubevirtv1.VirtualMachineInstanceMigrationList
		err := w.Infra.List(w.t.Context(), &migrations, client.MatchingLabels{"kubevirt.io/vmi-name": vmiName})
		return migrations.Items, err
	}
}

func TestMigrationMovesTheVMIAndClearsTheMark(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").Migratable())
	source, node := w.launcher(member.VMI), w.node(member.Node)
	w.must(w.Mark(ctx, member.VMI))

	migration := w.migrate(member.VMI)

	w.awaitPhase(migration, kubevirtv1.MigrationSucceeded)
	w.Expect(w.vmi(member.VMI)).To(And(
		HaveField("Labels", HaveKeyWithValue("kubevirt.io/nodeName", w.spare)),
		HaveField("Status.NodeName", w.spare),
		HaveField("Status.EvacuationNodeName", ""),
		HaveField("Status.MigrationState", And(
			HaveField("MigrationUID", migration.UID), HaveField("SourceNode", w.home), HaveField("TargetNode", w.spare),
			HaveField("Completed", true), HaveField("Failed", false), HaveField("EndTimestamp", Not(BeNil())))),
	))
	w.Eventually(latest(w, w.Infra, source)).Should(HaveField("Status.Phase", corev1.PodSucceeded))
	w.must(w.evict(source))

	w.awaitPhase(w.migrate(member.VMI), kubevirtv1.MigrationSucceeded)
	w.Expect(w.vmi(member.VMI).Status).To(And(HaveField("NodeName", w.home), HaveField("Phase", kubevirtv1.Running)))
	w.Expect(w.node(member.Node).Status).To(Equal(node.Status), "the guest notices nothing")
}

func TestAbortedMigrationLeavesTheMark(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").Migratable().Knob(knob.MigrationDuration, "1h"))
	migration := w.migrate(member.VMI)
	w.awaitPhase(migration, kubevirtv1.MigrationRunning)
	target := &corev1.Pod{ObjectMeta: w.infraMeta(w.vmi(member.VMI).Status.MigrationState.TargetPod)}
	w.Expect(w.evict(target)).To(beRefused(http.StatusTooManyRequests, "Eviction request for target Pod"))
	w.must(w.Mark(ctx, member.VMI))

	w.must(w.Infra.Delete(ctx, migration))

	w.Eventually(w.exists(w.Infra, migration)).Should(BeFalse())
	w.Eventually(latest(w, w.Infra, target)).Should(HaveField("Status.Phase", corev1.PodSucceeded))
	w.Expect(w.vmi(member.VMI).Status).To(And(
		HaveField("NodeName", w.home), HaveField("EvacuationNodeName", w.home), HaveField("Phase", kubevirtv1.Running),
		HaveField("MigrationState.Completed", true), HaveField("MigrationState.Failed", true)))
}

func TestKubeVirtMigratesLiveMigrateVMIsUntilItWorks(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).Knob(knob.MigrationFails, "true"))
	vmi := w.vmi(member.VMI)

	w.must(w.Mark(ctx, member.VMI))

	w.Eventually(w.migrationsOf(member.VMI)).Should(ContainElement(And(
		HaveField("Name", HavePrefix("kubevirt-evacuation-")),
		HaveField("Annotations", HaveKeyWithValue("kubevirt.io/evacuationMigration", w.home)),
		HaveField("Status.Phase", kubevirtv1.MigrationFailed))))
	w.Expect(w.vmi(member.VMI).Status.EvacuationNodeName).To(Equal(w.home))

	w.must(fixture.Annotate(ctx, w.Infra, vmi, knob.MigrationFails, ""))
	w.must(w.WaitHostEmpty(ctx, w.home))
	w.Expect(w.vmi(member.VMI).UID).To(Equal(vmi.UID))
}

func TestMigrationRefusals(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, fixed := w.createVM(w.Pool("fixed"))
	_, stuck := w.createVM(w.Pool("stuck").Migratable().Knob(knob.MigrationNeverStarts, "true"))
	pending := w.migrate(stuck.VMI)

	w.Expect(w.Infra.Create(ctx, w.newMigration(""))).To(beRefused(http.StatusUnprocessableEntity, "vmiName"))
	w.Expect(w.Infra.Create(ctx, w.newMigration("missing"))).To(beRefused(http.StatusBadRequest, "not found"))
	w.Expect(w.Infra.Create(ctx, w.newMigration(fixed.VMI))).To(beRefused(http.StatusBadRequest, "Cannot migrate VMI, Reason: DisksNotLiveMigratable"))
	w.Expect(w.Infra.Create(ctx, w.newMigration(stuck.VMI))).To(beRefused(http.StatusBadRequest, "in-flight migration detected"))
	w.Expect(w.Infra.Patch(ctx, pending, mergePatch(`{"spec":{"vmiName":"other"}}`))).To(beRefused(http.StatusUnprocessableEntity, "spec"))
	w.awaitPhase(pending, kubevirtv1.MigrationPending)
	w.Consistently(latest(w, w.Infra, pending)).Should(HaveField("Status.Phase", kubevirtv1.MigrationPending))
}

func TestTwoMigrationsLeaveAHostAtATimeAndKubeVirtsOwnGoFirst(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, members := w.create(w.Pool("vms").WithoutMachines().Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).
		Knob(knob.MigrationDuration, "1h").On(w.home, 4))
	w.awaitPhase(w.migrate(members[0].VMI), kubevirtv1.MigrationRunning)
	w.awaitPhase(w.migrate(members[1].VMI), kubevirtv1.MigrationRunning)
	third := w.migrate(members[2].VMI)
	w.awaitPhase(third, kubevirtv1.MigrationPending)
	w.must(w.Mark(ctx, members[3].VMI))
	w.Eventually(w.migrationsOf(members[3].VMI)).Should(ConsistOf(HaveField("Status.Phase", kubevirtv1.MigrationPending)))
	w.must(w.cancel(shared.Infra.Config, "virtualmachines", members[3].VMI, cancelBody(w.home)))

	w.must(fixture.Annotate(ctx, w.Infra, w.vmi(members[0].VMI), knob.MigrationDuration, "0s"))

	w.Eventually(w.migrationsOf(members[3].VMI)).Should(ConsistOf(HaveField("Status.Phase", kubevirtv1.MigrationRunning)), "although its mark is cancelled")
	w.Consistently(latest(w, w.Infra, third)).Should(HaveField("Status.Phase", kubevirtv1.MigrationPending))
	w.must(fixture.Annotate(ctx, w.Infra, w.vmi(members[1].VMI), knob.MigrationDuration, "0s"))
	w.awaitPhase(third, kubevirtv1.MigrationRunning)
}

func TestMigrationWithoutAHostStaysSchedulingAndThenFails(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").Migratable())
	w.must(w.SetHostKnob(ctx, w.spare, knob.CPUModels, "EPYC"))
	w.Eventually(latest(w, w.Infra, w.host(w.spare))).Should(HaveField("Labels", HaveKey(kubevirtv1.HostModelCPULabel+"EPYC")))

	migration := w.migrate(member.VMI)

	w.awaitPhase(migration, kubevirtv1.MigrationScheduling)
	w.Consistently(latest(w, w.Infra, migration)).Should(HaveField("Status.Phase", kubevirtv1.MigrationScheduling), "no other host has the VM's CPU")
	w.must(fixture.Annotate(ctx, w.Infra, w.vmi(member.VMI), knob.UnschedulableTimeout, "0s"))
	w.Eventually(latest(w, w.Infra, migration)).Should(HaveField("Status", And(
		HaveField("Phase", kubevirtv1.MigrationFailed), HaveField("MigrationState.FailureReason", ""))))
}

func TestQuotaHoldsBackMigrationsAndNewVMs(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, members := w.create(w.Pool("workers").Migratable().Quota(1).On(w.home, 1))

	migration := w.migrate(members[0].VMI)
	w.must(pool.Scale(ctx, 2))

	w.Eventually(latest(w, w.Infra, migration)).Should(And(
		HaveField("Status.Phase", kubevirtv1.MigrationPending), haveCondition("migrationRejectedByResourceQuota", corev1.ConditionTrue)))
	w.Eventually(func() ([]kubevirtv1.VirtualMachineInstance, error) {
		var vmis kubevirtv1.VirtualMachineInstanceList
		err := w.Infra.List(ctx, &vmis, client.MatchingLabels{fixture.PoolLabel: pool.Name})
		return vmis.Items, err
	}).Should(ContainElement(And(HaveField("Status.Phase", kubevirtv1.Pending), HaveField("Status.Conditions", ContainElement(And(
		HaveField("Type", kubevirtv1.VirtualMachineInstanceSynchronized), HaveField("Reason", "FailedCreate"),
		HaveField("Message", ContainSubstring("exceeded quota"))))))))

	w.must(pool.SetQuota(ctx, 3))
	w.Eventually(latest(w, w.Infra, migration)).Should(HaveField("Status", And(
		HaveField("Phase", kubevirtv1.MigrationSucceeded), HaveField("Conditions", BeEmpty()))))
	w.must(pool.WaitWhole(ctx))
}

func TestMigrationThatIsDeletedWhilePreparingLastsUntilItsLauncherGivesUp(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").Migratable().Knob(knob.MigrationStaysPreparing, "true"))
	migration := w.migrate(member.VMI)
	w.awaitPhase(migration, kubevirtv1.MigrationPreparingTarget)

	w.must(w.Infra.Delete(ctx, migration))

	w.Eventually(latest(w, w.Infra, migration)).Should(haveCondition("migrationAbortRequested", corev1.ConditionTrue))
	w.Consistently(latest(w, w.Infra, migration)).Should(HaveField("Status.Phase", kubevirtv1.MigrationPreparingTarget))
	w.must(fixture.Annotate(ctx, w.Infra, w.vmi(member.VMI), knob.LauncherTimeout, "0s"))
	w.Eventually(w.exists(w.Infra, migration)).Should(BeFalse())
	w.Expect(w.vmi(member.VMI).Status).To(And(HaveField("NodeName", w.home), HaveField("MigrationState.Failed", true)))
}

func TestAddedNodeSelectorStaysOnTheLauncherAndBindsOneMove(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, member := w.createVM(w.Pool("vm").Migratable())
	steered := w.newMigration(member.VMI)
	steered.Spec.AddedNodeSelector = map[string]string{corev1.LabelHostname: w.spare}

	w.must(w.Infra.Create(ctx, steered))

	w.awaitPhase(steered, kubevirtv1.MigrationSucceeded)
	w.Expect(w.launcher(member.VMI).Spec.NodeSelector).To(HaveKeyWithValue(corev1.LabelHostname, w.spare))
	w.awaitPhase(w.migrate(member.VMI), kubevirtv1.MigrationSucceeded)
	w.Expect(w.vmi(member.VMI).Status.NodeName).To(Equal(w.home))
}

func TestMigrationCanChangeAGuestsAddressOrCutItOff(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, moved := w.createVM(w.Pool("moved").Migratable().Knob(knob.MigrationChangesAddress, "true"))
	_, lost := w.createVM(w.Pool("lost").Migratable().Knob(knob.MigrationCutsOff, "0s"))
	before := w.node(moved.Node)
	w.Expect(before.Status.Addresses).To(ConsistOf(HaveField("Type", corev1.NodeInternalIP)))

	w.migrate(moved.VMI)
	w.migrate(lost.VMI)

	w.Eventually(latest(w, w.User, before)).Should(And(
		HaveField("Status.Addresses", Not(Equal(before.Status.Addresses))), haveCondition("Ready", corev1.ConditionTrue)))
	w.Eventually(latest(w, w.User, w.node(lost.Node))).Should(haveCondition("Ready", corev1.ConditionUnknown))
	heartbeat := func(member fixture.Member) *metav1.MicroTime {
		var lease coordinationv1.Lease
		w.must(w.User.Get(ctx, client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: member.Node}, &lease))
		return lease.Spec.RenewTime
	}
	last := heartbeat(lost)
	w.Eventually(heartbeat).WithArguments(moved).ShouldNot(Equal(heartbeat(moved)))
	w.Expect(heartbeat(lost)).To(Equal(last))
	w.must(fixture.Annotate(ctx, w.Infra, w.vmi(lost.VMI), knob.MigrationCutsOff, ""))
	w.Eventually(latest(w, w.User, w.node(lost.Node))).Should(haveCondition("Ready", corev1.ConditionTrue))
}
