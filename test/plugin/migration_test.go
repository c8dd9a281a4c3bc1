package plugin_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/cancel"
	"github.com/evacuator/evacuator/internal/plugin/drain"
	"github.com/evacuator/evacuator/internal/plugin/plan"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// liveMigrateVMs are VMs that KubeVirt itself migrates.
func (w *world) liveMigrateVMs(name string) *fixture.PoolBuilder {
	return w.Pool(name).WithoutMachines().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).Migratable()
}

// migrationPhases returns the phases of these VMs' unfinished migrations.
func (w *world) migrationPhases(members []fixture.Member) []kubevirtv1.VirtualMachineInstanceMigrationPhase {
	w.t.Helper()
	var list kubevirtv1.VirtualMachineInstanceMigrationList
	w.must(w.Infra.List(w.t.Context(), &list, client.InNamespace(w.InfraNamespace)))
	var phases []kubevirtv1.VirtualMachineInstanceMigrationPhase
	for _, migration := range list.Items {
		if !migration.IsFinal() && slices.ContainsFunc(members, func(m fixture.Member) bool { return m.VMI == migration.Spec.VMIName }) {
			phases = append(phases, migration.Status.Phase)
		}
	}
	return phases
}

func TestAHealthyDrainShowsNoFault(t *testing.T) {
	w := newWorld(t, "calm")
	pool, workers := w.create(w.Pool("workers").Migratable().On(w.home, 1))
	w.govern(pool, "strategies: [Migrate]")
	w.create(w.Pool("plain").On(w.home, 1))
	w.create(w.liveMigrateVMs("mail").Knob(knob.MigrationDuration, "1s").On(w.home, 1))

	w.Expect(w.run(0, admin, "drain", w.home)).To(And(
		ContainSubstring("KubeVirt is live-migrating"), Not(MatchRegexp("NoAnswer|denied the request|Warning|Retrying"))))

	w.Expect(w.run(0, adminViewer, "status", w.home)).To(ContainSubstring("The host runs no VM"))
	w.Eventually(w.statusOf(adminViewer, "--all")).Should(endAs(workers[0].VMI, v1alpha1.OutcomeMigrated))
	w.Expect(w.run(0, adminViewer, "status", w.spare, "--all")).NotTo(ContainSubstring(workers[0].VMI), "it has not left this host")
}

func TestCancelAbortsKubeVirtsOwnMigrations(t *testing.T) {
	w := newWorld(t, "abort")
	_, vms := w.create(w.liveMigrateVMs("vm").Knob(knob.MigrationDuration, knob.Never).On(w.home, 3))
	twoRunAndOneWaits := ConsistOf(kubevirtv1.MigrationRunning, kubevirtv1.MigrationRunning, kubevirtv1.MigrationPending)

	draining := w.start(admin, "drain", w.home)
	w.Eventually(w.migrationPhases).WithArguments(vms).Should(twoRunAndOneWaits)
	w.Eventually(func() string { return string(draining.stdout.Contents()) }).Should(And(ContainSubstring("MigrationQueued"), ContainSubstring("is live-migrating")))
	w.Expect(w.run(0, adminViewer, "status", w.home)).To(And(ContainSubstring("MigrationQueued"), ContainSubstring("KubeVirt is live-migrating")))
	w.Expect(w.run(0, formerAdmin, "status", w.home)).To(ContainSubstring("needs the right to list migrations"))

	w.Expect(w.run(3, formerAdmin, "cancel", w.home)).To(And(ContainSubstring("Cancelled 0 of 3"), ContainSubstring("right to list and delete migrations")))
	w.Expect(draining.exits(5)).To(ContainSubstring("the drain stops"))
	w.Expect(w.migrationPhases(vms)).To(twoRunAndOneWaits)
	w.Eventually(func() string { return w.run(0, adminViewer, "status", w.home) }).Should(And(MatchRegexp("not empty|also runs 2 other VMs"), ContainSubstring("KubeVirt is live-migrating")))

	w.Expect(reportOf[cancel.Report](w, 0, admin, "cancel", w.home).VMs).To(And(HaveLen(3), HaveEach(HaveField("Migration.Result", cancel.Aborted))))
	w.Expect(w.migrationPhases(vms)).To(BeEmpty())
	for _, vm := range vms {
		w.Expect(w.vmi(vm.VMI).Status).To(And(HaveField("NodeName", w.home), HaveField("EvacuationNodeName", "")))
	}
}

