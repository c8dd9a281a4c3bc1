package watcher

import (
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// checkRoom checks invariant 10: Replace drains only when the node's pods fit on nodes that stay.
// It packs no pods, and so reports only what no placement could solve.
func (t *checker) checkRoom(s *takenStep) {
	if s.step != Cordon || s.forced {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		if policy := u.Policies[s.pool]; policy == nil || policy.mayShrinkPool() {
			return ""
		}
		var needed int64
		freeOnUsable := map[string]int64{}
		for _, pod := range u.podsOn(u.NodeOf(s.vmi)) {
			if metav1.GetControllerOf(pod) == nil || pod.DeletionTimestamp != nil {
				continue // Nothing recreates it, or that has happened.
			}
			usable := slices.DeleteFunc(u.nodesThatStay(s.vmi), func(node *corev1.Node) bool { return !admits(node, pod) || u.freeMilliCPU(node) < milliCPU(pod) })
			if len(usable) == 0 {
				return fmt.Sprintf("began a drain although no node that stays could take pod %s", pod.Name)
			}
			needed += milliCPU(pod)
			for _, node := range usable {
				freeOnUsable[node.Name] = u.freeMilliCPU(node)
			}
		}
		var free int64
		for _, milli := range freeOnUsable {
			free += milli
		}
		if needed > free {
			return fmt.Sprintf("began a drain of pods that request %dm CPU, with %dm free on nodes that stay", needed, free)
		}
		return ""
	})
}

// nodesThatStay returns the nodes that serve and have no open Evacuation, other than the given VMI's.
func (u User) nodesThatStay(leaving string) (nodes []*corev1.Node) {
	for _, node := range u.Nodes {
		if vmi := GuestOf(node); vmi != leaving && u.Serves(vmi) && u.OpenEvacuationOf(vmi) == nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// admits reports whether a node's labels and taints allow the pod.
func admits(node *corev1.Node, pod *corev1.Pod) bool {
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // What cannot be read selects nothing.
	keepsPodsOff := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, tainted := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, keepsPodsOff, false)
	return selected && !tainted
}

func (u User) freeMilliCPU(node *corev1.Node) int64 {
	free := node.Status.Allocatable.Cpu().MilliValue()
	for _, pod := range u.podsOn(node) {
		if pod.DeletionTimestamp == nil {
			free -= milliCPU(pod)
		}
	}
	return free
}

func milliCPU(pod *corev1.Pod) int64 {
	requests := resource.PodRequests(pod, resource.PodResourcesOptions{})
	return requests.Cpu().MilliValue()
}
