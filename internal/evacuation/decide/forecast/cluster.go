package forecast

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// clusterAtDrain returns the cluster as it would be when the node's drain begins. VMs that migrate stay,
// replacements have joined, and if this node has to wait for the budget, the nodes that use it now are back.
func (f *forecaster) clusterAtDrain() *snapshot.Cluster {
	cluster := *f.Cluster
	cluster.Records, cluster.Nodes = nil, slices.Clone(cluster.Nodes)
	for _, m := range f.Cluster.Members() {
		if m.Record == nil {
			continue
		}
		status := &m.Record.Status
		back := !f.Status.Claimed && m.Claimed()
		if status.Strategy == v1alpha1.StrategyMigrate || back && status.Strategy == v1alpha1.StrategyRestart {
			continue
		}
		cluster.Records = append(cluster.Records, *m.Record)
		replaced := status.Strategy == v1alpha1.StrategyReplace && status.ReplacementNode == "" && !f.Forced
		if (replaced || back && status.Strategy == v1alpha1.StrategyDelete) && replaceable(m) {
			cluster.Nodes = append(cluster.Nodes, *replacementFor(m))
		}
	}
	return &cluster
}

func replaceable(m budget.Member) bool {
	return m.Node != nil && m.Machine != nil && m.Machine.MachineSetUID != ""
}

// replacementFor returns a Node of the member's size, with only the labels and taints that its Machine and its
// kubelet are sure to give it. Its zone is not among those, unless the Machine names it.
func replacementFor(m budget.Member) *corev1.Node {
	name := "replacement-of-" + m.Node.Name
	labels := map[string]string{corev1.LabelHostname: name}
	for _, key := range []string{corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelInstanceTypeStable} {
		if value, found := m.Node.Labels[key]; found {
			labels[key] = value
		}
	}
	maps.Copy(labels, m.Machine.NodeLabels)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: m.Machine.NodeTaints},
		Status: corev1.NodeStatus{
			Allocatable: m.Node.Status.Allocatable,
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}
