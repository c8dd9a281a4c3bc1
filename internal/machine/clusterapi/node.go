package clusterapi

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ClusterOfNode returns the Cluster that Cluster API has noted on a Node, or the zero value.
func ClusterOfNode(node metav1.Object) types.NamespacedName {
	annotations := node.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[clusterv1.ClusterNamespaceAnnotation], Name: annotations[clusterv1.ClusterNameAnnotation]}
}
