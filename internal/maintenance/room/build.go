package room

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	podresource "k8s.io/component-helpers/resource"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// Options say how to understand an infra cluster.
type Options struct {
	// DefaultStrategy is the eviction strategy of VMs that name none.
	DefaultStrategy kubevirtv1.EvictionStrategy
	// IgnoredTaints are the keys of taints that the caller sets and removes itself, and simulates with Targets.
	IgnoredTaints []string
}

// New returns the Cluster that has these objects. A launcher pod whose VMI is not
// among them takes up room like any other pod, and is never moved. No Cluster API cluster counts as served.
func New(hosts []corev1.Node, pods []corev1.Pod, vmis []VMI, options Options) *Cluster {
	b := newBuilder(hosts, vmis, options)
	for i := range pods {
		b.add(&pods[i])
	}
	return b.finish()
}

// builder takes the pods one by one, since they may not all fit in memory.
type builder struct {
	movers  host.Movers
	cluster *Cluster
	rater   *rater
	cpus    []hostCPU
	vmis    map[types.NamespacedName]*VMI
	// migratingTo has the hosts of launcher pods that do not run their VM yet.
	migratingTo map[types.NamespacedName]string
}

func newBuilder(hosts []corev1.Node, vmis []VMI, options Options) *builder {
	hosts = slices.SortedFunc(slices.Values(hosts), func(a, b corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	c := &Cluster{hosts: hosts, hostIndex: map[string]int{}, resources: indexResources(hosts), vms: make([][]*VM, len(hosts))}
	c.free.width = len(c.resources)
	b := &builder{
		movers: host.Movers{DefaultStrategy: options.DefaultStrategy}, cluster: c, rater: &rater{hosts, options.IgnoredTaints, map[string]ratings{}},
		vmis: map[types.NamespacedName]*VMI{}, migratingTo: map[types.NamespacedName]string{},
	}
	for i := range hosts {
		allocatable, _ := c.resources.amountsOf(hosts[i].Status.Allocatable)
		c.hostIndex[hosts[i].Name] = i
		c.open, c.free.cells = append(c.open, node.TakesPods(&hosts[i])), append(c.free.cells, allocatable...)
		b.cpus = append(b.cpus, cpuOf(&hosts[i]))
	}
	for i := range vmis {
		b.vmis[types.NamespacedName{Namespace: vmis[i].Namespace, Name: vmis[i].Name}] = &vmis[i]
	}
	return b
}

func (b *builder) add(pod *corev1.Pod) {
	c := b.cluster
	at, scheduled := c.hostIndex[pod.Spec.NodeName]
	if !scheduled || !host.Running(pod) {
		return
	}
	list := podresource.PodRequests(pod, podresource.PodResourcesOptions{})
	list[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	requests, offered := c.resources.amountsOf(list)
	c.free.row(at).subtract(requests)

	key, isLauncher := host.LauncherOf(pod)
	v := b.vmis[key]
	if !isLauncher || v == nil {
		return
	}
	if !host.Occupies(&v.VMI, pod.Spec.NodeName) {
		if v.Migrating && pod.DeletionTimestamp == nil {
			b.migratingTo[key] = pod.Spec.NodeName
		}
		return
	}
	if slices.ContainsFunc(c.vms[at], func(vm *VM) bool { return vm.Key == key }) {
		return
	}
	vm := &VM{Key: key, VMI: v, Mover: b.movers.Of(&v.VMI), Size: sizeOf(list), asNew: b.rater.ratingsFor(pod, selectorAsNew(v, pod))}
	if offered {
		vm.requests = requests
	}
	if v.Migratable && (vm.Mover == host.KubeVirt || vm.Mover == host.Evacuator) {
		vm.asMigrated = b.rater.ratingsFor(pod, selectorAsMigrated(v, pod, b.cpus[at]))
	}
	c.vms[at] = append(c.vms[at], vm)
}

func (b *builder) finish() *Cluster {
	for _, vms := range b.cluster.vms {
		for _, vm := range vms {
			vm.migratingTo = b.migratingTo[vm.Key]
		}
	}
	return b.cluster
}