func TestAMigrationWithNoTargetOrQuotaIsNoRoom(t *testing.T) {
	w := newWorld(t, "full")
	_, large := w.create(w.liveMigrateVMs("large").CPUs(40).On(w.home, 1).On(w.spare, 1))
	pool, capped := w.create(w.liveMigrateVMs("capped").Quota(1).On(w.home, 1))

	draining := w.start(admin, "drain", w.home, "-o", "json")
	w.Eventually(w.statusOf(adminViewer)).Should(And(
		waitFor(large[0].VMI, v1alpha1.ReasonNoRoom), HaveKeyWithValue(large[0].VMI, HaveField("Message", ContainSubstring("Insufficient cpu"))),
		waitFor(capped[0].VMI, v1alpha1.ReasonNoRoom), HaveKeyWithValue(capped[0].VMI, HaveField("Message", ContainSubstring("ResourceQuota")))))
	w.Expect(w.run(3, adminViewer, "status", w.home)).NotTo(ContainSubstring("live-migrating"))
	w.Expect(w.statusOf(formerAdmin)()).To(waitFor(large[0].VMI, v1alpha1.ReasonNoRoom), "the target pod shows it")
	w.Eventually(func() string { return string(draining.stderr.Contents()) }).Should(And(
		ContainSubstring("Warning: The other hosts lack room for 1 VM"), MatchRegexp(large[0].VMI+`\S*: NoRoom`), MatchRegexp(capped[0].VMI+`\S*: NoRoom`)))

	w.must(pool.SetQuota(t.Context(), 2))
	_, err := w.AddHosts(t.Context(), 1)
	w.must(err)
	draining.exits(0)
	w.Expect(decoded[drain.Report](draining).NoRoom).To(ConsistOf(HaveField("VMI", large[0].VMI)))
}

func TestPlanKnowsWhatBindsAVMsNextMove(t *testing.T) {
	w := newWorld(t, "bind")
	_, steered := w.create(w.liveMigrateVMs("steered").On(w.spare, 1))
	w.must(w.Infra.Create(t.Context(), &kubevirtv1.VirtualMachineInstanceMigration{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.InfraNamespace, Name: steered[0].VMI},
		Spec:       kubevirtv1.VirtualMachineInstanceMigrationSpec{VMIName: steered[0].VMI, AddedNodeSelector: map[string]string{corev1.LabelHostname: w.home}},
	}))
	w.Eventually(w.vmi).WithArguments(steered[0].VMI).Should(HaveField("Status.NodeName", w.home))
	w.Eventually(w.migrationPhases).WithArguments(steered).Should(BeEmpty())
	w.Expect(w.run(0, adminViewer, "plan", w.home)).To(ContainSubstring("The other hosts have room"))

	flexiblePool, flexible := w.create(w.Pool("flexible").Migratable().On(w.home, 1))
	w.govern(flexiblePool, "strategies: [Migrate, Replace]")
	rigidPool, rigid := w.create(w.Pool("rigid").Migratable().On(w.home, 1))
	w.govern(rigidPool, "strategies: [Migrate]")
	w.must(w.SetHostKnob(t.Context(), w.spare, knob.CPUModels, "Other"))
	w.Eventually(func() (map[string]string, error) {
		var spare corev1.Node
		err := w.Infra.Get(t.Context(), client.ObjectKey{Name: w.spare}, &spare)
		return spare.Labels, err
	}).Should(HaveKey(kubevirtv1.HostModelCPULabel + "Other"))

	w.Expect(w.run(3, adminViewer, "plan", w.home)).To(ContainSubstring("has the CPU that it needs"))
	vms := byVM(reportOf[plan.Report](w, 3, tenantViewer, "plan", w.home, "--infra-kubeconfig", string(adminViewer)))
	w.Expect(vms[steered[0].VMI]).To(warnOf(plan.WarningNoRoom))
	w.Expect(vms[flexible[0].VMI]).To(And(warnOf(plan.WarningNoMigrationTarget), HaveField("NeedsPerson", false)))
	w.Expect(vms[rigid[0].VMI]).To(And(warnOf(plan.WarningNoMigrationTarget), HaveField("NeedsPerson", true)))
}
