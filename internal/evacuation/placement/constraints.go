package placement

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

func requests(pod workload.Pod) corev1.ResourceList {
	requested := resourcehelper.PodRequests(pod.Object, resourcehelper.PodResourcesOptions{})
	requested[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requested
}

// shortage names a resource that the node lacks for the pod. Placeholder pods, of negative priority, take no room from a pod that would preempt them.
func shortage(n *corev1.Node, pod workload.Pod, present []workload.Pod) string {
	preempts := ptr.Deref(pod.Object.Spec.PreemptionPolicy, corev1.PreemptLowerPriority) != corev1.PreemptNever
	needed, used := requests(pod), corev1.ResourceList{}
	for _, other := range present {
		if preempts && other.Priority < min(pod.Priority, 0) {
			continue
		}
		for name, amount := range requests(other) {
			amount.Add(used[name])
			used[name] = amount
		}
	}
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if total := needed[name]; !total.IsZero() {
			if total.Add(used[name]); total.Cmp(n.Status.Allocatable[name]) > 0 {
				return "too little " + string(name)
			}
		}
	}
	return ""
}

func portConflict(pod workload.Pod, present []workload.Pod) string {
	for _, port := range hostPorts(pod) {
		if slices.ContainsFunc(present, func(other workload.Pod) bool { return slices.Contains(hostPorts(other), port) }) {
			return "host port " + port
		}
	}
	return ""
}

func hostPorts(pod workload.Pod) []string {
	var ports []string
	for i := range pod.Object.Spec.Containers {
		for _, port := range pod.Object.Spec.Containers[i].Ports {
			if port.HostPort != 0 {
				ports = append(ports, fmt.Sprintf("%s:%d/%s", port.HostIP, port.HostPort, port.Protocol))
			}
		}
	}
	return ports
}

// domains are topology domains, as the values of each topology key.
type domains map[string]sets.Set[string]

func (d domains) add(n *corev1.Node, key string) {
	if value, labelled := n.Labels[key]; labelled {
		d[key] = sets.New(value).Union(d[key])
	}
}

func (d domains) refusal(n *corev1.Node) string {
	for key, values := range d {
		if value, labelled := n.Labels[key]; labelled && values.Has(value) {
			return "pod anti-affinity"
		}
	}
	return ""
}

// antiAffinityDomains returns where the pod may not go, by its own anti-affinity or by that of the pods that are there.
func (p *placer) antiAffinityDomains(pod workload.Pod) domains {
	found := domains{}
	for name, present := range p.onNode {
		n, isCandidate := p.byName[name]
		if !isCandidate {
			continue
		}
		for _, other := range present {
			for _, key := range slices.Concat(avoids(pod, other), avoids(other, pod)) {
				found.add(n, key)
			}
		}
	}
	return found
}

// avoids returns the topology keys by which the pod must be kept apart from the other.
func avoids(pod, other workload.Pod) []string {
	affinity := pod.Object.Spec.Affinity
	if affinity == nil || affinity.PodAntiAffinity == nil {
		return nil
	}
	var keys []string
	for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		// The labels of namespaces are not known here, so a selector is taken to match.
		inScope := term.NamespaceSelector != nil || slices.Contains(term.Namespaces, other.Namespace) || len(term.Namespaces) == 0 && pod.Namespace == other.Namespace
		if selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil && inScope && selector.Matches(labels.Set(other.Object.Labels)) {
			keys = append(keys, term.TopologyKey)
		}
	}
	return keys
}
