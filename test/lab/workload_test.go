package lab_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func (w *world) deploy(builder *fixture.AppBuilder) *fixture.App {
	w.t.Helper()
	app, err := builder.Create(w.t.Context())
	w.must(err)
	return app
}

// watchWorkloads records all of the scenario's applications.
func (w *world) watchWorkloads() (report func(*fixture.App) harness.WorkloadReport) {
	w.t.Helper()
	inScenario := client.MatchingLabels{fixture.ScenarioLabel: w.Name}
	watcher, err := harness.Watch(w.t.Context(), w.User, harness.Subject{Pods: inScenario, VMIs: inScenario, Infra: w.Infra})
	w.must(err)
	return func(app *fixture.App) harness.WorkloadReport {
		w.t.Helper()
		report, err := watcher.Report(w.t.Context())
		w.must(err)
		return report.Workloads[app.Name]
	}
}

func (w *world) evictGuestPod(pod *corev1.Pod) error {
	return w.User.SubResource("eviction").Create(w.t.Context(), pod, &policyv1.Eviction{})
}

func TestVolumesAreBoundAndDecideWherePodsRun(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, members := w.create(w.Pool("workers").On(w.home, 2))
	w.must(w.User.Patch(ctx, w.node(members[0].Node), mergePatch(`{"metadata":{"labels":{"topology.kubernetes.io/zone":"a"}}}`)))

	for builder, node := range map[*fixture.AppBuilder]string{
		pool.StatefulSet("zonal").ZonalVolumes("a"):        members[0].Node,
		pool.StatefulSet("local").LocalVolumes(members[1]): members[1].Node,
	} {
		app := w.deploy(builder)
		w.Expect(app.Pods(ctx)).To(ConsistOf(HaveField("Spec.NodeName", node)))
		volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: app.Volumes[0]}}
		w.Expect(latest(w, w.User, volume)()).To(HaveField("Status.Phase", corev1.VolumeBound))
	}
}

func TestAPDBGuardsARunningPodThatIsNotReady(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, _ := w.createVM(w.Pool("vm"))
	app, err := pool.App("broken").Replicas(2).MaxUnavailable(1).Annotation(knob.FailsReadiness, "true").CreateWithoutWaiting(ctx)
	w.must(err)
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.AppNamespace, Name: app.BudgetName}}
	w.Eventually(latest(w, w.User, budget)).Should(HaveField("Status.ExpectedPods", BeEquivalentTo(2)))
	w.Eventually(app.Pods).WithArguments(ctx).Should(And(HaveLen(2), HaveEach(And(
		HaveField("Status.Phase", corev1.PodRunning), haveCondition("Ready", corev1.ConditionFalse)))))

	pods, err := app.Pods(ctx)
	w.must(err)
	w.Expect(w.evictGuestPod(&pods[0])).To(MatchError(apierrors.IsTooManyRequests, "IsTooManyRequests"))
}

func TestANodeRegistersWithItsTaints(t *testing.T) {
	w := newWorld(t)
	_, member := w.createVM(w.Pool("vm").Knob(knob.NodeTaints, "example.com/agent=missing:NoSchedule,spot:PreferNoSchedule"))

	w.Expect(w.node(member.Node).Spec.Taints).To(ContainElements(
		corev1.Taint{Key: "example.com/agent", Value: "missing", Effect: corev1.TaintEffectNoSchedule},
		corev1.Taint{Key: "spot", Effect: corev1.TaintEffectPreferNoSchedule}))
}

func TestTheRootDiskIsPersistentByDefault(t *testing.T) {
	w := newWorld(t)
	_, workers := w.create(w.Pool("workers").On(w.home, 1))
	_, disposable := w.createVM(w.Pool("disposable").ContainerDiskRoot())

	w.Expect(w.vmi(workers[0].VMI).Spec.Volumes[0].DataVolume).To(HaveField("Name", workers[0].VMI))
	w.Expect(w.vmi(disposable.VMI).Spec.Volumes[0].ContainerDisk).NotTo(BeNil())
}

func TestARebootRestartsServersAndFailsJobs(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, member := w.createVM(w.Pool("vm"))
	server := w.deploy(pool.App("server").StartDelay(time.Second))
	job := w.deploy(pool.Job("training").RunTime(time.Hour))
	report := w.watchWorkloads()

	w.must(w.Infra.Delete(ctx, w.vmi(member.VMI)))

	w.Eventually(job.Pods).WithArguments(ctx).Should(ConsistOf(HaveField("Status.Phase", corev1.PodFailed)))
	w.must(server.WaitReady(ctx))
	w.Expect(report(job).Pods).To(ConsistOf(HaveField("EndedWithVM", true)))
	w.Expect(report(server)).To(And(
		HaveField("FewestReady", 0),
		HaveField("Downtime", BeNumerically(">", 500*time.Millisecond)),
		HaveField("Evictions", 0),
		HaveField("Pods", ConsistOf(HaveField("EndedWithVM", true)))))
}

func TestTheWatcherReportsEachWorkloadByItself(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, _ := w.createVM(w.Pool("vm"))
	shop := w.deploy(pool.App("shop").Replicas(2).ShutdownDelay(time.Second))
	wiki := w.deploy(pool.App("wiki").PriorityClass("system-node-critical").CPUs(1))
	report := w.watchWorkloads()
	pods, err := shop.Pods(ctx)
	w.must(err)

	w.must(w.evictGuestPod(&pods[0]))

	w.Eventually(w.exists(w.User, &pods[0])).Should(BeFalse())
	w.must(shop.WaitReady(ctx))
	w.Expect(report(wiki)).To(And(HaveField("FewestReady", 1), HaveField("Evictions", 0)))
	w.Expect(report(shop)).To(And(HaveField("FewestReady", 1), HaveField("Downtime", BeZero()), HaveField("Evictions", 1), HaveField("Pods", HaveLen(3))))
	var evicted harness.PodHistory
	w.Expect(report(shop).Pods).To(ContainElement(HaveField("Name", pods[0].Name), &evicted))
	w.Expect(evicted).To(And(HaveField("Evicted", true), HaveField("EndedWithVM", false), HaveField("Phase", corev1.PodSucceeded)))
	w.Expect(evicted.EndedAt).To(BeTemporally(">", evicted.DeletedAt))
}
