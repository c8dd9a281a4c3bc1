// Package node reads the state of a user cluster's Node.
package node

import (
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
)

const (
	// DeadAfter is how long a Node must be unready to count as dead rather than
	// flapping. Kubernetes waits as long before it gives up on the Node's pods.
	DeadAfter = 5 * time.Minute

	// ProviderIDPrefix precedes the VMI's name in the provider ID that KubeVirt's cloud controller sets.
	ProviderIDPrefix = "kubevirt://"

	uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"
)

// controlPlaneLabels are those of kubeadm, k3s, RKE2 and Talos. A node that only runs etcd counts too.
var controlPlaneLabels = []string{
	"node-role.kubernetes.io/control-plane",
	"node-role.kubernetes.io/master",
	"node-role.kubernetes.io/etcd",
}

// Condition returns the Node's condition of a type, or nil.
func Condition(n *corev1.Node, conditionType corev1.NodeConditionType) *corev1.NodeCondition {
	for i := range n.Status.Conditions {
		if n.Status.Conditions[i].Type == conditionType {
			return &n.Status.Conditions[i]
		}
	}
	return nil
}

// Ready reports whether the Node exists and is Ready.
func Ready(n *corev1.Node) bool {
	if n == nil {
		return false
	}
	ready := Condition(n, corev1.NodeReady)
	return ready != nil && ready.Status == corev1.ConditionTrue
}

// Silent reports whether Kubernetes has stopped hearing from the Node's kubelet.
func Silent(n *corev1.Node) bool {
	ready := Condition(n, corev1.NodeReady)
	return ready != nil && ready.Status == corev1.ConditionUnknown
}

// InternalIPs returns the addresses by which the cluster knows the Node, in order.
func InternalIPs(n *corev1.Node) []string {
	var addresses []string
	for _, address := range n.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			addresses = append(addresses, address.Address)
		}
	}
	return addresses
}

// ReadinessSince returns when the Node became as ready or unready as it is.
func ReadinessSince(n *corev1.Node) time.Time {
	if ready := Condition(n, corev1.NodeReady); ready != nil && !ready.LastTransitionTime.IsZero() {
		return ready.LastTransitionTime.Time
	}
	return n.CreationTimestamp.Time
}

// Dead reports whether the Node has, by its own timestamp, been unready for too long to be flapping.
func Dead(n *corev1.Node, now time.Time) bool {
	return !Ready(n) && now.Sub(ReadinessSince(n)) >= DeadAfter
}

// TakesPods reports whether the Node is Ready, schedulable and not being deleted.
func TakesPods(n *corev1.Node) bool {
	return Ready(n) && !n.Spec.Unschedulable && n.DeletionTimestamp == nil && !HasTaint(n, uninitializedTaint)
}

// KeepsPodsOff reports whether the taint stops pods that do not tolerate it from being scheduled.
func KeepsPodsOff(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

// HasTaint reports whether the Node has a taint with the key.
func HasTaint(n *corev1.Node, key string) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

// ControlPlane reports whether the Node exists and is a control-plane node.
func ControlPlane(n *corev1.Node) bool { return n != nil && ControlPlaneLabels(n.Labels) }

// ControlPlaneLabels reports whether these are the labels of a control-plane node.
func ControlPlaneLabels(labels map[string]string) bool {
	return slices.ContainsFunc(controlPlaneLabels, func(label string) bool {
		_, found := labels[label]
		return found
	})
}

// VMIName returns the name of the VMI that the Node runs on, as far as the Node
// tells: the one in its provider ID, or else its own.
func VMIName(n *corev1.Node) string {
	if name, found := strings.CutPrefix(n.Spec.ProviderID, ProviderIDPrefix); found {
		return name
	}
	return n.Name
}

// ToleratesCordon reports whether the pod may be scheduled on a cordoned node.
func ToleratesCordon(pod *corev1.Pod) bool {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return slices.ContainsFunc(pod.Spec.Tolerations, func(toleration corev1.Toleration) bool {
		return toleration.ToleratesTaint(logr.Discard(), cordon, true)
	})
}
