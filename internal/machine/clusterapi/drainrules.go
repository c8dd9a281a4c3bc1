package clusterapi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/provider"
)

// DrainRules implements provider.Provider. As in Cluster API's own drain, a pod's label
// comes first, and then the first MachineDrainRule by name that selects both the Machine and the pod.
func (p Provider) DrainRules(ctx context.Context, machines, user client.Reader, m *machine.Machine) (provider.DrainRules, error) {
	rules := &drainRules{user: user, namespaces: map[string]labels.Set{}}
	if m == nil {
		return rules.forPod, nil
	}
	var list DrainRuleList
	// The kind came with Cluster API v1.9.
	if err := machines.List(ctx, &list, client.InNamespace(p.Cluster.Namespace)); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing MachineDrainRules: %w", err)
	}
	cluster := &Cluster{}
	if len(list.Items) > 0 {
		if err := machines.Get(ctx, p.Cluster, cluster); err != nil {
			return nil, fmt.Errorf("reading Cluster %s: %w", p.Cluster, err)
		}
	}
	for _, rule := range list.Items {
		applies, err := anySelects(rule.Spec.Machines, func(s clusterv1.MachineDrainRuleMachineSelector) (bool, error) {
			if selected, err := selects(s.Selector, m.Labels); !selected {
				return false, err
			}
			return selects(s.ClusterSelector, cluster.Labels)
		})
		if err != nil {
			return nil, fmt.Errorf("MachineDrainRule %s: %w", rule.Name, err)
		}
		if applies {
			rules.ofMachine = append(rules.ofMachine, rule)
		}
	}
	slices.SortFunc(rules.ofMachine, func(a, b DrainRule) int { return cmp.Compare(a.Name, b.Name) })
	return rules.forPod, nil
}

type drainRules struct {
	ofMachine []DrainRule
	user      client.Reader
	// namespaces has the labels of those that have been read.
	namespaces map[string]labels.Set
}

func (r *drainRules) forPod(ctx context.Context, pod *corev1.Pod) (machine.DrainRule, error) {
	const labelSource = "the label " + clusterv1.PodDrainLabel
	switch strings.ToLower(pod.Labels[clusterv1.PodDrainLabel]) {
	case "skip":
		return machine.DrainRule{Source: labelSource, Skip: true}, nil
	case "wait-completed", "waitcompleted":
		return machine.DrainRule{Source: labelSource, AwaitCompletion: true}, nil
	}
	for _, rule := range r.ofMachine {
		applies, err := anySelects(rule.Spec.Pods, func(s clusterv1.MachineDrainRulePodSelector) (bool, error) {
			if selected, err := selects(s.Selector, pod.Labels); !selected || s.NamespaceSelector == nil {
				return selected, err
			}
			namespaceLabels, err := r.labelsOf(ctx, pod.Namespace)
			if err != nil {
				return false, err
			}
			return selects(s.NamespaceSelector, namespaceLabels)
		})
		if err != nil {
			return machine.DrainRule{}, fmt.Errorf("MachineDrainRule %s: %w", rule.Name, err)
		}
		if applies {
			return toDrainRule(&rule)
		}
	}
	return machine.DrainRule{}, nil
}

func (r *drainRules) labelsOf(ctx context.Context, name string) (labels.Set, error) {
	if _, known := r.namespaces[name]; !known {
		namespace := &corev1.Namespace{}
		if err := r.user.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
			return nil, fmt.Errorf("reading Namespace %s: %w", name, err)
		}
		r.namespaces[name] = namespace.Labels
	}
	return r.namespaces[name], nil
}

func toDrainRule(rule *DrainRule) (machine.DrainRule, error) {
	converted := machine.DrainRule{Source: "MachineDrainRule " + rule.Name}
	switch drain := rule.Spec.Drain; drain.Behavior {
	case clusterv1.MachineDrainRuleDrainBehaviorDrain:
		converted.Order = ptr.Deref(drain.Order, 0)
	case clusterv1.MachineDrainRuleDrainBehaviorSkip:
		converted.Skip = true
	case clusterv1.MachineDrainRuleDrainBehaviorWaitCompleted:
		converted.AwaitCompletion = true
	default:
		return machine.DrainRule{}, fmt.Errorf("%s has the behavior %q, which this version of Evacuator does not know", converted.Source, drain.Behavior)
	}
	return converted, nil
}

// anySelects is true for an empty list, which selects everything.
func anySelects[T any](selectors []T, matches func(T) (bool, error)) (bool, error) {
	for _, selector := range selectors {
		if matched, err := matches(selector); matched || err != nil {
			return matched, err
		}
	}
	return len(selectors) == 0, nil
}

// selects is true for a selector that is not set.
func selects(selector *metav1.LabelSelector, set labels.Set) (bool, error) {
	if selector == nil {
		return true, nil
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set), err
}
