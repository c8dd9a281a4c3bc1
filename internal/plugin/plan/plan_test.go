package plan

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func podOf(memory string) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)}
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}}}
}

func TestRoom(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(other *corev1.Node, vm *corev1.Pod)
		unplaced int
	}{
		"just enough": {func(*corev1.Node, *corev1.Pod) {}, 0},
		"one too big": {func(_ *corev1.Node, vm *corev1.Pod) { *vm = *podOf("5Gi") }, 1},
		"cordoned":    {func(other *corev1.Node, _ *corev1.Pod) { other.Spec.Unschedulable = true }, 2},
		"not Ready":   {func(other *corev1.Node, _ *corev1.Pod) { other.Status.Conditions = nil }, 2},
		"tainted": {func(other *corev1.Node, _ *corev1.Pod) {
			other.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: "NoSchedule"}}
		}, 2},
		"pinned":      {func(_ *corev1.Node, vm *corev1.Pod) { vm.Spec.NodeSelector = map[string]string{"rack": "7"} }, 1},
		"out of pods": {func(other *corev1.Node, _ *corev1.Pod) { other.Status.Allocatable["pods"] = resource.MustParse("2") }, 1},
		"lacks a device": {func(_ *corev1.Node, vm *corev1.Pod) {
			vm.Spec.Containers[0].Resources.Requests["devices.kubevirt.io/kvm"] = resource.MustParse("1")
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			other := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "other"}, Status: corev1.NodeStatus{
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				Allocatable: corev1.ResourceList{"memory": resource.MustParse("10Gi"), "pods": resource.MustParse("110")},
			}}
			drained, first, finished := *other.DeepCopy(), podOf("4Gi"), podOf("8Gi")
			drained.Name, finished.Status.Phase = "drained", corev1.PodSucceeded
			c.change(&other, first)
			r := newRoom([]corev1.Node{drained, other}, "drained")
			r.take("other", podOf("2Gi"))
			r.take("other", finished)
			NewWithT(t).Expect(r.place([]mover{{&VM{}, first}, {&VM{}, podOf("4Gi")}}).Unplaced).To(Equal(c.unplaced))
		})
	}
}

func TestSizeRounds(t *testing.T) {
	NewWithT(t).Expect(Size{resource.MustParse("2005m"), resource.MustParse("8Gi")}.String()).To(Equal("2.1 CPU, 8Gi"))
}

func TestTheTenantsNamespaceAndNameAreToldFromItsNodes(t *testing.T) {
	g := NewWithT(t)
	inventory := &budget.Inventory{Nodes: []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}}}}
	vm := func(namespace, name, cluster string) vmi.VMI {
		return vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + name)}, ClusterID: cluster}
	}
	ours := []vmi.VMI{vm("ours", "a", "shop"), vm("ours", "b", ""), vm("ours", "c", "neighbour"), vm("theirs", "a", "bank")}
	g.Expect(namespaceOf(inventory, nil, ours)).To(Equal("ours"))
	g.Expect(clusterNameOf(inventory, ours, "ours")).To(Equal("shop"))
	g.Expect(namespaceOf(inventory, nil, nil)).To(BeEmpty())

	twins := append([]vmi.VMI{vm("theirs", "b", "bank")}, ours...)
	g.Expect(namespaceOf(inventory, nil, twins)).Error().To(MatchError(ContainSubstring("--infra-namespace")))
	proof := v1alpha1.Evacuation{Spec: v1alpha1.EvacuationSpec{VMI: v1alpha1.Reference{Namespace: "ours", UID: "oursb"}}}
	g.Expect(namespaceOf(inventory, []v1alpha1.Evacuation{proof}, twins)).To(Equal("ours"))
}
