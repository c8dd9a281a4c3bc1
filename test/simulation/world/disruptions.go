package world

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// This file is the disruption controller and the Eviction API.

// runBudgets needs no list of disrupted pods to count right, since it has no cache that could lag.
func (w *World) runBudgets() {
	for _, budget := range All[policyv1.PodDisruptionBudget](w.User) {
		pods := podsOf(w.User, budget.Name)
		status := policyv1.PodDisruptionBudgetStatus{
			ExpectedPods: int32(len(pods)), CurrentHealthy: int32(harness.Count(pods, harness.PodServes)), DesiredHealthy: budget.Spec.MinAvailable.IntVal,
		}
		if status.DisruptionsAllowed = max(status.CurrentHealthy-status.DesiredHealthy, 0); !reflect.DeepEqual(status, budget.Status) {
			Edit(w.User, budget, func(budget *policyv1.PodDisruptionBudget) { budget.Status = status })
		}
	}
}

// evict goes by the budget's status, which may be out of date.
func (s *Server) evict(pod *corev1.Pod) error {
	switch budget := Get[policyv1.PodDisruptionBudget](s, pod.Labels[fixture.AppLabel]); {
	case budget == nil, pod.Status.Phase == corev1.PodPending, pod.DeletionTimestamp != nil:
	case !kubelet.PodReady(pod) && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy:
	case budget.Status.DisruptionsAllowed > 0:
		Edit(s, budget, func(budget *policyv1.PodDisruptionBudget) {
			budget.Status.DisruptionsAllowed--
			if budget.Status.DisruptedPods == nil {
				budget.Status.DisruptedPods = map[string]metav1.Time{}
			}
			budget.Status.DisruptedPods[pod.Name] = now()
		})
	default:
		refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}
		return refusal
	}
	s.Delete(pod)
	return nil
}
