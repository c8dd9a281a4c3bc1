// Package room estimates whether the VMs of a host would fit on the other hosts.
//
// Read takes one look at the infra cluster. The Cluster that it returns does no I/O, and is
// cheap enough to copy and ask again for each step of a simulated maintenance.
//
// An estimate considers resource requests, node affinity, taints and the CPU that a live
// migration needs, but not pod affinity, volumes or quotas. A VM's launcher pod stands in
// for its next one.
package room

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// Cluster is the hosts of an infra cluster, with their VMs and what they have free.
// Only Move and Uncordon change it. Its other methods may be called concurrently.
type Cluster struct {
	// hosts are sorted by name. These three fields never change, and all copies share them.
	hosts     []corev1.Node
	hostIndex map[string]int
	resources resourceIndex

	// These are indexed as hosts is.
	open []bool
	free table
	vms  [][]*VM
}

// VM is a running VM. All copies of a Cluster share it, so it must not be changed.
type VM struct {
	Key   types.NamespacedName
	VMI   *VMI
	Mover host.Mover
	Size  Size

	// requests is nil if the VM asks for a resource that no host offers.
	requests amounts
	// asNew rates the hosts for a replacement or a restart, and asMigrated for a live migration.
	// The latter is nil if the VM cannot migrate.
	asNew, asMigrated ratings
	// migratingTo is the host that already runs the target pod of the VM's migration, if any.
	migratingTo string
}

// Hosts returns all hosts as they were read, sorted by name. They must not be changed.
func (c *Cluster) Hosts() []corev1.Node { return c.hosts }

// VMsOn returns the VMs of a host. The slice must not be changed.
func (c *Cluster) VMsOn(hostName string) []*VM {
	if i, known := c.hostIndex[hostName]; known {
		return c.vms[i]
	}
	return nil
}

// Clone returns a copy that can be changed without changing c.
func (c *Cluster) Clone() *Cluster {
	clone := *c
	clone.open, clone.free, clone.vms = slices.Clone(c.open), c.free.clone(), slices.Clone(c.vms)
	return &clone
}

// Uncordon lets a cordoned host take VMs again, provided that it is Ready.
func (c *Cluster) Uncordon(hostName string) {
	if i, known := c.hostIndex[hostName]; known {
		uncordoned := c.hosts[i]
		uncordoned.Spec.Unschedulable = false
		c.open[i] = node.TakesPods(&uncordoned)
	}
}

// Move is like Estimate, but also puts each VM that finds room on its target. The others stay.
// To reserve room for a drain that is under way, move its VMs and exclude its host from then on.
func (c *Cluster) Move(hostName string, targets Targets) *Estimate {
	estimate := c.place(hostName, targets, c.free)
	source, known := c.hostIndex[hostName]
	if !known {
		return estimate
	}
	var staying []*VM
	for _, vm := range c.vms[source] {
		target, placed := c.hostIndex[estimate.VMs[vm.Key].Target]
		if !placed {
			staying = append(staying, vm)
			continue
		}
		moved := *vm
		moved.migratingTo = ""
		// Clip makes append copy the slice, which other copies of the Cluster share.
		c.vms[target] = append(slices.Clip(c.vms[target]), &moved)
		c.free.row(source).add(vm.requests)
	}
	c.vms[source] = staying
	return estimate
}
