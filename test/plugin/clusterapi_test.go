package plugin_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/plan"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

// hosted is a lab of its own: a tenant shaped like HyperShift's, whose management cluster is a third one.
type hosted struct {
	*fixture.Site
	dir         string
	credentials harness.Credentials

	admin, formerAdmin, tenant, tenantViewer harness.Kubeconfig
	// management reads v1beta2 and may pause. oldViewer finds only v1beta1, and may change nothing.
	management, oldViewer harness.Kubeconfig
}

func startHosted(t *testing.T) *hosted {
	g, ctx := NewWithT(t), t.Context()
	must := func(err error) { t.Helper(); g.Expect(err).NotTo(HaveOccurred()) }
	l, err := lab.Start(ctx, lab.Options{KubeVirt: kubevirt.SideBySide(), Management: lab.InOwnCluster, Tenants: []lab.TenantOptions{{Name: "hosted", HyperShift: true}}})
	must(err)
	t.Cleanup(l.Stop)
	h := &hosted{dir: l.Dir}
	h.Site, err = fixture.Connect(harness.SiteOf(l, l.Tenants[0]))
	must(err)
	h.credentials, err = harness.SetupSite(ctx, l.Dir, h.Options)
	must(err)

	_, h.admin, err = enrol(ctx, harness.Kubeconfig(h.InfraKubeconfig), "infra", "evacuator-infra-viewer", "evacuator-infra-drainer")
	must(err)
	h.formerAdmin, err = enrolFormerAdmin(ctx, harness.Kubeconfig(h.InfraKubeconfig))
	must(err)
	h.tenantViewer, h.tenant, err = enrol(ctx, harness.Kubeconfig(h.UserKubeconfig), "tenant", "evacuator-viewer", "evacuator-pauser")
	must(err)
	h.oldViewer, h.management, err = enrol(ctx, harness.Kubeconfig(h.Managed.ManagementKubeconfig), "management", "evacuator-management-viewer", "evacuator-management-pauser")
	must(err)
	old, err := l.Management.OnlyV1beta1(ctx)
	must(err)
	must(h.oldViewer.WriteEdited(h.oldViewer, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.Server, cluster.CertificateAuthorityData = old.Config.Host, old.Config.CAData
	}))
	return h
}

// across adds the flags for the other two clusters to a tenant's command line.
func across(infra, management harness.Kubeconfig, args ...string) []string {
	return append(args, "--infra-kubeconfig", string(infra), "--management-kubeconfig", string(management))
}

// The stages follow each other, since each changes whether the whole cluster is served.
func TestClusterAPI(t *testing.T) {
	h := startHosted(t) // The other tests would slow its start.
	t.Parallel()
	t.Run("no manager has run", h.unservedVMIsLeftToItsProvider)

	manager, err := harness.StartManager(t.Context(), harness.ManagerOptions{Credentials: h.credentials, LogFile: filepath.Join(h.dir, "manager.log")})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(manager.Kill)
	t.Run("doctor", h.doctorFindsWhatIsWrong)
	t.Run("served", func(t *testing.T) {
		for name, scenario := range map[string]func(*world){
			"replace": h.servedVMIsPlannedPausedAndReplaced, "mark": h.anothersMarkHandsTheVMOver, "former": h.withoutTheRightToLeasesTheProviderActs,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				scenario(newWorldAt(t, h.Site, name))
			})
		}
	})
	manager.Kill()
	t.Run("the manager is gone", h.silentManagerIsAwaitedUntilItsLeaseIsDeleted)
}

// providerDrains waits until the VMI is marked and the provider has deleted it.
func (w *world) providerDrains(member fixture.Member) {
	w.t.Helper()
	w.Eventually(func() bool { return w.vmi(member.VMI).IsMarkedForEviction() }).Should(BeTrue())
	w.must(w.LetProviderDrain(w.t.Context(), member.VMI))
}

// expectRestarted checks what only the provider does here: the VM is elsewhere, and has kept its Machine.
func (w *world) expectRestarted(pool *fixture.Pool, member fixture.Member) {
	w.t.Helper()
	w.Eventually(pool.Members).WithContext(w.t.Context()).Should(ConsistOf(And(HaveField("VMI", member.VMI), HaveField("Host", w.spare))))
}

