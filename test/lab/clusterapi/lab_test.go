package clusterapi_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/clusterapi"
)

func TestADeletedMachineIsDrainedAndThenReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	old := w.create()
	app, err := w.pool.App("shop").Replicas(1).MinAvailable(1).Create(w.ctx)
	w.must(err)

	w.must(w.Management.Delete(w.ctx, w.machine(old)))
	w.Eventually(w.machine).WithArguments(old).Should(HaveField("Status.Conditions", ContainElement(And(
		HaveField("Type", clusterv1.MachineDeletingCondition), HaveField("Message", ContainSubstring("disruption budget"))))))
	w.Expect(w.node(old).Spec.Unschedulable).To(BeTrue())
	w.Consistently(w.machines).Should(HaveLen(1), "a set counts a Machine that is being deleted")

	w.must(app.Delete(w.ctx))
	w.Eventually(w.machines).Should(ConsistOf(Not(named(old))))
	w.must(w.pool.WaitWhole(w.ctx))
}

func TestOnAMarkTheProviderDrainsAndRestartsTheVM(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	name := w.create()
	app, err := w.pool.App("shop").Replicas(1).Create(w.ctx)
	w.must(err)
	before := w.node(name).Status.NodeInfo.BootID

	w.must(w.Mark(w.ctx, name))
	w.Eventually(w.node).WithArguments(name).Should(HaveField("Status.NodeInfo.BootID", Not(Equal(before))))
	w.Expect(app.Pods(w.ctx)).NotTo(ContainElement(HaveField("Spec.NodeName", name)))
	w.Expect(w.machines()).To(ConsistOf(And(named(name), Not(deleting()))))
	w.Consistently(w.node).WithArguments(name).Should(HaveField("Spec.Unschedulable", true), "the provider never uncordons")
}

func TestOnlyV1beta1(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	view, err := shared.Management.OnlyV1beta1(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	old, err := client.New(view.Config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())

	kind := schema.GroupKind{Group: clusterv1.GroupVersion.Group, Kind: "Cluster"}
	g.Expect(old.RESTMapper().RESTMappings(kind)).To(ConsistOf(HaveField("GroupVersionKind.Version", "v1beta1")))
	key := client.ObjectKey{Namespace: plain.Managed.Namespace, Name: plain.Managed.Name}
	g.Expect(old.Get(ctx, key, clusterapi.Object(kind.WithVersion("v1beta2"), "", ""))).To(MatchError(meta.IsNoMatchError, "IsNoMatchError"))
	cluster := clusterapi.Object(kind.WithVersion("v1beta1"), "", "")
	g.Expect(old.Get(ctx, key, cluster)).To(Succeed())
	version, _, err := unstructured.NestedString(cluster.Object, "spec", "infrastructureRef", "apiVersion")
	g.Expect(version, err).To(Equal("infrastructure.cluster.x-k8s.io/v1alpha1"), "only the conversion webhook can fill this in")
}
