package drain

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// covering returns the PodDisruptionBudgets that have a say in the pod's eviction. The
// Eviction API has the last word. w is nil for a pod that is no replica of a workload.
func covering(candidates []policyv1.PodDisruptionBudget, pod workload.Pod, w *workload.Workload) []workload.PDB {
	// The Eviction API consults no budget for these, or is never asked.
	if pod.Object.Status.Phase == corev1.PodPending || pod.Terminating || pod.MustComplete() {
		return nil
	}
	var pdbs []workload.PDB
	for i := range candidates {
		selector, err := metav1.LabelSelectorAsSelector(candidates[i].Spec.Selector)
		if err == nil && selector.Matches(labels.Set(pod.Object.Labels)) {
			pdbs = append(pdbs, assess(&candidates[i], pod, w))
		}
	}
	return pdbs
}

func assess(object *policyv1.PodDisruptionBudget, pod workload.Pod, w *workload.Workload) workload.PDB {
	pdb, status := workload.PDB{Name: object.Namespace + "/" + object.Name}, object.Status
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		pdb.Operator = owner.Kind + " " + owner.Name
	}
	if !pod.Ready {
		alwaysAllow := ptr.Deref(object.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if pdb.Allows = alwaysAllow || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy; pdb.Allows {
			return pdb
		}
	}
	if condition := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); condition != nil && condition.Reason == policyv1.SyncFailedReason {
		pdb.Broken = cmp.Or(condition.Message, condition.Reason)
	}
	if status.ObservedGeneration != object.Generation {
		return pdb
	}
	pdb.Disruptions, pdb.Allows = int(status.DisruptionsAllowed), status.DisruptionsAllowed > 0
	if status.ExpectedPods == 0 && pod.Bare() && (object.Spec.MinAvailable == nil || object.Spec.MinAvailable.Type == intstr.String) {
		pdb.Broken = "the pod has no controller"
	}
	// With a plain minAvailable, expectedPods counts the pods that exist. That dips while an
	// evicted one is being recreated, and is too low while the workload is still scaling up.
	expected := int(status.ExpectedPods)
	if w != nil && w.Replicas != nil && int(status.ExpectedPods) == len(w.Pods) {
		expected = max(expected, *w.Replicas)
	}
	if pod.Surged != nil {
		expected = max(expected, 2) // The budget may not have seen the second pod yet.
	}
	pdb.NeverAllows = !pdb.Allows && len(status.DisruptedPods) == 0 && expected > 0 && int(status.DesiredHealthy) >= expected
	return pdb
}
