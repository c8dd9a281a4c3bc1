package drain

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evacuator/evacuator/internal/evacuation/node"
)

// essentialPrograms are those without which an evacuation cannot end.
// machine-controller's webhook fails closed, so no Machine changes while it is down.
var essentialPrograms = []labels.Set{
	{"app.kubernetes.io/name": "evacuator"},
	{"app": "machine-controller"},
	{"app": "machine-controller-webhook"},
}

// isLastEssentialReplica reports whether the pod is the last replica of an essential
// program. Evicted, it might find no other node, and nobody would end the evacuation.
func isLastEssentialReplica(ctx context.Context, clients Clients, pod *corev1.Pod) (bool, error) {
	if finished(pod) || pod.DeletionTimestamp != nil {
		return false, nil
	}
	for _, program := range essentialPrograms {
		if program.AsSelector().Matches(labels.Set(pod.Labels)) {
			safe, err := hasSafeSibling(ctx, clients, pod, program)
			return !safe, err
		}
	}
	return false, nil
}

// hasSafeSibling does not count replicas on cordoned nodes, so that two drains never rely on each other's.
func hasSafeSibling(ctx context.Context, clients Clients, pod *corev1.Pod, program labels.Set) (bool, error) {
	replicas, err := clients.CoreV1().Pods(pod.Namespace).List(ctx, metav1.ListOptions{LabelSelector: program.String()})
	if err != nil {
		return false, fmt.Errorf("listing the replicas of pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	for i := range replicas.Items {
		replica := &replicas.Items[i]
		if replica.Spec.NodeName == pod.Spec.NodeName || replica.DeletionTimestamp != nil || !ready(replica) {
			continue
		}
		elsewhere, err := clients.CoreV1().Nodes().Get(ctx, replica.Spec.NodeName, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return false, fmt.Errorf("reading node %s: %w", replica.Spec.NodeName, err)
		}
		if err == nil && node.TakesPods(elsewhere) {
			return true, nil
		}
	}
	return false, nil
}
