package monitoring

import (
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
)

// scene is a manager with the shipped roles, in a lab with one host.
type scene struct {
	t           *testing.T
	user, infra harness.Kubeconfig
	credentials harness.Credentials
	manager     *harness.Manager
	site        *fixture.Site
	scenario    *fixture.Scenario
	host        string
}

func startScene(t *testing.T) *scene {
	g, ctx, dir := NewWithT(t), t.Context(), t.TempDir()
	l, err := lab.Start(ctx, lab.Options{Tenants: []lab.TenantOptions{{Name: "t1"}}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(l.Stop)
	s, vms := &scene{t: t, user: harness.Kubeconfig(l.Tenants[0].Kubeconfig), infra: harness.Kubeconfig(l.Infra.Kubeconfig)}, l.Tenants[0].InfraNamespace

	s.credentials, err = harness.Setup(ctx, dir, s.user, s.infra, harness.InfraAccess{Namespace: vms})
	g.Expect(err).NotTo(HaveOccurred())
	s.manager, err = harness.StartManager(ctx, harness.ManagerOptions{Credentials: s.credentials, Flags: []string{"--cluster-name=t1"}, LogFile: filepath.Join(dir, "manager.log")})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { s.manager.Stop() })

	s.site, err = fixture.Connect(fixture.Options{InfraKubeconfig: string(s.infra), InfraNamespace: vms, UserKubeconfig: string(s.user), ClusterName: "t1"})
	g.Expect(err).NotTo(HaveOccurred())
	s.scenario = s.site.Scenario("")
	hosts, err := s.scenario.AddHosts(ctx, 1)
	g.Expect(err).NotTo(HaveOccurred())
	s.host = hosts[0]
	return s
}

// addPool returns the names of the pool's VMIs.
func (s *scene) addPool(builder *fixture.PoolBuilder, size int) (vmis []string) {
	g := NewWithT(s.t)
	pool, err := builder.On(s.host, size).Create(s.t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	members, err := pool.Members(s.t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	for _, member := range members {
		vmis = append(vmis, member.VMI)
	}
	return vmis
}

// scrapeManager returns the /metrics of a manager that has finished one evacuation and cannot finish another.
func (s *scene) scrapeManager() string {
	s.mark(s.scenario.Pool("goes"))
	s.mark(s.scenario.Pool("stays").WithoutMachines())
	return s.scrape(s.manager, `evacuator_evacuation_duration_seconds_count{outcome="Deleted"} 1`, `evacuator_evacuations{phase="Waiting",reason="NoMachine"} 1`)
}

// scrapeHub hands the cluster over to a hub, which also has a cluster that is not Ready and a maintenance that is stalled.
func (s *scene) scrapeHub() string {
	g, ctx, dir := NewWithT(s.t), s.t.Context(), s.t.TempDir()
	s.manager.Stop()
	account, err := harness.SetupMaintenanceHub(ctx, dir, s.infra, "jobs")
	g.Expect(err).NotTo(HaveOccurred())
	hub, err := harness.StartHub(ctx, harness.HubOptions{Kubeconfig: account, LogFile: filepath.Join(dir, "hub.log"), Flags: []string{"--enable-maintenance"}})
	g.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(hub.Kill)
	g.Expect(harness.AddUserCluster(ctx, dir, s.site, "")).To(Succeed())
	g.Expect(s.infra.KubectlWithInput(ctx, `
{apiVersion: evacuator.dev/v1alpha1, kind: UserCluster, metadata: {name: lost, namespace: default}, spec: {kubeconfigSecretRef: {name: lost}}}
---
{apiVersion: evacuator.dev/v1alpha1, kind: HostMaintenance, metadata: {name: kernel}, spec: {hostSelector: {matchLabels: {rack: none}}}}`,
		"apply", "--filename=-")).Error().NotTo(HaveOccurred())
	s.mark(s.scenario.Pool("follows"))
	return s.scrape(hub,
		`evacuator_evacuations_finished_total{outcome="Deleted",user_cluster="`+s.site.InfraNamespace+`/t1"} 1`, `reason="NoMachine"`,
		`evacuator_user_cluster_ready{user_cluster="default/lost"} 0`, `evacuator_maintenance_stalled{maintenance="kernel",reason="NoHosts"} 1`,
		`leader_election_master_status{name="evacuator-hub"} 1`)
}

func (s *scene) mark(pool *fixture.PoolBuilder) {
	NewWithT(s.t).Expect(s.site.Mark(s.t.Context(), s.addPool(pool, 1)[0])).To(Succeed())
}

// scrape returns the program's /metrics once it has all the lines.
func (s *scene) scrape(program *harness.Manager, lines ...string) (metrics string) {
	NewWithT(s.t).Eventually(func(g Gomega) {
		var err error
		metrics, err = program.Metrics(s.t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		for _, line := range lines {
			g.Expect(metrics).To(ContainSubstring(line))
		}
	}, 2*time.Minute, 100*time.Millisecond).Should(Succeed(), program.Log)
	return metrics
}
