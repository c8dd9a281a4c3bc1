package bench

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// replaceTarget limits the time until the host is free, as a multiple of a boot and a drain.
const replaceTarget = 1.15

// BenchmarkReplace empties a host that has three of a pool's four nodes, and
// compares the time with that of one boot plus one drain, measured in the same
// lab without Evacuator. It fails if the target is missed.
func BenchmarkReplace(b *testing.B) {
	for _, bootDelay := range []string{"10s", "30s"} {
		b.Run("boot="+bootDelay, func(b *testing.B) { benchmarkReplace(b, bootDelay) })
	}
}

func benchmarkReplace(b *testing.B, bootDelay string) {
	g := NewWithT(b)
	g.SetDefaultEventuallyTimeout(2 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	rig, err := harness.StartRig(b.Context())
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(rig.Stop)
	g.Expect(rig.UserAdmin.ApplyPolicy(b.Context(),
		`{apiVersion: evacuator.dev/v1alpha1, kind: EvacuationPolicy, metadata: {name: replace}, spec: {strategies: [Replace]}}`)).To(Succeed())

	var boot, drain, hostFree time.Duration
	for b.Loop() {
		reference := newReplaceTrial(b.Context(), g, rig, bootDelay)
		boot += reference.bootOne(b.Context())
		drain += reference.drainOne(b.Context())
		hostFree += newReplaceTrial(b.Context(), g, rig, bootDelay).emptyHost(b.Context())
	}
	steps, err := rig.UserAdmin.Kubectl(b.Context(), "get", "evacuations", "--output",
		`jsonpath={range .items[*]}{.spec.startedAt}{range .status.steps[*]} {.name} {.time}{end}{"\n"}{end}`)
	g.Expect(err).NotTo(HaveOccurred())
	b.Log("\n" + regexp.MustCompile(`[\d-]+T|000Z`).ReplaceAllString(steps, ""))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(boot.Seconds()/float64(b.N), "boot-s")
	b.ReportMetric(drain.Seconds()/float64(b.N), "drain-s")
	b.ReportMetric(hostFree.Seconds()/float64(b.N), "host-free-s")
	best, took := (boot+drain).Seconds()/float64(b.N), hostFree.Seconds()/float64(b.N)
	table := newTable(b)
	table.begin(fmt.Sprintf("Replace, where a boot takes %.1f s and a drain %.1f s", boot.Seconds()/float64(b.N), drain.Seconds()/float64(b.N)), "a boot and a drain", "Evacuator")
	table.row("Host free (s)", best, took, replaceTarget)
	table.end()
	b.ReportMetric(took/best, "ratio")
}

// replaceTrial is a pool of four whose pods shut down in 2 s.
type replaceTrial struct {
	*WithT
	rig  *harness.Rig
	host string
	pool *fixture.Pool
	app  *fixture.App
}

func newReplaceTrial(ctx context.Context, g *WithT, rig *harness.Rig, bootDelay string) *replaceTrial {
	scenario := rig.Scenario("")
	hosts, err := scenario.AddHosts(ctx, 2)
	g.Expect(err).NotTo(HaveOccurred())
	pool, err := scenario.Pool("workers").On(hosts[0], 3).On(hosts[1], 1).Create(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	app, err := pool.App("shop").Replicas(4).OnePerNode().ShutdownDelay(2 * time.Second).Create(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pool.SetKnob(ctx, knob.BootDelay, bootDelay)).To(Succeed())
	return &replaceTrial{WithT: g, rig: rig, host: hosts[0], pool: pool, app: app}
}

// bootOne returns the time from a scale-up until the new node takes pods.
func (r *replaceTrial) bootOne(ctx context.Context) time.Duration {
	began := time.Now()
	r.Expect(r.pool.Scale(ctx, 5)).To(Succeed())
	r.Expect(r.pool.WaitWhole(ctx)).To(Succeed())
	return time.Since(began)
}

// drainOne returns the time from the start of kubectl drain until the node's pod is gone. kubectl
// itself notices that later.
func (r *replaceTrial) drainOne(ctx context.Context) time.Duration {
	pods, err := r.app.ReadyPods(ctx)
	r.Expect(err).NotTo(HaveOccurred())
	node := pods[0].Spec.NodeName
	return r.timeDrain(ctx, r.rig.UserAdmin, node, func() {
		r.Eventually(func() (bool, error) {
			var pods corev1.PodList
			err := r.rig.User.List(ctx, &pods, client.MatchingLabels{fixture.AppLabel: r.app.Name})
			return slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node }), err
		}).Should(BeFalse())
	})
}

// emptyHost returns the time from the start of kubectl drain until the last VMI has left the host.
func (r *replaceTrial) emptyHost(ctx context.Context) time.Duration {
	watcher, err := harness.Watch(ctx, r.rig.User, harness.Subject{Nodes: client.MatchingLabels{fixture.PoolLabel: r.pool.Name}})
	r.Expect(err).NotTo(HaveOccurred())
	took := r.timeDrain(ctx, r.rig.InfraAdmin, r.host, func() { r.Expect(r.rig.WaitHostEmpty(ctx, r.host)).To(Succeed()) })
	r.Expect(watcher.Report(ctx)).To(HaveField("FewestServing", 4), "speed that costs capacity does not count")
	return took
}

func (r *replaceTrial) timeDrain(ctx context.Context, cluster harness.Kubeconfig, node string, awaitEmpty func()) time.Duration {
	began, drained := time.Now(), make(chan error, 1)
	go func() { drained <- cluster.Drain(ctx, node) }()
	awaitEmpty()
	took := time.Since(began)
	r.Eventually(drained).Should(Receive(Succeed()))
	return took
}
