package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// room is what the other hosts have free, by name. It is an estimate: it knows
// requests, node affinity and taints, but not pod affinity, volumes or quotas.
type room map[string]*vacancy

type vacancy struct {
	host *corev1.Node
	free corev1.ResourceList
}

// mover is a VM with its launcher, which its successor's will be like.
type mover struct {
	vm  *VM
	pod *corev1.Pod
}

func newRoom(hosts []corev1.Node, drained string) room {
	r := room{}
	for i := range hosts {
		if h := &hosts[i]; h.Name != drained && node.TakesPods(h) {
			r[h.Name] = &vacancy{h, h.Status.Allocatable.DeepCopy()}
		}
	}
	return r
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := podresource.PodRequests(pod, podresource.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requests
}

func (r room) take(hostName string, pod *corev1.Pod) {
	v := r[hostName]
	if v == nil || !host.Running(pod) {
		return
	}
	for name, requested := range requestsOf(pod) {
		if free, offered := v.free[name]; offered {
			free.Sub(requested)
			v.free[name] = free
		}
	}
}

func (v *vacancy) admits(pod *corev1.Pod) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(v.host) // What cannot be parsed matches nothing.
	return matches && !slices.ContainsFunc(v.host.Spec.Taints, func(taint corev1.Taint) bool { return !host.Tolerates(pod, taint) })
}

func (v *vacancy) fits(pod *corev1.Pod) bool {
	for name, requested := range requestsOf(pod) {
		if free := v.free[name]; !requested.IsZero() && free.Cmp(requested) < 0 {
			return false
		}
	}
	return true
}

// place puts the largest VM first, each on the emptiest host, which is where the scheduler tends to.
func (r room) place(movers []mover) *Room {
	summary := &Room{}
	var usable []*vacancy
	for _, v := range r {
		if slices.ContainsFunc(movers, func(m mover) bool { return v.admits(m.pod) }) {
			usable = append(usable, v)
			summary.Free.add(sizeOf(v.free))
		}
	}
	summary.Hosts = len(usable)
	slices.SortStableFunc(movers, func(a, b mover) int { return b.vm.Size.compare(a.vm.Size) })
	for _, m := range movers {
		summary.Needed.add(m.vm.Size)
		slices.SortFunc(usable, func(a, b *vacancy) int {
			return cmp.Or(sizeOf(b.free).compare(sizeOf(a.free)), cmp.Compare(a.host.Name, b.host.Name))
		})
		if i := slices.IndexFunc(usable, func(v *vacancy) bool { return v.admits(m.pod) && v.fits(m.pod) }); i >= 0 {
			r.take(usable[i].host.Name, m.pod)
			continue
		}
		summary.Unplaced++
		why := "No other host has enough free for it or its replacement"
		if !slices.ContainsFunc(usable, func(v *vacancy) bool { return v.admits(m.pod) }) {
			why = "No other host that is Ready and uncordoned suits its node affinity and tolerations"
		}
		m.vm.warn(WarningNoRoom, true, why)
	}
	return summary
}
