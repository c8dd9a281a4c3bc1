package lab_test

import (
	"fmt"
	"testing"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func machineNamed(name string) *machinev1.Machine {
	return &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.MachineNamespace, Name: name}}
}

func (w *world) machine(name string) *machinev1.Machine {
	w.t.Helper()
	machine, err := latest(w, w.User, machineNamed(name))()
	w.must(err)
	return machine
}

func TestMachineIsTiedToItsVMAndNode(t *testing.T) {
	w := newWorld(t)
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	machine := w.machine(members[0].VMI)

	w.Expect(machine.Finalizers).To(ContainElements("machine-delete-finalizer", "machine-node-delete-finalizer"))
	w.Expect(machine.Spec.ProviderID).To(BeNil())
	w.Expect(machine.Status.NodeRef.Name).To(Equal("node-" + machine.Name))
	w.Expect(w.node(members[0].Node)).To(And(
		HaveField("Spec.ProviderID", "kubevirt://"+machine.Name),
		HaveField("Labels", HaveKeyWithValue("machine-controller/owned-by", string(machine.UID))),
		HaveField("Annotations", HaveKeyWithValue("cluster.k8s.io/machine", "kube-system/"+machine.Name))))
	w.Expect(w.vmi(machine.Name).Labels).To(And(
		HaveKeyWithValue("kubevirt.io/vm", machine.Name),
		HaveKeyWithValue("md", pool.Name),
		HaveKeyWithValue("kubermatic.k8c.io/cluster-id", "alpha"),
		HaveKeyWithValue("cluster.x-k8s.io/cluster-name", "alpha")))
}