func (h *hosted) unservedVMIsLeftToItsProvider(t *testing.T) {
	w := newWorldAt(t, h.Site, "unserved")
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	w.Expect(w.run(0, h.admin, "doctor")).To(MatchRegexp(`warn +Cluster API +Evacuator does not serve Cluster \S+/` + h.Managed.Name))
	w.Expect(w.run(3, h.tenant, across(h.admin, h.management, "doctor")...)).To(MatchRegexp(`fail +Cluster API +Evacuator does not serve`))
	w.Expect(w.run(0, h.tenant, across(h.admin, h.management, "plan", w.home)...)).To(And(ContainSubstring("Cluster API restarts"), ContainSubstring("none of its policies would apply")))

	drain := w.start(h.admin, "drain", w.home)
	w.providerDrains(members[0])
	w.Expect(drain.exits(0)).To(And(ContainSubstring("to go"), Not(ContainSubstring("External VM")), Not(ContainSubstring("Note"))))
	w.expectRestarted(pool, members[0])
}

func (h *hosted) doctorFindsWhatIsWrong(t *testing.T) {
	w := newWorldAt(t, h.Site, "doctor")
	_, members := w.create(w.Pool("migrating").Migratable().EvictionStrategy("LiveMigrate").On(w.home, 1))
	doctor := func(infra, management harness.Kubeconfig, args ...string) string {
		return w.start(h.tenant, across(infra, management, append(args, "doctor")...)...).wait()
	}
	w.Eventually(doctor).WithArguments(h.admin, h.management).Should(And(
		MatchRegexp(`pass +Cluster API +Evacuator serves`), MatchRegexp(`warn +Cluster API .* not External.*`+members[0].VMI), MatchRegexp(`pass +Cluster .*/v1beta2`), ContainSubstring("0 failures")))
	w.Expect(doctor(h.formerAdmin, h.oldViewer)).To(And(
		MatchRegexp(`warn +Cluster API +you may not read whether`), MatchRegexp(`pass +Cluster .*/v1beta1`), ContainSubstring("ClusterRole evacuator-management-pauser")))
	w.Expect(doctor(h.admin, h.admin)).To(MatchRegexp(`fail +Connection .* does not run Cluster API`))
	w.Expect(doctor(h.admin, h.management, "--management-namespace=default")).To(MatchRegexp(`fail +Connection .* has no Cluster default/`))
	w.Expect(doctor(h.admin, h.management, "--cluster-name=other")).To(MatchRegexp(`fail +Connection .* belong to Cluster ` + h.Managed.Name))
	w.Expect(w.run(0, h.tenant, "doctor")).To(MatchRegexp(`skip +Connection +the nodes are Cluster API's; .* --management-kubeconfig`))

	w.Expect(w.run(0, h.credentials.User, across(h.credentials.Infra, h.credentials.Management, "doctor", "--manager")...)).To(And(
		MatchRegexp(`pass +Manager's Lease`), MatchRegexp(`pass +Cluster API +Evacuator serves`)))
	w.Expect(w.run(3, h.credentials.User, across(h.admin, h.oldViewer, "doctor", "--manager")...)).To(And(
		MatchRegexp(`fail +Manager's Lease`), MatchRegexp(`fail +Manager's rights .*delete machines.cluster.x-k8s.io`)))

	setPaused := func(paused bool) {
		_, err := harness.Kubeconfig(h.Managed.ManagementKubeconfig).Kubectl(t.Context(),
			"patch", "cluster", h.Managed.Name, "--namespace", h.Managed.Namespace, "--type=merge", fmt.Sprintf(`--patch={"spec":{"paused":%t}}`, paused))
		w.must(err)
	}
	setPaused(true)
	defer setPaused(false)
	w.Expect(doctor(h.admin, h.oldViewer)).To(MatchRegexp(`warn +Pauses +Cluster \S+ has spec.paused`))
	w.Expect(w.run(0, h.tenant, "resume", "--management-kubeconfig", string(h.management))).To(MatchRegexp(`In the management cluster: Cluster \S+ has spec.paused`))
	w.Expect(w.run(3, h.tenant, "plan", "--node", members[0].Node, "--management-kubeconfig", string(h.management))).To(ContainSubstring("waits: Paused"))
}

