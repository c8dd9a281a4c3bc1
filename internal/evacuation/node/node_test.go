package node_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
)

func TestHealth(t *testing.T) {
	now := time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)
	readiness := func(status corev1.ConditionStatus, age time.Duration) func(*corev1.Node) {
		return func(n *corev1.Node) {
			n.Status.Conditions[1].Status, n.Status.Conditions[1].LastTransitionTime = status, metav1.NewTime(now.Add(-age))
		}
	}
	tainted := func(key string) func(*corev1.Node) {
		return func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: key}} }
	}
	type health struct{ ready, takesPods, dead bool }
	for name, test := range map[string]struct {
		change func(*corev1.Node)
		want   health
	}{
		"ready":           {readiness(corev1.ConditionTrue, time.Hour), health{ready: true, takesPods: true}},
		"in line":         {tainted(v1alpha1.EvacuatingTaint), health{ready: true, takesPods: true}},
		"not initialized": {tainted("node.cloudprovider.kubernetes.io/uninitialized"), health{ready: true}},
		"cordoned":        {func(n *corev1.Node) { n.Spec.Unschedulable = true }, health{ready: true}},
		"being deleted":   {func(n *corev1.Node) { n.DeletionTimestamp = &n.CreationTimestamp }, health{ready: true}},
		"flapping":        {readiness(corev1.ConditionFalse, node.DeadAfter-time.Second), health{}},
		"silent for long": {readiness(corev1.ConditionUnknown, node.DeadAfter), health{dead: true}},
		"never reported":  {func(n *corev1.Node) { n.Status.Conditions = nil }, health{dead: true}},
		"new, without a since": {func(n *corev1.Node) {
			n.CreationTimestamp.Time, n.Status.Conditions[1].Status = now, corev1.ConditionFalse
		}, health{}},
	} {
		t.Run(name, func(t *testing.T) {
			n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now.Add(-time.Hour))}}
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}, {Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
			test.change(n)
			NewWithT(t).Expect(health{node.Ready(n), node.TakesPods(n), node.Dead(n, now)}).To(Equal(test.want))
		})
	}
}

func TestMissingNodeIsNothing(t *testing.T) {
	NewWithT(t).Expect([]bool{node.Ready(nil), node.TakesPods(nil), node.ControlPlane(nil)}).To(HaveEach(false))
}

func TestControlPlane(t *testing.T) {
	for role, want := range map[string]bool{"control-plane": true, "master": true, "etcd": true, "worker": false} {
		n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"node-role.kubernetes.io/" + role: ""}}}
		NewWithT(t).Expect(node.ControlPlane(n)).To(Equal(want), role)
	}
}

func TestVMIName(t *testing.T) {
	for providerID, want := range map[string]string{"kubevirt://vm-3": "vm-3", "kubermatic://kubevirt/machine-uid": "node-a", "": "node-a"} {
		n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-a"}, Spec: corev1.NodeSpec{ProviderID: providerID}}
		NewWithT(t).Expect(node.VMIName(n)).To(Equal(want))
	}
}
