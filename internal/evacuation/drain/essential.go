package drain

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/lookup"
)

// essentialPrograms are those without which an evacuation cannot end, with the labels of their pods.
var essentialPrograms = []struct {
	program workload.Program
	labels  labels.Set
}{
	{workload.Evacuator, labels.Set{"app.kubernetes.io/name": "evacuator"}},
	{workload.MachineController, labels.Set{"app": "machine-controller"}},
	// The webhook fails closed, so no Machine can be changed while it is down.
	{workload.MachineController, labels.Set{"app": "machine-controller-webhook"}},
}

// lastReplicaOf returns the essential program whose last replica the pod is, or "".
// Evicted, such a pod might find no other node, and nobody would finish the evacuation.
func lastReplicaOf(ctx context.Context, reader client.Reader, pod workload.Pod) (workload.Program, error) {
	for _, essential := range essentialPrograms {
		if !pod.Terminating && essential.labels.AsSelector().Matches(labels.Set(pod.Object.Labels)) {
			if safe, err := hasSafeSibling(ctx, reader, pod, essential.labels); safe || err != nil {
				return "", err
			}
			return essential.program, nil
		}
	}
	return "", nil
}

// hasSafeSibling does not count replicas on cordoned nodes, so that two drains never rely on each other's.
func hasSafeSibling(ctx context.Context, reader client.Reader, pod workload.Pod, programLabels labels.Set) (bool, error) {
	replicas, err := listPods(ctx, reader, client.InNamespace(pod.Namespace), client.MatchingLabels(programLabels))
	if err != nil {
		return false, fmt.Errorf("listing the replicas of pod %s: %w", pod, err)
	}
	for _, replica := range replicas {
		if replica.Node == pod.Node || replica.Terminating || !replica.Ready {
			continue
		}
		elsewhere, err := lookup.Find[corev1.Node](ctx, reader, client.ObjectKey{Name: replica.Node})
		if err != nil {
			return false, fmt.Errorf("reading node %s: %w", replica.Node, err)
		}
		if node.TakesPods(elsewhere) {
			return true, nil
		}
	}
	return false, nil
}
