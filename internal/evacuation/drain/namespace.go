package drain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// namespace is what is known of a namespace that has pods on the node.
type namespace struct {
	name string
	// pods has at least all the pods of the node's workloads.
	pods []workload.Pod
	pdbs policyv1.PodDisruptionBudgetList
	// controllers has the workloads' Deployments and StatefulSets. An entry is nil if that is gone, and
	// missing without the right to list them.
	controllers map[workload.Ref]client.Object
}

// read reads what bears on the given workloads of the namespace.
func (ns *namespace) read(ctx context.Context, reader client.Reader, refs []workload.Ref) error {
	var group errgroup.Group
	group.Go(func() error {
		if err := reader.List(ctx, &ns.pdbs, client.InNamespace(ns.name)); err != nil {
			return fmt.Errorf("listing the PodDisruptionBudgets of namespace %s: %w", ns.name, err)
		}
		return nil
	})
	group.Go(func() error {
		if err := ns.readControllers(ctx, reader, refs); err != nil {
			return fmt.Errorf("listing the workloads of namespace %s: %w", ns.name, err)
		}
		if err := ns.readPods(ctx, reader, refs); err != nil {
			return fmt.Errorf("listing the pods of namespace %s: %w", ns.name, err)
		}
		return nil
	})
	return group.Wait()
}

// readControllers lists each by its name, since the manager has no right to get them. The right to list is
// optional too. Without it, a workload's size is told from its pods.
func (ns *namespace) readControllers(ctx context.Context, reader client.Reader, refs []workload.Ref) error {
	var mu sync.Mutex
	ns.controllers = map[workload.Ref]client.Object{}
	return forEach(refs, func(_ int, ref workload.Ref) error {
		var list client.ObjectList
		switch ref.Kind {
		case workload.KindDeployment:
			list = &appsv1.DeploymentList{}
		case "StatefulSet":
			list = &appsv1.StatefulSetList{}
		default:
			return nil
		}
		switch err := reader.List(ctx, list, client.InNamespace(ns.name), client.MatchingFields{metav1.ObjectNameField: ref.Name}); {
		case apierrors.IsForbidden(err):
			return nil
		case err != nil:
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		ns.controllers[ref] = nil
		return meta.EachListItem(list, func(item runtime.Object) error {
			ns.controllers[ref] = item.(client.Object)
			return nil
		})
	})
}

func (ns *namespace) readPods(ctx context.Context, reader client.Reader, refs []workload.Ref) error {
	selectors := ns.podSelectors(refs)
	lists := make([][]workload.Pod, len(selectors))
	err := forEach(selectors, func(i int, selector labels.Selector) (err error) {
		lists[i], err = listPods(ctx, reader, client.InNamespace(ns.name), client.MatchingLabelsSelector{Selector: selector})
		return err
	})
	// Two selectors can find the same pod.
	ns.pods = slices.Concat(lists...)
	slices.SortFunc(ns.pods, func(a, b workload.Pod) int { return strings.Compare(a.Name, b.Name) })
	ns.pods = slices.CompactFunc(ns.pods, func(a, b workload.Pod) bool { return a.Name == b.Name })
	return err
}

// podSelectors returns selectors that together find at least the pods of the workloads. Workloads that select by
// the same keys share one. If a workload's labels are not known, only the whole namespace is sure to have its pods.
func (ns *namespace) podSelectors(refs []workload.Ref) []labels.Selector {
	everything, byKeys := []labels.Selector{labels.Everything()}, map[string]map[string][]string{}
	for _, ref := range refs {
		matched := matchLabelsOf(ns.controllers[ref])
		if len(matched) == 0 {
			return everything
		}
		keys := strings.Join(slices.Sorted(maps.Keys(matched)), ",")
		if byKeys[keys] == nil {
			byKeys[keys] = map[string][]string{}
		}
		for key, value := range matched {
			byKeys[keys][key] = append(byKeys[keys][key], value)
		}
	}
	var selectors []labels.Selector
	for _, keys := range slices.Sorted(maps.Keys(byKeys)) {
		selector := labels.NewSelector()
		for key, values := range byKeys[keys] {
			among, err := labels.NewRequirement(key, selection.In, sets.List(sets.New(values...)))
			if err != nil {
				return everything
			}
			selector = selector.Add(*among)
		}
		selectors = append(selectors, selector)
	}
	return selectors
}

// matchLabelsOf leaves out the label that a surge removes from a pod.
func matchLabelsOf(controller client.Object) map[string]string {
	var selector *metav1.LabelSelector
	switch controller := controller.(type) {
	case *appsv1.Deployment:
		selector = controller.Spec.Selector
	case *appsv1.StatefulSet:
		selector = controller.Spec.Selector
	}
	if selector == nil {
		return nil
	}
	matched := maps.Clone(selector.MatchLabels)
	delete(matched, appsv1.DefaultDeploymentUniqueLabelKey)
	return matched
}
