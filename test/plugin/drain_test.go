package plugin_test

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/drain"
	"github.com/evacuator/evacuator/internal/plugin/plan"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestRollingDrainOfTenHostsKeepsTheBudget(t *testing.T) {
	w := newWorld(t, "roll")
	more, err := w.AddHosts(t.Context(), 8)
	w.must(err)
	hosts := append([]string{w.home, w.spare}, more...)
	// The first host alone has more nodes than the budget.
	builder := w.Pool("workers").On(w.home, 2)
	for _, host := range hosts {
		builder.On(host, 1)
	}
	pool, original := w.create(builder)
	w.govern(pool, "strategies: [Delete], maxUnavailable: 2")
	// A replacement is still booting when the script reaches the next host.
	w.must(pool.SetKnob(t.Context(), knob.BootDelay, "2s"))
	report := w.watch(pool)

	for _, host := range hosts {
		w.run(0, admin, "drain", "node/"+host)
		w.Expect(w.podsOn(host)).To(BeEmpty())
		w.uncordon(host)
	}

	w.must(pool.WaitWhole(t.Context()))
	w.Expect(report().FewestServing).To(BeElementOf(len(original)-2, len(original)-1))
	for _, member := range original {
		w.Expect(report().DeletedMachines).To(ContainElement(member.VMI))
	}
}

// deleteOnEveryMark does what KKP's controller does. It returns a function that names the Machines that it has deleted.
func deleteOnEveryMark(w *world) func() []string {
	var mu sync.Mutex
	deleted, ctx := sets.New[string](), w.t.Context()
	follower, err := harness.Follow(ctx, w.Infra, &kubevirtv1.VirtualMachineInstanceList{}, func(vmis []*kubevirtv1.VirtualMachineInstance) {
		mu.Lock()
		defer mu.Unlock()
		for _, vmi := range vmis {
			if vmi.IsMarkedForEviction() && *vmi.Spec.EvictionStrategy == kubevirtv1.EvictionStrategyExternal {
				deleted.Insert(vmi.Name)
				_ = w.User.Delete(ctx, &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.MachineNamespace, Name: vmi.Name}})
			}
		}
	}, client.MatchingLabels{fixture.ScenarioLabel: w.Name})
	w.must(err)
	return func() []string {
		w.must(follower.CatchUp(ctx))
		mu.Lock()
		defer mu.Unlock()
		return sets.List(deleted)
	}
}

func TestDrainKeepsThePolicyBesideAControllerThatDeletesOnEveryMark(t *testing.T) {
	w := newWorld(t, "kkp")
	pool, workers := w.create(w.Pool("workers").Knob(knob.BootDelay, "1s").On(w.home, 3).On(w.spare, 1))
	w.govern(pool, "strategies: [Replace]")
	_, movable := w.create(w.unmanagedVMs("movable").EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).Migratable().On(w.home, 1))
	report, deletedOnMark := w.watch(pool), deleteOnEveryMark(w)

	drained := reportOf[drain.Report](w, 0, nobody, "drain", w.home, "--infra-kubeconfig", string(admin))

	w.Expect(drained.Drained).To(BeTrue())
	w.Expect(drained.VMs).To(HaveLen(3))
	w.Expect(w.cordoned(w.home)).To(BeTrue())
	w.Expect(w.vmi(movable[0].VMI).Status.NodeName).To(Equal(w.spare))
	w.Expect(deletedOnMark()).To(BeEmpty())
	w.Expect(report().FewestServing).To(Equal(4))
	w.Expect(report().DeletedMachines).To(ConsistOf(workers[0].VMI, workers[1].VMI, workers[2].VMI))
	w.Eventually(w.statusOf(tenantViewer, "--all")).Should(And(HaveLen(3), HaveEach(HaveField("Outcome", v1alpha1.OutcomeReplaced))))

	// The other controller was running all along: one mark costs a node that the pause should have kept.
	w.run(0, tenant, "pause", "md/"+pool.Name, "--reason", "to show the other controller")
	w.must(w.Mark(t.Context(), workers[3].VMI))
	w.Expect(deletedOnMark()).To(ConsistOf(workers[3].VMI))
	w.Eventually(report).Should(HaveField("DeletedMachines", ContainElement(workers[3].VMI)))
}

