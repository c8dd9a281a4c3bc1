package drain

import (
	"context"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// RefusedError is an eviction that failed for another cause than a PodDisruptionBudget.
type RefusedError struct {
	Pod workload.Pod
	Err error
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("The eviction of pod %s was refused: %v", e.Pod, e.Err)
}

func (e *RefusedError) Unwrap() error { return e.Err }

// Evict asks once for each pod's eviction. A PodDisruptionBudget's refusal is no error.
func Evict(ctx context.Context, core corev1client.CoreV1Interface, pods []workload.Pod) error {
	return forEach(pods, func(_ int, pod workload.Pod) error {
		eviction := &policyv1.Eviction{
			TypeMeta:      metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "Eviction"},
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
		}
		if !pod.Ready {
			// Evictions of such pods are not paced, so this one must fail if the pod has become Ready since it was read.
			eviction.DeleteOptions.Preconditions.ResourceVersion = &pod.Object.ResourceVersion
		}
		// The typed client would sleep through each Retry-After, holding the worker.
		err := core.RESTClient().Post().
			Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
			MaxRetries(0).Body(eviction).Do(ctx).Error()
		if gone(err) || apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || len(pod.PDBs) > 1 {
			return nil
		}
		return &RefusedError{Pod: pod, Err: err}
	})
}

// Delete deletes pods whatever their PodDisruptionBudgets say. They keep their grace period.
func Delete(ctx context.Context, core corev1client.CoreV1Interface, pods []workload.Pod) error {
	return forEach(pods, func(_ int, pod workload.Pod) error {
		err := core.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
		if gone(err) {
			return nil
		}
		return fmt.Errorf("deleting pod %s: %w", pod, err)
	})
}

// gone takes a conflict as success: a precondition has spared a pod that the next decision will see as it is now.
func gone(err error) bool {
	return err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err)
}
