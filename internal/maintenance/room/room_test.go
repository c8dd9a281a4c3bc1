package room

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

func podOf(memory string) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)}
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}}}
}

// makeLauncher makes the pod that of a VMI on the host "drained".
func makeLauncher(pod *corev1.Pod, name string) types.NamespacedName {
	pod.Name, pod.Spec.NodeName = name, "drained"
	pod.Labels, pod.Annotations = map[string]string{kubevirtv1.AppLabel: "virt-launcher"}, map[string]string{kubevirtv1.DomainAnnotation: name}
	return types.NamespacedName{Name: name}
}

func TestCheck(t *testing.T) {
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
			running, second := podOf("2Gi"), podOf("4Gi")
			running.Name, running.Spec.NodeName, finished.Name, finished.Spec.NodeName = "running", "other", "finished", "other"
			vmis := []types.NamespacedName{makeLauncher(first, "first"), makeLauncher(second, "second")}
			infra := fake.NewClientset(&drained, &other, running, finished, first, second)
			NewWithT(t).Expect(Check(t.Context(), infra, "drained", vmis)).To(HaveField("Unplaced", c.unplaced))
		})
	}
}

func TestSizeRounds(t *testing.T) {
	NewWithT(t).Expect(Size{resource.MustParse("2005m"), resource.MustParse("8Gi")}.String()).To(Equal("2.1 CPU, 8Gi"))
}
