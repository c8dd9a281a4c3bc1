package kubelet

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/simulator"
)

// AddPressureConditions has each Node report that it is under no pressure, as a real kubelet does.
// Cluster API counts no Machine as available without that.
func AddPressureConditions(cluster *simulator.Cluster) error {
	return cluster.Controller("node-pressure").
		WatchesRawSource(cluster.Events(corev1.SchemeGroupVersion.WithKind("Node"), client.ObjectKeyFromObject)).
		Complete(simulator.Reconciler(cluster, func(ctx context.Context, node *corev1.Node) (reconcile.Result, error) {
			return reconcile.Result{}, cluster.ChangeStatus(ctx, node, func() {
				for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
					if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == pressure }) {
						node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
							Type: pressure, Status: corev1.ConditionFalse, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
						})
					}
				}
			})
		}))
}
