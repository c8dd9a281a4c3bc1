package host

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// Running reports whether the pod still takes up room.
func Running(pod *corev1.Pod) bool {
	return pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// LauncherOf returns the VMI that a running launcher pod belongs to. It uses the same
// rule as KubeVirt's webhook, which decides the VMI that an eviction marks.
func LauncherOf(pod *corev1.Pod) (types.NamespacedName, bool) {
	name := pod.Annotations[kubevirtv1.DomainAnnotation]
	return types.NamespacedName{Namespace: pod.Namespace, Name: name}, Running(pod) && name != "" && pod.Labels[kubevirtv1.AppLabel] == "virt-launcher"
}

// IsAttachment reports whether the pod attaches a hotplugged volume to a VM.
func IsAttachment(pod *corev1.Pod) bool { return pod.Labels[kubevirtv1.AppLabel] == "hotplug-disk" }

// ServedBy returns the VMI whose running launcher, among the pods, needs this attachment pod.
func ServedBy(attachment *corev1.Pod, pods []corev1.Pod) (types.NamespacedName, bool) {
	if !IsAttachment(attachment) || !Running(attachment) {
		return types.NamespacedName{}, false
	}
	for i := range pods {
		if key, isLauncher := LauncherOf(&pods[i]); isLauncher && metav1.IsControlledBy(attachment, &pods[i]) {
			return key, true
		}
	}
	return types.NamespacedName{}, false
}
