package bench

import (
	"context"
	"fmt"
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

const (
	poolNodes, nodesOnHost          = 10, 5
	workloadCount, workloadReplicas = 100, 3
	nodeBootDelay                   = 30 * time.Second
	podStartDelay, podShutdownDelay = 10 * time.Second, 5 * time.Second
	workloadsTarget                 = 1.2
)

// BenchmarkWorkloads uses Replace to empty a host that has five of a pool's ten nodes. The pool runs
// 100 Deployments of three replicas with no PodDisruptionBudget, wherever the scheduler has put them.
// It fails if one of them is ever without a Ready pod, or if the host takes more than 1.2 times as
// long as the same pacing needs at best.
//
// The pacing lets such a workload lose one replica at a time. At best, all the replacement nodes boot
// at once, and then every workload moves its pods side by side with the others. One that has n pods on
// the host waits for n-1 successors to start, since the host need not wait for the last. So the best is
//
//	boot + (n-1) × start-up + shutdown + VM removal
//
// for the largest n in this run's placement. Each of the four times is taken just before the drain,
// from one node or pod and without Evacuator, so that Evacuator's own load cannot raise the best.
func BenchmarkWorkloads(b *testing.B) {
	g := NewWithT(b)
	g.SetDefaultEventuallyTimeout(2 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	var best, measured time.Duration
	var down int
	for b.Loop() {
		// Each run has a lab of its own, so that the pods of one do not slow the next.
		run := runWorkloads(b.Context(), g)
		run.print(b)
		best, measured, down = best+run.best.hostFree, measured+run.measured.hostFree, down+len(run.belowReady(1))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(down)/float64(b.N), "workloads-down")
	b.ReportMetric(best.Seconds()/float64(b.N), "best-s")
	b.ReportMetric(measured.Seconds()/float64(b.N), "host-free-s")
	b.ReportMetric(measured.Seconds()/best.Seconds(), "ratio")
}

// milestones are times since the start of the host's drain.
type milestones struct {
	firstEviction, lastEviction, lastPodEnded, hostFree time.Duration
}

type workloadsRun struct {
	steps stepTimes
	// podsToMove is the number of pods on the host, and mostOfOneWorkload the n of the formula.
	podsToMove, mostOfOneWorkload int
	best, measured                milestones
	evictions                     int
	workloads                     map[string]harness.WorkloadReport
}

func runWorkloads(ctx context.Context, g *WithT) *workloadsRun {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rig, err := harness.StartRig(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	defer rig.Stop()
	g.Expect(rig.UserAdmin.ApplyPolicy(ctx,
		`{apiVersion: evacuator.dev/v1alpha1, kind: EvacuationPolicy, metadata: {name: replace}, spec: {strategies: [Replace]}}`)).To(Succeed())

	scenario := rig.Scenario("")
	hosts, err := scenario.AddHosts(ctx, 2)
	g.Expect(err).NotTo(HaveOccurred())
	pool, err := scenario.Pool("workers").On(hosts[0], nodesOnHost).On(hosts[1], poolNodes-nodesOnHost).Create(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pool.SetKnob(ctx, knob.BootDelay, nodeBootDelay.String())).To(Succeed())
	reference := newStepTimer(ctx, g, rig.Site, stepTimes{boot: nodeBootDelay, startUp: podStartDelay, shutdown: podShutdownDelay})
	apps := startWorkloads(ctx, g, pool)

	run := &workloadsRun{steps: reference.measure(ctx)}
	run.countPodsOn(ctx, g, hosts[0], pool, apps)
	run.best = run.steps.atBest(run.mostOfOneWorkload)
	run.emptyHost(ctx, g, rig, scenario, hosts[0], apps)
	return run
}

func startWorkloads(ctx context.Context, g *WithT, pool *fixture.Pool) []*fixture.App {
	apps := make([]*fixture.App, workloadCount)
	for i := range apps {
		var err error
		apps[i], err = pool.App(fmt.Sprint("app-", i)).StartDelay(podStartDelay).ShutdownDelay(podShutdownDelay).Replicas(workloadReplicas).CreateWithoutWaiting(ctx)
		g.Expect(err).NotTo(HaveOccurred())
	}
	awaitReady(ctx, g, apps)
	return apps
}

func awaitReady(ctx context.Context, g *WithT, apps []*fixture.App) {
	for _, app := range apps {
		g.Expect(app.WaitReady(ctx)).To(Succeed())
	}
}

func (r *workloadsRun) countPodsOn(ctx context.Context, g *WithT, host string, pool *fixture.Pool, apps []*fixture.App) {
	members, err := pool.Members(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	hostOf := map[string]string{}
	for _, member := range members {
		hostOf[member.Node] = member.Host
	}
	for _, app := range apps {
		pods, err := app.Pods(ctx)
		g.Expect(err).NotTo(HaveOccurred())
		onHost := harness.Count(pods, func(pod corev1.Pod) bool { return hostOf[pod.Spec.NodeName] == host })
		r.podsToMove, r.mostOfOneWorkload = r.podsToMove+onHost, max(r.mostOfOneWorkload, onHost)
	}
	g.Expect(r.mostOfOneWorkload).To(Equal(workloadReplicas), "unless a workload is wholly on the host, even an unpaced drain would take none down")
}

func (r *workloadsRun) emptyHost(ctx context.Context, g *WithT, rig *harness.Rig, scenario *fixture.Scenario, host string, apps []*fixture.App) {
	inScenario := client.MatchingLabels{fixture.ScenarioLabel: scenario.Name}
	watcher, err := harness.Watch(ctx, rig.User, harness.Subject{Pods: inScenario, VMIs: inScenario, Infra: rig.Infra})
	g.Expect(err).NotTo(HaveOccurred())

	began, drained := time.Now(), make(chan error, 1)
	go func() { drained <- rig.InfraAdmin.Drain(ctx, host) }()
	// The wait is long, so that a slow drain is reported with its figures.
	g.Eventually(rig.WaitHostEmpty).WithArguments(ctx, host).WithTimeout(5*time.Minute).Should(Succeed(), func() string {
		evacuations, err := rig.UserAdmin.Kubectl(ctx, "get", "evacuations", "--output=wide")
		return fmt.Sprintln(evacuations, err)
	})
	hostFree := time.Since(began)
	g.Eventually(drained).Should(Receive(Succeed()))
	awaitReady(ctx, g, apps)

	report, err := watcher.Report(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Workloads).To(HaveLen(workloadCount))
	var evicted, ended []time.Duration
	for _, workload := range report.Workloads {
		for _, pod := range workload.Pods {
			if pod.Evicted {
				evicted, ended = append(evicted, pod.DeletedAt.Sub(began)), append(ended, pod.EndedAt.Sub(began))
			}
		}
	}
	g.Expect(len(evicted)).To(BeNumerically(">=", r.podsToMove), "every pod on the host must leave by an eviction")
	r.workloads, r.evictions = report.Workloads, len(evicted)
	r.measured = milestones{firstEviction: slices.Min(evicted), lastEviction: slices.Max(evicted), lastPodEnded: slices.Max(ended), hostFree: hostFree}
}

// belowReady returns the workloads that had fewer Ready pods than that at some moment.
func (r *workloadsRun) belowReady(pods int) (names []string) {
	for name, workload := range r.workloads {
		if workload.FewestReady < pods {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (r *workloadsRun) print(b *testing.B) {
	down := r.belowReady(1)
	fmt.Printf("\nWithout Evacuator: boot %.1f s, start-up %.1f s, shutdown %.1f s, VM removal %.1f s\n",
		r.steps.boot.Seconds(), r.steps.startUp.Seconds(), r.steps.shutdown.Seconds(), r.steps.removal.Seconds())
	fmt.Printf("Pods on the host: %d, and up to %d of one workload. Evictions: %d\n", r.podsToMove, r.mostOfOneWorkload, r.evictions)
	fmt.Printf("Workloads that were ever without a Ready pod: %d of %d (target: none)\n", len(down), workloadCount)
	if len(down) > 0 {
		b.Errorf("missed: these workloads were without a Ready pod: %v", down)
	}
	if hurried := r.belowReady(workloadReplicas - 1); len(hurried) > 0 {
		b.Errorf("the times do not count, because these workloads lost more than one replica at once: %v", hurried)
	}

	t := newTable(b)
	t.begin("Emptying a host under 100 workloads", "at best", "Evacuator")
	t.row("First eviction (s)", r.best.firstEviction.Seconds(), r.measured.firstEviction.Seconds(), noTarget)
	t.row("Last eviction (s)", r.best.lastEviction.Seconds(), r.measured.lastEviction.Seconds(), noTarget)
	t.row("Last pod ended (s)", r.best.lastPodEnded.Seconds(), r.measured.lastPodEnded.Seconds(), noTarget)
	t.row("Host free (s)", r.best.hostFree.Seconds(), r.measured.hostFree.Seconds(), workloadsTarget)
	t.end()
}
