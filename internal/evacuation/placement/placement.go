// Package placement works out whether pods could run on other nodes, with the scheduler's own helpers.
//
// It checks taints, node affinity, volumes, requested resources, host ports and required pod
// anti-affinity. It does not check topology spread constraints or required pod affinity.
package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// nodesPerPod bounds the nodes whose pods are read, so that the cost does not grow with the cluster.
const nodesPerPod = 16

// Room is the nodes that may take pods.
type Room struct {
	// Nodes are in order of preference.
	Nodes []*corev1.Node
	// Pods has the pods of the nodes that were read, by node. Any other node is taken to have room.
	Pods map[string][]workload.Pod
	// Volumes are the volumes that only some nodes can reach.
	Volumes []workload.Volume
	// Workloads lets anti-affinity see a pod's siblings on nodes that were not read.
	Workloads map[workload.Ref]*workload.Workload
}

// Unplaced is a pod that fits on no node.
type Unplaced struct {
	workload.Pod
	// Why counts the nodes by what keeps the pod off them, as the scheduler's own message does.
	Why string
}

// NeedsNode reports whether the tenant would miss the pod if it stayed Pending. Jobs can
// wait for room, and a pod of negative priority is there to give its room up.
func NeedsNode(pod workload.Pod) bool {
	return pod.IsReplica() && !pod.Terminating && pod.Priority >= 0
}

// Refusal says why the pod could not run on the node even if that were empty, or returns "".
func Refusal(n *corev1.Node, pod workload.Pod, volumes []workload.Volume) string {
	taint, untolerated := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), n.Spec.Taints, pod.Object.Spec.Tolerations, func(taint *corev1.Taint) bool {
		return node.KeepsPodsOff(*taint)
	}, true)
	if untolerated {
		return "the taint " + taint.ToString()
	}
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod.Object).Match(n); !matches {
		return "its node selector or affinity"
	}
	for _, volume := range volumes {
		if volume.UsedBy(pod) && !volume.ReachableFrom(n) {
			return "the node affinity of volume " + volume.Name
		}
	}
	return shortage(n, pod, nil)
}

// NodesToRead returns the nodes whose pods must be known to place these: for each pod, the first few that would admit it.
func (r Room) NodesToRead(pods []workload.Pod) []string {
	names := sets.New[string]()
	for _, pod := range workload.Filter(pods, NeedsNode) {
		for i, found := 0, 0; i < len(r.Nodes) && found < nodesPerPod; i++ {
			if Refusal(r.Nodes[i], pod, r.Volumes) == "" {
				names.Insert(r.Nodes[i].Name)
				found++
			}
		}
	}
	return sets.List(names)
}

// Place returns those of the pods that would fit nowhere once the pods ahead, which
// are leaving other nodes, have been placed.
func (r Room) Place(pods, ahead []workload.Pod) []Unplaced {
	p := &placer{Room: r, onNode: map[string][]workload.Pod{}, byName: make(map[string]*corev1.Node, len(r.Nodes))}
	for _, n := range r.Nodes {
		p.byName[n.Name] = n
	}
	for name, present := range r.Pods {
		p.onNode[name] = workload.Running(present)
	}
	for _, w := range r.Workloads {
		for _, sibling := range workload.Running(w.Pods) {
			if _, read := r.Pods[sibling.Node]; !read {
				p.onNode[sibling.Node] = append(p.onNode[sibling.Node], sibling)
			}
		}
	}
	for _, pod := range p.hardestFirst(ahead) {
		p.place(pod)
	}
	var unplaced []Unplaced
	for _, pod := range p.hardestFirst(pods) {
		if why := p.place(pod); why != "" {
			unplaced = append(unplaced, Unplaced{pod, why})
		}
	}
	return unplaced
}

type placer struct {
	Room
	onNode map[string][]workload.Pod
	byName map[string]*corev1.Node
}

// hardestFirst keeps a pod that could go anywhere from taking the only place of another.
func (p *placer) hardestFirst(pods []workload.Pod) []workload.Pod {
	pods = workload.Filter(pods, NeedsNode)
	choices := map[types.UID]int{}
	for _, pod := range pods {
		for i := 0; i < len(p.Nodes) && choices[pod.UID] < nodesPerPod; i++ {
			if Refusal(p.Nodes[i], pod, p.Volumes) == "" {
				choices[pod.UID]++
			}
		}
	}
	slices.SortStableFunc(pods, func(a, b workload.Pod) int {
		ofA, ofB := requests(a), requests(b)
		return cmp.Or(cmp.Compare(choices[a.UID], choices[b.UID]), ofB.Memory().Cmp(*ofA.Memory()), ofB.Cpu().Cmp(*ofA.Cpu()))
	})
	return pods
}

// place puts the pod on the first node that takes it, or says why none does.
func (p *placer) place(pod workload.Pod) string {
	refusals, repelled := map[string]int{}, p.antiAffinityDomains(pod)
	for _, n := range p.Nodes {
		why := Refusal(n, pod, p.Volumes)
		if why == "" {
			why = cmp.Or(shortage(n, pod, p.onNode[n.Name]), portConflict(pod, p.onNode[n.Name]), repelled.refusal(n))
		}
		if why == "" {
			p.onNode[n.Name] = append(p.onNode[n.Name], pod)
			return ""
		}
		refusals[why]++
	}
	if len(refusals) == 0 {
		return "there is no such node"
	}
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(refusals)) {
		parts = append(parts, fmt.Sprintf("%d ruled out by %s", refusals[why], why))
	}
	return strings.Join(parts, ", ")
}
