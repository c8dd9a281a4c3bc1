package order

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/maintenance/room"
)

// pool identifies the VMs that share a budget, as far as their labels tell. The budget itself is in the user cluster.
type pool struct{ namespace, cluster, name string }

func poolOf(vm *room.VM) (pool, bool) {
	return pool{vm.Key.Namespace, vm.VMI.ClusterName, vm.VMI.Pool}, vm.Mover == host.Evacuator
}

// mayBeQueued reports whether a VM on a host that drains is waiting for its pool's budget.
// Until its manager has had the time to report, that is assumed.
func mayBeQueued(vm *room.VM, now time.Time) bool {
	entry, _ := progress.FromVMI(&vm.VMI.VMI, now)
	switch entry.Reason {
	case v1alpha1.ReasonBudgetExhausted, v1alpha1.ReasonSurgeExhausted, v1alpha1.ReasonControlPlaneGuard, v1alpha1.ReasonSeveralNodesDown:
		return true
	default:
		return !entry.NeedsPerson && (entry.Phase == "" || entry.Phase.Finished())
	}
}

func countIn(pools sets.Set[pool], vms []*room.VM) int {
	count := 0
	for _, vm := range vms {
		if p, inPool := poolOf(vm); inPool && pools.Has(p) {
			count++
		}
	}
	return count
}
