package order

import (
	"cmp"
	"fmt"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/room"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Obstacle says why a host does not begin.
type Obstacle struct {
	Reason  v1alpha1.MaintenanceReason `json:"reason"`
	Message string                     `json:"message"`
}

// InUse is the obstacle of a host that another maintenance has.
func InUse(maintenance string) Obstacle {
	return Obstacle{v1alpha1.MaintenanceReasonHostInUse, "HostMaintenance " + maintenance + " has the host"}
}

func (c *chooser) obstacle(name string) (Obstacle, bool) {
	if known, found := c.Obstacles[name]; found {
		return known, true
	}
	if !node.Ready(c.nodes[name]) {
		return Obstacle{v1alpha1.MaintenanceReasonHostNotReady, "The host is not Ready, so its pods could not shut down; repair it, or delete its Node"}, true
	}
	vms := c.Cluster.VMsOn(name)
	if stuck := names(vms, func(vm *room.VM) bool { return vm.Mover == host.Nobody }); len(stuck) > 0 {
		return Obstacle{v1alpha1.MaintenanceReasonUndrainable, fmt.Sprintf("%s must live-migrate and cannot; stop it, or change its eviction strategy", phrase.Names(stuck))}, true
	}
	estimate := c.after.Estimate(name, c.targets)
	// A VM that the drain shuts down may be bound to this host, and can wait for it to return.
	var problem string
	unplaced := names(c.after.VMsOn(name), func(vm *room.VM) bool {
		if vm.Mover == host.Shutdown || estimate.VMs[vm.Key].Problem == "" {
			return false
		}
		problem = cmp.Or(problem, estimate.VMs[vm.Key].Problem)
		return true
	})
	switch {
	case len(unplaced) > 0:
		return Obstacle{v1alpha1.MaintenanceReasonNoRoom, fmt.Sprintf("There is no room for %s. %s", phrase.Names(unplaced), problem)}, true
	case !c.neverQueued && len(vms) > 0 && countIn(c.queued, vms) == len(vms):
		return Obstacle{v1alpha1.MaintenanceReasonPoolBusy, "Its VMs would only queue behind those of their pool on a host that is draining"}, true
	default:
		return Obstacle{}, false
	}
}

func names(vms []*room.VM, matches func(*room.VM) bool) []string {
	var found []string
	for _, vm := range vms {
		if matches(vm) {
			found = append(found, "VM "+vm.Key.String())
		}
	}
	return found
}
