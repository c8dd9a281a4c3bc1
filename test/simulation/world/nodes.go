package world

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// This file is the kubelets' Nodes, and the node lifecycle controller.

// nodeMonitorGrace is how long a Node stays Ready after its VM has gone.
const nodeMonitorGrace = 50 * time.Second

var cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

func (w *World) runNodes() {
	for _, vmi := range All[VMI](w.Infra) {
		if vmi.Status.Phase == kubevirtv1.Running && !w.Silent[vmi.Name] && w.takes("boot", vmi, time.Second, 10*time.Second) {
			w.report(vmi)
		}
	}
	for _, node := range All[corev1.Node](w.User) {
		switch tainted := slices.Contains(node.Spec.Taints, cordonTaint); {
		case kubelet.NodeReady(node) && !w.kubeletRuns(node) && (w.Silent[node.Name] || w.takes("silence of "+node.Status.NodeInfo.BootID, node, nodeMonitorGrace, nodeMonitorGrace)):
			Edit(w.User, node, func(n *corev1.Node) { setReady(n, corev1.ConditionUnknown) })
		case node.Spec.Unschedulable && !tainted:
			Edit(w.User, node, func(n *corev1.Node) { n.Spec.Taints = append(n.Spec.Taints, cordonTaint) })
		case !node.Spec.Unschedulable && tainted:
			Edit(w.User, node, func(n *corev1.Node) {
				n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return taint == cordonTaint })
			})
		}
	}
}

// report registers a guest's Node, or says that it is Ready. Its boot ID is the VMI's UID.
func (w *World) report(vmi *VMI) {
	ready := func(n *corev1.Node) {
		n.Status.NodeInfo.BootID = string(vmi.UID)
		setReady(n, corev1.ConditionTrue)
	}
	if node := Get[corev1.Node](w.User, vmi.Name); node != nil {
		if !kubelet.NodeReady(node) || node.Status.NodeInfo.BootID != string(vmi.UID) {
			Edit(w.User, node, ready)
		}
		return
	}
	node := &corev1.Node{ObjectMeta: inPool("", vmi.Name), Spec: corev1.NodeSpec{ProviderID: "kubevirt://" + vmi.Name}}
	node.Labels[corev1.LabelHostname], node.Annotations = vmi.Name, map[string]string{simulator.GuestOf: vmi.Name}
	if w.shape.ControlPlane {
		node.Labels["node-role.kubernetes.io/control-plane"] = ""
	}
	node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}
	ready(node)
	w.User.Create(node)
}

// kubeletRuns is the truth, which a Node's readiness lags.
func (w *World) kubeletRuns(node *corev1.Node) bool {
	vmi := Get[VMI](w.Infra, node.Name)
	return vmi != nil && vmi.Status.Phase == kubevirtv1.Running && string(vmi.UID) == node.Status.NodeInfo.BootID && !w.Silent[node.Name]
}

func setReady(n *corev1.Node, status corev1.ConditionStatus) {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: status, LastHeartbeatTime: now(), LastTransitionTime: now()}
	n.Status.Conditions = append(slices.DeleteFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }), ready)
}
