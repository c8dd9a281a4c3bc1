// Package room estimates whether the VMs of a host would fit on the other hosts.
//
// It considers resource requests, node affinity and taints, but not pod affinity,
// volumes or quotas. A VM's launcher pod stands in for that of its replacement.
package room

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/pager"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// Estimate says how the VMs would fit on the other hosts.
type Estimate struct {
	// Hosts and Free count only the hosts on which at least one of the VMs may be scheduled.
	Hosts    int  `json:"hosts"`
	Free     Size `json:"free"`
	Needed   Size `json:"needed"`
	Unplaced int  `json:"unplaced"`

	// VMs lacks those that have no launcher pod on the host.
	VMs map[types.NamespacedName]Fit `json:"-"`
}

// Fit says whether one VM would find room.
type Fit struct {
	Size Size
	// Problem says why it would not, and is empty if it would.
	Problem string
}

// Check estimates the room for these VMIs of a host. It lists all nodes and pods of the infra cluster.
func Check(ctx context.Context, infra kubernetes.Interface, hostName string, vmis []types.NamespacedName) (*Estimate, error) {
	nodes, err := infra.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing hosts: %w", err)
	}
	others, launchers := otherHosts(nodes.Items, hostName), map[types.NamespacedName]*corev1.Pod{}
	// The pods are read in pages, since they may not all fit in memory.
	pods := pager.New(func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		return infra.CoreV1().Pods("").List(ctx, page)
	})
	err = pods.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		pod := object.(*corev1.Pod)
		if key, isLauncher := host.LauncherOf(pod); isLauncher && pod.Spec.NodeName == hostName {
			launchers[key] = pod
		}
		if other := others[pod.Spec.NodeName]; other != nil {
			other.reserve(pod)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	var leaving []vm
	for _, key := range vmis {
		if pod := launchers[key]; pod != nil {
			leaving = append(leaving, vm{key, pod, sizeOf(requestsOf(pod))})
		}
	}
	return place(leaving, others), nil
}

// vm is a VM that must leave its host.
type vm struct {
	key      types.NamespacedName
	launcher *corev1.Pod
	size     Size
}

// target is a host that takes new pods, with what it has free.
type target struct {
	host *corev1.Node
	free corev1.ResourceList
}

func otherHosts(hosts []corev1.Node, drained string) map[string]*target {
	targets := map[string]*target{}
	for i := range hosts {
		if h := &hosts[i]; h.Name != drained && node.TakesPods(h) {
			targets[h.Name] = &target{h, h.Status.Allocatable.DeepCopy()}
		}
	}
	return targets
}

// place takes the largest VM first and puts each on the emptiest host, as the scheduler tends to.
func place(leaving []vm, targets map[string]*target) *Estimate {
	estimate := &Estimate{VMs: map[types.NamespacedName]Fit{}}
	var usable []*target
	for _, t := range targets {
		if slices.ContainsFunc(leaving, func(v vm) bool { return t.admits(v.launcher) }) {
			usable = append(usable, t)
			estimate.Free.Add(sizeOf(t.free))
		}
	}
	estimate.Hosts = len(usable)
	slices.SortStableFunc(leaving, func(a, b vm) int { return b.size.compare(a.size) })
	for _, v := range leaving {
		slices.SortFunc(usable, func(a, b *target) int {
			return cmp.Or(sizeOf(b.free).compare(sizeOf(a.free)), cmp.Compare(a.host.Name, b.host.Name))
		})
		fit := Fit{Size: v.size}
		switch i := slices.IndexFunc(usable, func(t *target) bool { return t.admits(v.launcher) && t.fits(v.launcher) }); {
		case i >= 0:
			usable[i].reserve(v.launcher)
		case slices.ContainsFunc(usable, func(t *target) bool { return t.admits(v.launcher) }):
			fit.Problem = "No other host has enough free resources for it or its replacement"
		default:
			fit.Problem = "No other host that is Ready and uncordoned suits its node affinity and tolerations"
		}
		if fit.Problem != "" {
			estimate.Unplaced++
		}
		estimate.Needed.Add(v.size)
		estimate.VMs[v.key] = fit
	}
	return estimate
}

// reserve subtracts the pod's requests from what the host has free.
func (t *target) reserve(pod *corev1.Pod) {
	if !host.Running(pod) {
		return
	}
	for name, requested := range requestsOf(pod) {
		if free, offered := t.free[name]; offered {
			free.Sub(requested)
			t.free[name] = free
		}
	}
}

// admits checks the pod's node affinity and tolerations.
func (t *target) admits(pod *corev1.Pod) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(t.host) // An affinity that cannot be parsed matches nothing.
	return matches && !slices.ContainsFunc(t.host.Spec.Taints, func(taint corev1.Taint) bool { return !host.Tolerates(pod, taint) })
}

// fits checks the pod's resource requests.
func (t *target) fits(pod *corev1.Pod) bool {
	for name, requested := range requestsOf(pod) {
		if free := t.free[name]; !requested.IsZero() && free.Cmp(requested) < 0 {
			return false
		}
	}
	return true
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := podresource.PodRequests(pod, podresource.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requests
}
