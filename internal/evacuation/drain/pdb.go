package drain

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// pdbFinder lists each namespace's PodDisruptionBudgets once. What it finds only
// explains a wait: the Eviction API decides.
type pdbFinder struct {
	clients     Clients
	byNamespace map[string][]policyv1.PodDisruptionBudget
}

func (f *pdbFinder) covering(ctx context.Context, pod *corev1.Pod) ([]workload.PDB, error) {
	// The Eviction API consults no budget for these.
	if finished(pod) || pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil {
		return nil, nil
	}
	candidates, err := f.in(ctx, pod.Namespace)
	if err != nil {
		return nil, err
	}
	var covering []workload.PDB
	for i := range candidates {
		selector, err := metav1.LabelSelectorAsSelector(candidates[i].Spec.Selector)
		if err == nil && selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, assess(&candidates[i], pod))
		}
	}
	return covering, nil
}

func (f *pdbFinder) in(ctx context.Context, namespace string) ([]policyv1.PodDisruptionBudget, error) {
	if pdbs, listed := f.byNamespace[namespace]; listed {
		return pdbs, nil
	}
	list, err := f.clients.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the PodDisruptionBudgets of namespace %s: %w", namespace, err)
	}
	if f.byNamespace == nil {
		f.byNamespace = map[string][]policyv1.PodDisruptionBudget{}
	}
	f.byNamespace[namespace] = list.Items
	return list.Items, nil
}

func assess(pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod) workload.PDB {
	name, status := pdb.Namespace+"/"+pdb.Name, pdb.Status
	if !ready(pod) {
		alwaysAllow := ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if alwaysAllow || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy {
			return workload.PDB{Name: name, Allows: true}
		}
	}
	current := status.ObservedGeneration == pdb.Generation
	// With a plain minAvailable, expectedPods counts the pods that exist, which
	// dips while an evicted one is being recreated.
	settling := len(status.DisruptedPods) > 0
	return workload.PDB{
		Name:        name,
		Allows:      current && status.DisruptionsAllowed > 0,
		NeverAllows: current && !settling && status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods,
	}
}
