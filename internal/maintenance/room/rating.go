package room

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/evacuator/evacuator/internal/evacuation/node"
)

// rating says how well a host suits a pod, whatever it has free. Higher is better.
type rating uint8

const (
	unsuitable rating = iota
	avoided
	suitable
)

// ratings returns a rating for each host. It works them out on its first call.
type ratings func() []rating

// constraints are the parts of a pod that say which hosts suit it.
type constraints struct {
	Selector    map[string]string
	Affinity    *corev1.NodeSelector
	Tolerations []corev1.Toleration
}

// rater lets all VMs with the same constraints share their ratings.
type rater struct {
	hosts         []corev1.Node
	ignoredTaints []string
	known         map[string]ratings
}

// ratingsFor rates the hosts for a pod like this one, but with another node selector.
func (r *rater) ratingsFor(pod *corev1.Pod, selector map[string]string) ratings {
	c := constraints{Selector: selector, Tolerations: pod.Spec.Tolerations}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		c.Affinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	key, _ := json.Marshal(c) // These types always encode.
	if r.known[string(key)] == nil {
		r.known[string(key)] = sync.OnceValue(func() []rating { return r.rate(c) })
	}
	return r.known[string(key)]
}

func (r *rater) rate(c constraints) []rating {
	required := nodeaffinity.NewRequiredNodeAffinity(c.Selector,
		&corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: c.Affinity}})
	rated := make([]rating, len(r.hosts))
	for i := range r.hosts {
		// An affinity that cannot be parsed matches nothing.
		if matches, _ := required.Match(&r.hosts[i]); matches {
			rated[i] = r.rateTaints(r.hosts[i].Spec.Taints, c.Tolerations)
		}
	}
	return rated
}

func (r *rater) rateTaints(taints []corev1.Taint, tolerations []corev1.Toleration) rating {
	result := suitable
	for _, taint := range taints {
		// The cordon is kept apart from the ratings, so that Uncordon can lift it.
		if taint.Key == corev1.TaintNodeUnschedulable || slices.Contains(r.ignoredTaints, taint.Key) ||
			scheduling.TolerationsTolerateTaint(logr.Discard(), tolerations, &taint, true) {
			continue
		}
		if node.KeepsPodsOff(taint) {
			return unsuitable
		}
		result = avoided
	}
	return result
}
