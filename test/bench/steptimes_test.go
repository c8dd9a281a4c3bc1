package bench

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/night"
)

// stepTimes are how long the steps of an evacuation take in this lab, each on its own and without Evacuator.
type stepTimes struct {
	// boot runs from a scale-up until the new node takes pods.
	boot time.Duration
	// startUp runs from an eviction until the successor is Ready, and shutdown until the evicted pod is gone.
	startUp, shutdown time.Duration
	// removal runs from the deletion of an empty node's Machine until its VMI is gone.
	removal time.Duration
	// migration runs from the eviction of a LiveMigrate VM's pod until its VMI is on another host.
	migration time.Duration
	// reboot runs from the creation of a Job that reboots a host until KubeVirt schedules on that again.
	reboot time.Duration
}

// atBest returns the earliest possible times if one workload must move that many pods, one after the other.
func (s stepTimes) atBest(pods int) milestones {
	lastEviction := s.boot + time.Duration(pods-1)*s.startUp
	return milestones{firstEviction: s.boot, lastEviction: lastEviction, lastPodEnded: lastEviction + s.shutdown, hostFree: lastEviction + s.shutdown + s.removal}
}

// stepTimer takes those times with a host, a pool and a pod of its own.
type stepTimer struct {
	*WithT
	site   *fixture.Site
	delays stepTimes
	host   string
	pool   *fixture.Pool
	app    *fixture.App
}

// newStepTimer gives the delays to the simulators.
func newStepTimer(ctx context.Context, g *WithT, site *fixture.Site, delays stepTimes) *stepTimer {
	scenario := site.Scenario("")
	hosts, err := scenario.AddHosts(ctx, 1)
	g.Expect(err).NotTo(HaveOccurred())
	pool, err := scenario.Pool("reference").On(hosts[0], 1).Create(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pool.SetKnob(ctx, knob.BootDelay, delays.boot.String())).To(Succeed())
	app, err := pool.App("reference").StartDelay(delays.startUp).ShutdownDelay(delays.shutdown).CreateWithoutWaiting(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	return &stepTimer{WithT: g, site: site, delays: delays, host: hosts[0], pool: pool, app: app}
}

func (s *stepTimer) measure(ctx context.Context) (times stepTimes) {
	times.startUp, times.shutdown = s.evictPod(ctx)
	s.Expect(s.app.Delete(ctx)).To(Succeed())
	times.boot = s.bootNode(ctx)
	times.removal = s.removeNode(ctx)
	s.Expect(s.pool.Delete(ctx)).To(Succeed())
	s.Expect(s.site.WaitHostEmpty(ctx, s.host)).To(Succeed())
	return times
}

// measureNight also takes the times that only a night needs.
func (s *stepTimer) measureNight(ctx context.Context) stepTimes {
	times := s.measure(ctx)
	times.migration, times.reboot = s.migrateVM(ctx), s.rebootHost(ctx)
	return times
}

func (s *stepTimer) migrateVM(ctx context.Context) time.Duration {
	scenario := s.site.Scenario("")
	scenario.ShareHosts(s.host)
	hosts, err := scenario.AddHosts(ctx, 1)
	s.Expect(err).NotTo(HaveOccurred())
	pool, err := scenario.Pool("reference").WithoutMachines().Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).
		Knob(knob.MigrationDuration, s.delays.migration.String()).On(s.host, 1).Create(ctx)
	s.Expect(err).NotTo(HaveOccurred())
	members, err := pool.Members(ctx)
	s.Expect(err).NotTo(HaveOccurred())
	began := time.Now()
	s.Expect(s.site.Mark(ctx, members[0].VMI)).To(Succeed())
	s.Eventually(pool.Members).WithArguments(ctx).Should(ConsistOf(HaveField("Host", hosts[0])))
	took := time.Since(began)
	s.Expect(pool.Delete(ctx)).To(Succeed())
	s.Expect(s.site.WaitHostEmpty(ctx, hosts[0])).To(Succeed())
	return took
}

func (s *stepTimer) rebootHost(ctx context.Context) time.Duration {
	bootID := func() (string, error) {
		var host corev1.Node
		err := s.site.Infra.Get(ctx, client.ObjectKey{Name: s.host}, &host)
		return host.Status.NodeInfo.BootID, err
	}
	before, err := bootID()
	s.Expect(err).NotTo(HaveOccurred())
	var job batchv1.Job
	s.Expect(yaml.UnmarshalStrict([]byte(night.RebootJob()), &job)).To(Succeed())
	job.Spec.Template.Spec.NodeName = s.host
	began := time.Now()
	s.Expect(s.site.Infra.Create(ctx, &job)).To(Succeed())
	s.Eventually(bootID).ShouldNot(Equal(before))
	s.Expect(s.site.WaitHostUsable(ctx, s.host)).To(Succeed())
	return time.Since(began)
}

func (s *stepTimer) evictPod(ctx context.Context) (startUp, shutdown time.Duration) {
	s.Expect(s.app.WaitReady(ctx)).To(Succeed())
	pods, err := s.app.Pods(ctx)
	s.Expect(err).NotTo(HaveOccurred())
	began := time.Now()
	s.Expect(s.site.User.SubResource("eviction").Create(ctx, &pods[0], &policyv1.Eviction{})).To(Succeed())
	// The pod's shutdown is shorter than its successor's start, so it ends first.
	s.Eventually(s.app.Pods).WithArguments(ctx).ShouldNot(ContainElement(HaveField("UID", pods[0].UID)))
	shutdown = time.Since(began)
	s.Expect(s.app.WaitReady(ctx)).To(Succeed())
	return time.Since(began), shutdown
}

func (s *stepTimer) bootNode(ctx context.Context) time.Duration {
	began := time.Now()
	s.Expect(s.pool.Scale(ctx, 2)).To(Succeed())
	s.Expect(s.pool.WaitWhole(ctx)).To(Succeed())
	return time.Since(began)
}

func (s *stepTimer) removeNode(ctx context.Context) time.Duration {
	machines, err := s.pool.Machines(ctx)
	s.Expect(err).NotTo(HaveOccurred())
	began := time.Now()
	s.Expect(s.site.User.Delete(ctx, &machines[0])).To(Succeed())
	s.Eventually(s.pool.Members).WithArguments(ctx).ShouldNot(ContainElement(HaveField("VMI", machines[0].Name)))
	return time.Since(began)
}
