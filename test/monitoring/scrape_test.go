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

// scrape returns the /metrics of a manager that has finished one evacuation and cannot finish another.
func scrape(t *testing.T) (metrics string) {
	g, s := NewWithT(t), startScene(t)
	for _, builder := range []*fixture.PoolBuilder{s.scenario.Pool("goes"), s.scenario.Pool("stays").WithoutMachines()} {
		g.Expect(s.site.Mark(t.Context(), s.addPool(builder, 1)[0])).To(Succeed())
	}
	g.Eventually(func() (_ string, err error) {
		metrics, err = s.manager.Metrics(t.Context())
		return metrics, err
	}, 2*time.Minute, 100*time.Millisecond).Should(And(
		ContainSubstring(`evacuator_evacuation_duration_seconds_count{outcome="Deleted"} 1`),
		ContainSubstring(`evacuator_evacuations{phase="Waiting",reason="NoMachine"} 1`),
	), s.manager.Log)
	return metrics
}
