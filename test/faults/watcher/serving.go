package watcher

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// This file checks invariant 11: an application keeps serving.

const (
	// forceTimeout is for how long a forced drain must try to delete a pod.
	forceTimeout = 30 * time.Second
	// longestForcedGrace is the most that a forced drain must wait for pods to shut down.
	longestForcedGrace = 5 * time.Minute
)

// checkEviction checks that the pod's workload could spare it.
func (t *checker) checkEviction(s *takenStep) {
	if s.step != EvictPod || s.forced {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		pod, policy := u.Pods[s.Name], u.Policies[s.pool]
		if pod == nil || policy == nil || !t.stillServes(u, pod) {
			return ""
		}
		name := workloadOf(pod)
		left := harness.Count(u.podsOf(name), func(other *corev1.Pod) bool { return other != pod && t.stillServes(u, other) })
		if floor := t.fewestReady(s, u, pod); left < floor {
			return fmt.Sprintf("left %s with %d Ready pods, and it must keep %d", name, left, floor)
		}
		return ""
	})
}

// stillServes takes an accepted eviction as done, also in a state that does not show it yet. So when two
// evictions race, the second is checked with both counted.
func (t *checker) stillServes(u User, pod *corev1.Pod) bool {
	node := u.Nodes[pod.Spec.NodeName]
	return harness.PodServes(pod) && node != nil && !slices.ContainsFunc(t.taken, func(earlier *takenStep) bool {
		return earlier.step == EvictPod && earlier.preconditionUID() == pod.UID
	})
}

// fewestReady returns how many Ready pods the workload must have once this one is evicted.
func (t *checker) fewestReady(s *takenStep, u User, pod *corev1.Pod) int {
	name := workloadOf(pod)
	replicas, timeout := u.replicasOf(name), u.Policies[s.pool].Spec.Drain.PodReadyTimeout.Duration
	switch {
	case metav1.HasAnnotation(pod.ObjectMeta, surgedAnnotation):
		return 1
	case replicas <= 1:
		return 0
	case u.guarded(pod) || !t.evictedSince(name, s.at.Add(-timeout)):
		return 1
	}
	givenUpOn := harness.Count(u.podsOf(name), func(other *corev1.Pod) bool {
		return other.DeletionTimestamp == nil && !harness.PodServes(other) && s.at.Sub(other.CreationTimestamp.Time) >= timeout
	})
	return max(replicas-max(replicas/4, 1)-givenUpOn, 1)
}

func (t *checker) evictedSince(workload string, since time.Time) bool {
	return slices.ContainsFunc(t.taken, func(earlier *takenStep) bool {
		return earlier.step == EvictPod && earlier.at.After(since) &&
			earlier.users.ever(func(u User) bool { return u.Pods[earlier.Name] != nil && workloadOf(u.Pods[earlier.Name]) == workload })
	})
}

// checkShutdown checks that no VM goes down under a pod that must not be cut off.
func (t *checker) checkShutdown(s *takenStep) {
	if !s.step.Removes() {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		node := u.NodeOf(s.vmi)
		// With no policy, the Machine controller drains. On a node that is down, nothing shuts down.
		if u.Policies[s.pool] == nil || node == nil || !kubelet.NodeReady(node) {
			return ""
		}
		for _, pod := range u.podsOn(node) {
			if why := t.mustOutlast(s, u, pod); why != "" {
				return fmt.Sprintf("took the VM down under pod %s, which %s", pod.Name, why)
			}
		}
		return ""
	})
}

// mustOutlast says why the step should have waited for the pod, or returns "".
func (t *checker) mustOutlast(s *takenStep, u User, pod *corev1.Pod) string {
	forcedFor := func(duration time.Duration) bool { return s.forced && s.at.Sub(s.forceAt) >= duration }
	servesElsewhere := func(other *corev1.Pod) bool {
		return other.Spec.NodeName != pod.Spec.NodeName && t.stillServes(u, other)
	}
	switch name := workloadOf(pod); {
	case pod.DeletionTimestamp != nil:
		if s.at.Before(pod.DeletionTimestamp.Time) && !forcedFor(longestForcedGrace) {
			return "was within its grace period"
		}
	case s.forced:
		if !forcedFor(forceTimeout) {
			return "had not been told to shut down"
		}
	case u.guarded(pod):
		return "a PodDisruptionBudget guarded"
	case harness.PodServes(pod) && u.replicasOf(name) > 1 && !slices.ContainsFunc(u.podsOf(name), servesElsewhere):
		return "had no Ready replica on another node"
	}
	return ""
}

func (u User) guarded(pod *corev1.Pod) bool {
	for _, budget := range u.DisruptionBudgets {
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			return true
		}
	}
	return false
}
