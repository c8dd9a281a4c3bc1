// Package kubelet simulates the kubelets of infra hosts and of guests: it keeps
// their Nodes' status and takes their pods through their phases. Nothing is run.
package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/test/lab/knob"
)

// CPUs is the capacity of every Node.
const CPUs = 64

// NodeReady reports whether a Node exists and is Ready.
func NodeReady(node *corev1.Node) bool {
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// HostOff reports whether a host is without power or in the middle of a reboot.
func HostOff(host *corev1.Node) bool {
	return knob.On(host, knob.PoweredOff) || knob.Has(host, knob.Reboot)
}

// setNodeStatus reports whether the kubelet is alive, by the kubelet's own clock. For a dead one, it
// writes at once what Kubernetes would write after the heartbeats stop, by the control plane's clock.
func setNodeStatus(node *corev1.Node, alive bool, clockOffset time.Duration) {
	if node.Status.Capacity == nil {
		node.Status.Capacity = corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewQuantity(CPUs, resource.DecimalSI),
			corev1.ResourceMemory: resource.MustParse("256Gi"),
			corev1.ResourcePods:   resource.MustParse("110"),
		}
		node.Status.Allocatable = node.Status.Capacity
	}

	now := metav1.NewTime(time.Now().Add(clockOffset))
	ready := corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
		LastHeartbeatTime: now, LastTransitionTime: now,
	}
	switch {
	case !alive || knob.On(node, knob.NotReady):
		ready.Status, ready.Reason, ready.LastTransitionTime = corev1.ConditionUnknown, "NodeStatusUnknown", metav1.Now()
	case knob.On(node, knob.Unhealthy):
		ready.Status, ready.Reason = corev1.ConditionFalse, "KubeletNotReady"
	}
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if i < 0 {
		node.Status.Conditions = append(node.Status.Conditions, ready)
	} else if node.Status.Conditions[i].Status != ready.Status {
		node.Status.Conditions[i] = ready
	}
}
