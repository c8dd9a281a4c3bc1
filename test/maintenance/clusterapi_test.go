package maintenance_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// ofClusterAPI returns the scene as the other tenant has it, on the same hosts.
func (s *scene) ofClusterAPI() *scene {
	other := *s
	other.Scenario = clusterAPISite.Scenario(s.Name)
	other.ShareHosts(s.hosts...)
	return &other
}

// plugin runs kubectl evacuator as the infra admin, and returns what it printed whatever its exit code.
func (s *scene) plugin(args ...string) string {
	s.t.Helper()
	path, err := harness.Binary(s.t.Context(), "kubectl-evacuator")
	s.Expect(err).NotTo(HaveOccurred())
	cmd, err := admin.Command(s.t.Context(), path, args...)
	s.Expect(err).NotTo(HaveOccurred())
	printed, _ := cmd.CombinedOutput()
	return string(printed)
}

func (s *scene) marked(vmiName string) (bool, error) {
	v, err := s.VMI(s.t.Context(), vmiName)
	return err == nil && v.IsMarkedForEviction(), err
}

func TestAHostWithVMsOfClusterAPIOfMachineControllerAndOfNeither(t *testing.T) {
	s := newScene(t, 2)
	c, home := s.ofClusterAPI(), s.hosts[0]
	managed, workers := c.create(c.Pool("managed").On(home, 1)), s.create(s.Pool("workers").On(home, 1))
	plain := s.create(s.Pool("plain").WithoutMachines().Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).On(home, 1))
	member, moves := c.members(managed)[0], []any{}
	for pool, outcome := range map[*fixture.Pool]v1alpha1.Outcome{managed: v1alpha1.OutcomeReplaced, workers: v1alpha1.OutcomeReplaced, plain: v1alpha1.OutcomeMigrated} {
		moves = append(moves, And(HaveField("VM", s.members(pool)[0].VMI), HaveField("Outcome", outcome)))
	}
	s.Expect(workers.SetKnob(t.Context(), knob.BootDelay, "4s")).To(Succeed())
	s.policy("strategies: [Replace]")
	c.policy("strategies: [Replace]")
	watcher, err := harness.Watch(t.Context(), c.User, harness.Subject{Nodes: map[string]string{fixture.PoolLabel: managed.Name}})
	s.Expect(err).NotTo(HaveOccurred())
	s.Eventually(s.plugin).WithArguments("plan", home).Should(MatchRegexp(member.VMI+` .* Replace +at once`), "the UserCluster is all that a plan needs")

	startAt := time.Now().Add(48 * time.Hour).UTC().Format(time.RFC3339)
	s.maintain(fmt.Sprintf("startAt: %q", startAt), home)
	s.Eventually(c.node).WithArguments(c.User, member.Node).Should(hasCondition(corev1.NodeMaintenancePlanned, startAt))

	s.maintain("work: {"+job(jobNamespace)+"}", home)
	s.Expect(s.await(succeeded()).Hosts[0].Moves).To(ConsistOf(moves...))
	s.Expect(watcher.Report(t.Context())).To(HaveField("FewestServing", 1))
	s.Expect(managed.WaitWhole(t.Context())).To(Succeed())
	s.Expect(s.plugin("report", s.Name)).To(And(ContainSubstring(c.InfraNamespace), ContainSubstring(s.InfraNamespace)))
}

func TestAServedVMStaysEvacuatorsThroughASkipAndAnothersMark(t *testing.T) {
	s := newScene(t, 2)
	c, home := s.ofClusterAPI(), s.hosts[0]
	pool := c.create(c.Pool("managed").On(home, 1))
	member := c.members(pool)[0]
	// The budget holds the provider's drain, once there is a mark.
	s.Expect(pool.App("db").MinAvailable(1).Create(t.Context())).Error().NotTo(HaveOccurred())
	s.kubectl(harness.Kubeconfig(c.UserKubeconfig), "annotate", "node", member.Node, v1alpha1.PausedAnnotation+"=sale")
	s.Eventually(s.plugin).WithArguments("plan", home).Should(ContainSubstring("waits: Paused"))

	s.maintain("drain: {deadline: 1s}", home)
	s.await(stalled(v1alpha1.MaintenanceReasonPaused, member.VMI))
	s.maintain("drain: {deadline: 1s, skipAfter: 1s}", home)
	s.await(hostIs(home, v1alpha1.HostPending, v1alpha1.MaintenanceReasonSkipped))
	s.kubectl(admin, "delete", "hostmaint", s.Name)
	s.Expect(c.marked(member.VMI)).To(BeFalse())
	s.Expect(c.annotationsOf(member.VMI)).NotTo(HaveKey(v1alpha1.RequestAnnotation))

	s.Eventually(s.plugin).WithArguments("drain", home, "--timeout=2s").Should(ContainSubstring("Paused"))
	s.Expect(c.Mark(t.Context(), member.VMI)).To(Succeed())
	s.Eventually(s.plugin).WithArguments("status", home).Should(ContainSubstring("ManagedByClusterAPI"))
	s.Eventually(s.host).WithArguments(home).Should(HaveField("Annotations", HaveKey(v1alpha1.SeenCordonedAnnotation)))
	s.Expect(s.Uncordon(t.Context(), home)).To(Succeed())
	s.Eventually(c.marked).WithArguments(member.VMI).Should(BeFalse())
	s.Expect(c.annotationsOf(member.VMI)).To(HaveKey(v1alpha1.RequestAnnotation))
}