func TestDrainCanBeInterruptedAndRunAgain(t *testing.T) {
	w := newWorld(t, "again")
	pool, members := w.create(w.Pool("workers").On(w.home, 1).On(w.spare, 1))
	w.govern(pool, "strategies: [Delete]")
	app, err := pool.App("shop").Replicas(2).MinAvailable(2).Create(t.Context())
	w.must(err)
	vm := members[0].VMI
	parsedRequest := func() (request v1alpha1.Request) {
		w.must(json.Unmarshal([]byte(w.request(vm)), &request))
		return request
	}

	dryRun := reportOf[plan.Report](w, 0, adminViewer, "drain", "Nodes/"+strings.ToUpper(w.home), "--dry-run")
	w.Expect(dryRun).To(And(HaveField("VMs", HaveLen(1)), Equal(reportOf[plan.Report](w, 0, adminViewer, "plan", w.home))))
	w.Expect(w.cordoned(w.home)).To(BeFalse())
	w.Expect(w.run(1, admin, "drain", "x"+w.home)).To(ContainSubstring("Did you mean " + w.home + "?"))

	first := w.start(admin, "drain", w.home, "--deadline", "1h")
	first.says("PDBNeverAllows")
	printed := first.interrupt().exits(130)
	w.Expect(printed).To(ContainSubstring("Run the drain again to resume"))
	w.Expect(printed).NotTo(ContainSubstring(app.Name))
	original := parsedRequest()
	w.Expect(original).To(And(HaveField("VMIUID", w.vmi(vm).UID), HaveField("Host", w.home), HaveField("Deadline", Not(BeNil()))))

	second := w.start(admin, "drain", w.home, "--deadline", "2H")
	second.says("The deadline of an earlier request, .+, still holds")
	second.interrupt().exits(130)
	w.run(4, admin, "drain", w.home, "--timeout", "1s")
	w.Expect(parsedRequest()).To(Equal(original), "a second run buys no time")
	w.Expect(w.vmi(vm).IsMarkedForEviction()).To(BeFalse())

	w.run(0, admin, "drain", w.home, "--deadline", "1s")
	w.Eventually(w.statusOf(tenantViewer, "--all")).Should(And(endAs(vm, v1alpha1.OutcomeForced), HaveKeyWithValue(vm, HaveField("Evacuation", vm+"-1"))))
	w.Expect(w.run(0, admin, "drain", w.home)).To(ContainSubstring("Host " + w.home + ": drained"))
}

func TestDrainRequestsAVMThatArrivesLate(t *testing.T) {
	w := newWorld(t, "late")
	pool, _ := w.create(w.Pool("workers").On(w.spare, 1))
	deletedOnMark := deleteOnEveryMark(w)
	// The newcomer's pod is on the host before the cordon, and its VMI only after it.
	w.must(w.Cordon(t.Context(), w.spare))
	w.must(pool.SetKnob(t.Context(), knob.StartDelay, "1h"))
	w.must(pool.Scale(t.Context(), 2))
	w.Eventually(w.podsOn).WithArguments(w.home).Should(HaveLen(1))
	starting := &w.podsOn(w.home)[0]
	w.must(pool.SetKnob(t.Context(), knob.StartDelay, ""))
	w.uncordon(w.spare)

	draining := w.start(admin, "drain", w.home)
	draining.says("Its VM is starting")
	w.must(fixture.Annotate(t.Context(), w.Infra, starting, knob.StartDelay, ""))

	w.Expect(draining.exits(0)).To(ContainSubstring(starting.Annotations[kubevirtv1.DomainAnnotation] + ": Left"))
	w.Expect(deletedOnMark()).To(BeEmpty())
}

func TestDrainTreatsOtherPodsAsKubectlDoes(t *testing.T) {
	w := newWorld(t, "rest")
	_, members := w.create(w.Pool("workers").On(w.home, 1))
	pod := w.barePod(metav1.NamespaceDefault, "tool", w.home)
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: pod.ObjectMeta,
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
	}
	w.must(w.Infra.Create(t.Context(), pod))
	w.must(w.Infra.Create(t.Context(), budget))

	w.Expect(w.run(3, admin, "drain", w.home)).To(And(ContainSubstring("nothing was changed"), ContainSubstring("--force"), ContainSubstring(pod.Name)))
	w.Expect(w.run(3, admin, "drain", w.home, "--force")).To(ContainSubstring("--delete-emptydir-data"))
	w.Expect(w.run(1, adminViewer, "drain", w.home)).To(ContainSubstring("ask for the ClusterRole evacuator-infra-drainer"))
	w.Expect(w.run(1, admin, "drain", "no-such-host")).To(ContainSubstring("has no host no-such-host"))
	w.Expect(w.run(1, tenant, "drain", w.home)).To(ContainSubstring("--infra-kubeconfig"))
	w.Expect(w.cordoned(w.home)).To(BeFalse())
	w.Expect(w.request(members[0].VMI)).To(BeEmpty())

	draining := w.start(admin, "drain", w.home, "--force", "--delete-emptydir-data")
	draining.says(members[0].VMI + ": Left")
	draining.says("disruption budget " + budget.Name)
	w.must(w.Infra.Delete(t.Context(), budget))
	draining.exits(0)
	w.Expect(w.Infra.Get(t.Context(), client.ObjectKeyFromObject(pod), pod)).To(MatchError(ContainSubstring("not found")))
}
