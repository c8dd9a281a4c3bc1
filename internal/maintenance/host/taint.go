package host

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/evacuation/node"
)

// SetSoftTaint adds or removes the PreferNoSchedule taint with this key, in memory.
func SetSoftTaint(n *corev1.Node, key string, wanted bool) {
	switch has := node.HasTaint(n, key); {
	case wanted && !has:
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectPreferNoSchedule})
	case !wanted && has:
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
	}
}
