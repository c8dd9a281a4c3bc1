package bench

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// stepTimes are how long the steps of an evacuation take in this lab, each on its own and without Evacuator.
type stepTimes struct {
	// boot runs from a scale-up until the new node takes pods.
	boot time.Duration
	// startUp runs from an eviction until the successor is Ready, and shutdown until the evicted pod is gone.
	startUp, shutdown time.Duration
	// removal runs from the deletion of an empty node's Machine until its VMI is gone.
	removal time.Duration
}

// atBest returns the earliest possible times if one workload must move that many pods, one after the other.
func (s stepTimes) atBest(pods int) milestones {
	lastEviction := s.boot + time.Duration(pods-1)*s.startUp
	return milestones{firstEviction: s.boot, lastEviction: lastEviction, lastPodEnded: lastEviction + s.shutdown, hostFree: lastEviction + s.shutdown + s.removal}
}

// stepTimer takes those times with a host, a pool and a pod of its own.
type stepTimer struct {
	*WithT
	rig  *harness.Rig
	host string
	pool *fixture.Pool
	app  *fixture.App
}

func newStepTimer(ctx context.Context, g *WithT, rig *harness.Rig) *stepTimer {
	scenario := rig.Scenario("")
	hosts, err := scenario.AddHosts(ctx, 1)
	g.Expect(err).NotTo(HaveOccurred())
	pool, err := scenario.Pool("reference").On(hosts[0], 1).Create(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pool.SetKnob(ctx, knob.BootDelay, nodeBootDelay.String())).To(Succeed())
	app, err := workloadOn(pool, "reference").CreateWithoutWaiting(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	return &stepTimer{WithT: g, rig: rig, host: hosts[0], pool: pool, app: app}
}

func (s *stepTimer) measure(ctx context.Context) (times stepTimes) {
	times.startUp, times.shutdown = s.evictPod(ctx)
	s.Expect(s.app.Delete(ctx)).To(Succeed())
	times.boot = s.bootNode(ctx)
	times.removal = s.removeNode(ctx)
	s.Expect(s.pool.Delete(ctx)).To(Succeed())
	s.Expect(s.rig.WaitHostEmpty(ctx, s.host)).To(Succeed())
	return times
}

func (s *stepTimer) evictPod(ctx context.Context) (startUp, shutdown time.Duration) {
	s.Expect(s.app.WaitReady(ctx)).To(Succeed())
	pods, err := s.app.Pods(ctx)
	s.Expect(err).NotTo(HaveOccurred())
	began := time.Now()
	s.Expect(s.rig.User.SubResource("eviction").Create(ctx, &pods[0], &policyv1.Eviction{})).To(Succeed())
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
	s.Expect(s.rig.User.Delete(ctx, &machines[0])).To(Succeed())
	s.Eventually(s.pool.Members).WithArguments(ctx).ShouldNot(ContainElement(HaveField("VMI", machines[0].Name)))
	return time.Since(began)
}