func TestStandaloneTenantSharesTheNamespace(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	tenant, err := shared.AddTenant(t.Context(), lab.TenantOptions{Name: site.Scenario("").Name, InfraNamespace: site.InfraNamespace, Standalone: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(tenant.Stop)
	neighbour, err := connect(shared, tenant)
	g.Expect(err).NotTo(HaveOccurred())
	w := newWorldAt(t, neighbour)

	pool, members := w.create(w.Pool("workers").Knob(knob.NoCloudProvider, "true").On(w.home, 1))

	machine, node := w.machine(members[0].VMI), w.node(members[0].Node)
	w.Expect(w.vmi(machine.Name).Labels).To(HaveKeyWithValue("kubermatic.k8c.io/cluster-id", ""))
	w.Expect(node.Spec.ProviderID).To(Equal("kubermatic://kubevirt/" + string(machine.UID)))
	w.Expect(machine.Spec.ProviderID).To(HaveValue(Equal(node.Spec.ProviderID)))
	w.Expect(w.exists(site.User, node)()).To(BeFalse(), "the guest joins only its own cluster")

	_, err = pool.App("shop").MinAvailable(1).Create(t.Context())
	w.must(err)
	w.must(pool.Scale(t.Context(), 0))
	w.Eventually(w.exists(w.User, machine)).Should(BeFalse(), "a cluster's last node is not drained")
}

func TestMachineDeletionWaitsForTheDrainUnlessSkipped(t *testing.T) {
	t.Parallel()
	for name, annotation := range map[string]string{"by annotation": "kubermatic.io/skip-eviction", "node not Ready": knob.NotReady} {
		t.Run(name, func(t *testing.T) {
			w, ctx := newWorld(t), t.Context()
			pool, members := w.create(w.Pool("workers").On(w.home, 1))
			_, err := pool.App("shop").MinAvailable(1).Create(ctx)
			w.must(err)
			w.createVM(w.Pool("bystander")) // or the drain could be skipped as pointless
			machine, node, vmi := w.machine(members[0].VMI), w.node(members[0].Node), w.vmi(members[0].VMI)

			w.must(w.User.Delete(ctx, machine))

			w.Eventually(latest(w, w.User, node)).Should(HaveField("Spec.Unschedulable", true))
			w.Eventually(pool.Machines).WithContext(ctx).Should(HaveLen(2), "the replacement does not wait")
			w.Consistently(latest(w, w.Infra, vmi)).Should(HaveField("DeletionTimestamp", BeNil()))

			w.must(fixture.Annotate(ctx, w.User, node, annotation, "true"))
			w.Eventually(w.exists(w.User, machine)).Should(BeFalse())
			w.Expect(w.exists(w.Infra, vmi)()).To(BeFalse())
			w.Expect(w.exists(w.User, node)()).To(BeFalse())
		})
	}
}

func TestDetachedMachineIsReplacedOnce(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, members := w.create(w.Pool("workers").On(w.home, 3).On(w.spare, 1))
	w.Expect(members).To(HaveExactElements(HaveField("Host", w.home), HaveField("Host", w.home), HaveField("Host", w.home), HaveField("Host", w.spare)))
	w.must(w.Cordon(ctx, w.home))

	for _, member := range members[:3] {
		w.must(w.User.Patch(ctx, machineNamed(member.VMI), mergePatch(`{"metadata":{"labels":{"machine-template-hash":null}}}`)))
	}

	w.Eventually(pool.Machines).WithContext(ctx).Should(And(HaveLen(7), HaveEach(And(
		haveCondition("Ready", corev1.ConditionTrue), HaveField("DeletionTimestamp", BeNil()), HaveField("OwnerReferences", HaveLen(1))))))
	withReplacements, err := pool.Members(ctx)
	w.must(err)
	for _, member := range members[:3] {
		w.must(w.User.Delete(ctx, machineNamed(member.VMI)))
	}
	w.must(w.WaitHostEmpty(ctx, w.home))
	w.must(pool.WaitWhole(ctx))
	w.Expect(pool.Members(ctx)).To(Equal(withReplacements[3:]))
}

func TestMachineOutlivesACrashedVM(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	machine, vm := w.machine(members[0].VMI), &kubevirtv1.VirtualMachine{ObjectMeta: w.infraMeta(members[0].VMI)}
	first, err := latest(w, w.Infra, vm)()
	w.must(err)
	w.must(pool.SetKnob(ctx, knob.BootDelay, "500ms")) // time to be mistaken for the broken one

	w.must(fixture.Annotate(ctx, w.Infra, w.launcher(machine.Name), knob.ExitCode, "1"))

	w.Eventually(latest(w, w.Infra, vm)).ShouldNot(HaveField("UID", first.UID))
	w.must(pool.WaitWhole(ctx))
	w.Expect(w.machine(machine.Name).UID).To(Equal(machine.UID))
}

func TestOnlyACurrentSetsMachinesBoot(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	deployment := &machinev1.MachineDeployment{ObjectMeta: machineNamed(pool.Name).ObjectMeta}
	stuckRollout := fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:"true"}}}}}`, knob.NeverBoots)
	w.must(w.User.Patch(ctx, deployment, mergePatch(stuckRollout)))
	w.Eventually(pool.Members).WithContext(ctx).Should(HaveLen(2))

	standalone, outdated := machineNamed(w.Name+"-standalone"), machineNamed(w.Name+"-outdated")
	outdated.OwnerReferences = w.machine(members[0].VMI).OwnerReferences
	for _, machine := range []*machinev1.Machine{standalone, outdated} {
		w.must(w.User.Create(ctx, machine))
		w.Consistently(w.exists(w.Infra, &kubevirtv1.VirtualMachine{ObjectMeta: w.infraMeta(machine.Name)})).Should(BeFalse())
	}
}

func TestDeploymentKnobsStartNoRollout(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	w.must(pool.SetKnob(ctx, knob.MachineError, "quota exceeded"))
	w.must(pool.SetKnob(ctx, knob.BootDelay, "1h"))

	w.must(pool.Scale(ctx, 2))

	var failed machinev1.Machine
	w.Eventually(pool.Machines).WithContext(ctx).Should(ContainElement(HaveField("Status.ErrorMessage", Equal(new("quota exceeded"))), &failed))
	w.Expect(pool.Members(ctx)).To(Equal(members))

	w.must(pool.SetKnob(ctx, knob.MachineError, ""))
	vmi := &kubevirtv1.VirtualMachineInstance{ObjectMeta: w.infraMeta(failed.Name)}
	w.Eventually(latest(w, w.Infra, vmi)).Should(HaveField("Status.Phase", kubevirtv1.Running))
	w.Consistently(latest(w, w.User, &failed)).Should(And(HaveField("Status.NodeRef", BeNil()), HaveField("Status.ErrorReason", BeNil())))

	w.must(fixture.Annotate(ctx, w.Infra, vmi, knob.BootDelay, ""))
	w.must(pool.WaitWhole(ctx))
	w.Expect(pool.Members(ctx)).To(ContainElement(members[0]))
}

func TestNodeCanLackItsMachinesLabels(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	_, members := w.create(w.Pool("workers").Knob(knob.HoldNodeLabels, "true").On(w.home, 1))
	node := w.node(members[0].Node)
	w.Expect(node.Labels).NotTo(HaveKey(fixture.PoolLabel))

	w.must(fixture.Annotate(ctx, w.Infra, &kubevirtv1.VirtualMachine{ObjectMeta: w.infraMeta(members[0].VMI)}, knob.HoldNodeLabels, ""))

	w.Eventually(latest(w, w.User, node)).Should(HaveField("Labels", HaveKey(fixture.PoolLabel)))
}
