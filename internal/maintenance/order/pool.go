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
	return forBudget(entry.Reason) || !entry.NeedsPerson && (entry.Phase == "" || entry.Phase.Finished())
}

func forBudget(reason v1alpha1.Reason) bool {
	switch reason {
	case v1alpha1.ReasonBudgetExhausted, v1alpha1.ReasonSurgeExhausted, v1alpha1.ReasonControlPlaneGuard, v1alpha1.ReasonSeveralNodesDown:
		return true
	default:
		return false
	}
}

// slowTenants returns the namespaces in which a VM has waited for a budget during this maintenance.
func slowTenants(hosts []v1alpha1.HostStatus) sets.Set[string] {
	slow := sets.New[string]()
	for i := range hosts {
		for _, wait := range hosts[i].Waits {
			if forBudget(wait.Reason) {
				slow.Insert(wait.Namespace)
			}
		}
	}
	return slow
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
