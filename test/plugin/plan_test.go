package plugin_test

import (
	"testing"

	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/forecast"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/plan"
	"github.com/evacuator/evacuator/test/fixture"
)

func byVM(report *plan.Report) map[string]*plan.VM {
	vms := map[string]*plan.VM{}
	for _, vm := range report.VMs {
		vms[vm.VMI] = vm
	}
	return vms
}

func warnOf(reasons ...v1alpha1.Reason) OmegaMatcher {
	var each []OmegaMatcher
	for _, reason := range reasons {
		each = append(each, HaveField("Reason", reason))
	}
	return HaveField("Warnings", ConsistOf(each))
}

// Every plan here runs under roles that can only read, so a write would fail it.
func TestPlanForeseesTheDrainAndChangesNothing(t *testing.T) {
	w := newWorld(t, "plan")
	webPool, web := w.create(w.Pool("web").CPUs(2).On(w.home, 3).On(w.spare, 1))
	w.govern(webPool, "strategies: [Migrate, Delete], maxUnavailable: 2")
	dbPool, db := w.create(w.Pool("db").On(w.home, 1))
	w.govern(dbPool, "strategies: [Delete]")
	_, err := dbPool.App("ledger").MinAvailable(1).Create(t.Context())
	w.must(err)
	w.must(w.User.Create(t.Context(), w.barePod(fixture.AppNamespace, "scratch", db[0].Node)))
	w.run(0, tenant, "pause", "machine", db[0].VMI, "--reason", "backup"+hostile)
	agilePool, agile := w.create(w.Pool("agile").Migratable().On(w.home, 1))
	w.govern(agilePool, "")
	plainPool, plain := w.create(w.Pool("plain").WithoutMachines().On(w.home, 1).On(w.spare, 1))
	w.govern(plainPool, "strategies: [Restart]")
	_, foreign := w.create(w.unmanagedVMs("foreign").On(w.home, 1))
	before := w.vmi(web[0].VMI).ResourceVersion

	both := []string{"plan", w.home, "--infra-kubeconfig", string(adminViewer)}
	w.run(3, tenantViewer, both...)
	report := reportOf[plan.Report](w, 3, tenantViewer, both...)
	vms := byVM(report)
	for _, first := range web[:2] {
		w.Expect(vms[first.VMI]).To(And(HaveField("Strategy", v1alpha1.StrategyDelete), HaveField("FirstStep", "cordon and drain Node "+first.Node), warnOf()))
	}
	w.Expect(vms[web[2].VMI]).To(And(HaveField("Reason", v1alpha1.ReasonBudgetExhausted), HaveField("Order", vms[web[1].VMI].Order+1)))
	w.Expect(vms[db[0].VMI]).To(And(HaveField("Reason", v1alpha1.ReasonPaused), HaveField("Strategy", v1alpha1.StrategyDelete),
		warnOf(v1alpha1.ReasonPDBNeverAllows, plan.WarningLastNode, forecast.ReasonLocalData, forecast.ReasonBarePods)))
	// The viewer may neither migrate nor delete a VM. The manager may, and its rights are the ones that count.
	w.Expect(vms[agile[0].VMI].Strategy).To(Equal(v1alpha1.StrategyMigrate))
	w.Expect(vms[plain[0].VMI].Strategy).To(Equal(v1alpha1.StrategyRestart))
	w.Expect(report.Notes).To(ContainElement(HavePrefix("Migrate needs the manager to have an extra right")))
	w.Expect(vms[foreign[0].VMI]).To(And(HaveField("Tenant", ""), HaveField("Strategy", BeEmpty())))
	w.Expect(report.Pools).To(ContainElement(And(
		HaveField("Policy", webPool.Name), HaveField("Serving", 4), HaveField("Leaving", 3), HaveField("LostAtOnce", 2), HaveField("Lost.String()", HavePrefix("4 CPU")))))
	w.Expect(report.Room).To(And(HaveField("Hosts", 1), HaveField("Unplaced", 0)))

	w.Expect(w.run(0, adminViewer, "plan", w.home)).To(And(
		MatchRegexp(agile[0].VMI+` .*up to the tenant \(can migrate\)`), ContainSubstring("The other hosts have room"), ContainSubstring("show only with a tenant's kubeconfig")))
	w.Expect(w.run(2, tenantViewer, "plan", w.home)).To(ContainSubstring("name them with --node"))
	w.Expect(w.run(0, tenantViewer, "plan", "--node", web[0].Node+","+web[1].Node+","+web[2].Node)).To(MatchRegexp(web[2].Node + ` +Delete +waits: BudgetExhausted`))

	w.Expect(w.vmi(web[0].VMI).ResourceVersion).To(Equal(before))
	w.Expect(w.cordoned(w.home)).To(BeFalse())
	w.Expect(w.statusOf(tenantViewer, "--all")()).To(BeEmpty())

	// The manager does as foreseen.
	w.run(0, tenant, "resume", "machine", db[0].VMI)
	webReport := w.watch(webPool)
	draining := w.start(admin, "drain", w.home)
	w.Eventually(w.statusOf(tenantViewer, "--all")).Should(And(
		endAs(web[0].VMI, v1alpha1.OutcomeDeleted), endAs(web[1].VMI, v1alpha1.OutcomeDeleted), endAs(web[2].VMI, v1alpha1.OutcomeDeleted),
		endAs(agile[0].VMI, v1alpha1.OutcomeMigrated), endAs(plain[0].VMI, v1alpha1.OutcomeRestarted), waitFor(db[0].VMI, v1alpha1.ReasonPDBNeverAllows)))
	draining.says(agile[0].VMI + `: Left \(Migrated\)`)
	draining.interrupt().exits(130)
	w.Expect(w.request(agile[0].VMI)).To(BeEmpty(), "a spent request is removed")
	w.Expect(webReport().FewestServing).To(BeNumerically(">=", 2))
}

func TestPlanWarnsOfWhatTheInfraClusterShows(t *testing.T) {
	w := newWorld(t, "room")
	_, large := w.create(w.unmanagedVMs("large").CPUs(40).On(w.home, 1).On(w.spare, 1))
	_, pinned := w.create(w.unmanagedVMs("pinned").EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).On(w.home, 1))
	_, doomed := w.create(w.unmanagedVMs("doomed").EvictionStrategy(kubevirtv1.EvictionStrategyNone).On(w.home, 1))

	w.Expect(w.run(3, adminViewer, "plan", w.home)).To(ContainSubstring("The other hosts lack room for 1 VM"))
	vms := byVM(reportOf[plan.Report](w, 3, adminViewer, "plan", w.home))
	w.Expect(vms[large[0].VMI]).To(And(HaveField("Mover", host.Evacuator), warnOf(plan.WarningNoRoom)))
	w.Expect(vms[pinned[0].VMI]).To(And(HaveField("NeedsPerson", true), warnOf(plan.WarningCannotMigrate)))
	w.Expect(vms[doomed[0].VMI]).To(And(HaveField("NeedsPerson", false), warnOf(plan.WarningShutdown)))
	w.Expect(w.run(3, managerInfra, "plan", w.home)).To(ContainSubstring("Whether the other hosts have room is not known"))
	w.Expect(w.run(3, admin, "drain", w.home)).To(MatchRegexp("virt-launcher-" + doomed[0].VMI + `\S* would lose emptyDir data`))
}