func (h *hosted) servedVMIsPlannedPausedAndReplaced(w *world) {
	pool, members := w.create(w.Pool("workers").InPlace().On(w.home, 1))
	w.govern(pool, "strategies: [Replace]")
	vm, set := members[0].VMI, "machineset/"+pool.Name
	planned := func(strategy v1alpha1.Strategy) OmegaMatcher {
		return HaveField("VMs", ConsistOf(And(HaveField("Mover", host.Evacuator), HaveField("Strategy", strategy), HaveField("Reason", BeEmpty()))))
	}
	for infra, management := range map[harness.Kubeconfig]harness.Kubeconfig{h.admin: h.management, h.credentials.Infra: h.oldViewer} {
		w.Expect(reportOf[plan.Report](w, 0, h.tenantViewer, across(infra, management, "plan", w.home)...)).To(planned(v1alpha1.StrategyReplace))
	}
	w.Expect(reportOf[plan.Report](w, 0, h.tenantViewer, "plan", "--node", members[0].Node, "--management-kubeconfig", string(h.oldViewer))).To(planned(v1alpha1.StrategyReplace))
	w.Expect(reportOf[plan.Report](w, 0, h.tenantViewer, "plan", w.home, "--infra-kubeconfig", string(h.admin))).To(And(
		planned(""), HaveField("Notes", ContainElement(ContainSubstring("--management-kubeconfig")))))

	pause := func(code int, management harness.Kubeconfig, target string) string {
		return w.run(code, h.tenant, "pause", target, "--reason", "backup", "--management-kubeconfig", string(management))
	}
	w.Expect(w.run(1, h.tenant, "pause", set, "--reason", "backup")).To(ContainSubstring("--management-kubeconfig"))
	w.Expect(pause(1, h.oldViewer, set)).To(ContainSubstring("evacuator-management-pauser"))
	w.Expect(pause(1, h.management, "md/"+pool.Name)).To(ContainSubstring("not found in Cluster"))
	pause(0, h.management, set)

	drain := w.start(h.admin, "drain", w.home)
	drain.says("Paused")
	w.Eventually(w.statusOf(h.tenantViewer)).Should(HaveKeyWithValue(vm, HaveField("Message", ContainSubstring("backup"))))
	w.Expect(w.run(0, h.admin, "cancel", w.home)).To(ContainSubstring("Cancelled 1 of 1"))
	drain.exits(5)
	w.Expect(w.vmi(vm).IsMarkedForEviction()).To(BeFalse())

	w.Expect(w.run(0, h.tenant, "resume", set, "--management-kubeconfig", string(h.management))).To(ContainSubstring("Resumed"))
	w.run(0, h.admin, "drain", w.home)
	w.Eventually(w.statusOf(h.tenantViewer, "--all")).Should(endAs(vm, v1alpha1.OutcomeReplaced))
}

func (h *hosted) anothersMarkHandsTheVMOver(w *world) {
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	w.run(0, h.tenant, "pause", "machinedeployment.cluster.x-k8s.io/"+pool.Name, "--reason", "release", "--management-kubeconfig", string(h.management))
	drain := w.start(h.admin, "drain", w.home)
	drain.says("Paused")
	w.must(w.Mark(w.t.Context(), members[0].VMI))
	w.providerDrains(members[0])
	w.Expect(drain.exits(0)).To(ContainSubstring(members[0].VMI + ": Left"))
	w.expectRestarted(pool, members[0])
}

func (h *hosted) withoutTheRightToLeasesTheProviderActs(w *world) {
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	const note = "needs the right to list Leases"
	w.Expect(w.run(0, h.formerAdmin, "plan", w.home)).To(ContainSubstring(note))
	drain := w.start(h.formerAdmin, "drain", w.home)
	w.providerDrains(members[0])
	w.Expect(drain.exits(0)).To(ContainSubstring(note))
	w.expectRestarted(pool, members[0])
}

func (h *hosted) silentManagerIsAwaitedUntilItsLeaseIsDeleted(t *testing.T) {
	w := newWorldAt(t, h.Site, "silent")
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	// An earlier run's request spares the test the time that a manager has to respond.
	v := w.vmi(members[0].VMI)
	w.must(fixture.Annotate(t.Context(), w.Infra, v, v1alpha1.RequestAnnotation,
		fmt.Sprintf(`{"vmiUID":%q,"host":%q,"at":%q,"owner":"kubectl-evacuator"}`, v.UID, w.home, phrase.Time(time.Now().Add(-time.Hour)))))

	drain, lease := w.start(h.admin, "drain", w.home, "--deadline", "1s"), served.LeaseName(h.Managed.Name)
	drain.says("NoAnswer.* kubectl delete lease -n " + w.InfraNamespace + " " + lease)
	w.Expect(w.vmi(v.Name).IsMarkedForEviction()).To(BeFalse())
	_, err := harness.Kubeconfig(h.InfraKubeconfig).Kubectl(t.Context(), "delete", "lease", "-n", w.InfraNamespace, lease)
	w.must(err)
	w.providerDrains(members[0])
	drain.exits(0)
	w.expectRestarted(pool, members[0])
}
