package plan

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

// describe fills in the VM from its record, and from the status that it would have if nothing were paused.
func (e *plannedEvacuation) describe(now time.Time) {
	vm, status, unpaused := e.vm, &e.record.Status, &e.unpaused
	vm.Policy, vm.Strategy, vm.PassedOver = unpaused.Policy, unpaused.Strategy, unpaused.PassedOver
	vm.Deadline, vm.ForceAt = status.Deadline, status.ForceAt
	vm.Reason, vm.Message, vm.NeedsPerson = "", "", false
	if e.view.Node != nil {
		vm.Node = e.view.Node.Name
	}
	if blocker := status.Blocker; blocker != nil {
		vm.Reason, vm.Message, vm.Until = blocker.Reason, blocker.Message, blocker.Until
		vm.NeedsPerson = blocker.Reason.NeedsPerson() || blocker.Reason == v1alpha1.ReasonPaused && blocker.Until == nil
	}
	if next := unpaused.Blocker; next != nil && next.Reason != vm.Reason && next.Reason.NeedsPerson() {
		vm.warn(next.Reason, true, next.Message)
	}
	if unreplaced := meta.FindStatusCondition(unpaused.Conditions, v1alpha1.ConditionUnreplaced); unreplaced != nil {
		vm.warn(WarningUnreplaced, false, unreplaced.Message)
	}
	if vm.Policy == "" && vm.Strategy == v1alpha1.StrategyDelete {
		vm.warn(WarningDeletedAtOnce, false, "No policy selects the node, so its Machine is deleted at once, whatever else is down")
	}
	governing := e.view.Policies.Named(vm.Policy)
	if governing != nil {
		vm.onlyMigrates = slices.Index(governing.Strategies, v1alpha1.StrategyMigrate) == len(governing.Strategies)-1
	}
	vm.Hooks = hooksFor(decide.Resume(&e.view.Snapshot, unpaused, now).Hooks(), vm.Strategy != v1alpha1.StrategyMigrate && e.view.Node != nil, governing != nil)
}

// hooksFor lists the hooks that would run. Without a policy, the Machine's controller drains the node, and no hook can follow that.
func hooksFor(all policy.Hooks, drains, underPolicy bool) []Hook {
	skipped := map[v1alpha1.HookPoint]bool{v1alpha1.HookBeforeDrain: !drains, v1alpha1.HookAfterDrain: !drains || !underPolicy}
	var hooks []Hook
	for _, point := range []v1alpha1.HookPoint{v1alpha1.HookAnnounced, v1alpha1.HookBeforeDrain, v1alpha1.HookAfterDrain, v1alpha1.HookFinished} {
		for _, hook := range all.At(point) {
			if !skipped[point] {
				hooks = append(hooks, Hook{Name: hook.Name, When: point, Holds: hook.Holds()})
			}
		}
	}
	return hooks
}

// costsCapacity reports whether the node goes before anything has taken its place.
func (vm *VM) costsCapacity(now time.Time) bool {
	return vm.Strategy == v1alpha1.StrategyDelete || vm.Strategy == v1alpha1.StrategyRestart ||
		vm.Forced && (vm.Strategy != v1alpha1.StrategyReplace || !vm.ForceAt.After(now))
}

// assessPools says how much capacity each pool would lose, starting from its present state.
func assessPools(planned []*plannedEvacuation, now time.Time) []*Pool {
	leaving := func(m budget.Member) bool {
		return slices.ContainsFunc(planned, func(e *plannedEvacuation) bool { return e.vm.VMI == m.Name })
	}
	stays := func(m budget.Member) bool { return m.Serves() && !leaving(m) }
	var pools []*Pool
	for _, e := range planned {
		view, vm := e.view, e.vm
		self := budget.Member{Name: vm.VMI, Node: view.Node, Machine: view.Machine, Record: view.Record}
		pool := budget.NewPool(&view.Cluster.Inventory, self, view.Deployment, view.Policies)
		switch {
		case !self.Serves() || !vm.costsCapacity(now):
		case !slices.ContainsFunc(pool.Everyone, stays):
			vm.warn(WarningLastNode, false, "The cluster has no serving node on another host")
		case pool.Name != "" && !slices.ContainsFunc(pool.Others, stays):
			vm.warn(WarningLastNode, false, fmt.Sprintf("Pool %s has no serving node on another host", pool.Name))
		}
		if vm.Pool = pool.Name; pool.Name == "" {
			continue
		}
		i := slices.IndexFunc(pools, func(p *Pool) bool { return p.Name == pool.Name })
		if i < 0 {
			i = len(pools)
			pools = append(pools, &Pool{Tenant: vm.Tenant, Name: pool.Name, Size: pool.Size, Serving: len(budget.Filter(append(pool.Others, self), budget.Member.Serves))})
		}
		pools[i].add(e, pool, self.Serves() && vm.costsCapacity(now))
	}
	return pools
}

func (p *Pool) add(e *plannedEvacuation, pool *budget.Pool, costsCapacity bool) {
	p.Leaving++
	p.vms = append(p.vms, e.vm)
	policy := e.view.Policies.Named(e.vm.Policy)
	if policy != nil {
		p.Policy, p.MaxUnavailable = policy.Name, new(pool.Scale(policy.MaxUnavailable))
	}
	if !costsCapacity {
		return
	}
	if policy != nil && *p.MaxUnavailable == 0 && e.vm.Strategy != "" && e.vm.Strategy != v1alpha1.StrategyReplace {
		e.vm.warn(WarningBudgetNeverAllows, e.vm.ForceAt == nil, fmt.Sprintf("Policy %s lets no node go down before its replacement is Ready, and %s does not create one first", policy.Name, e.vm.Strategy))
	}
	if policy == nil || e.vm.Forced || p.LostAtOnce < *p.MaxUnavailable {
		p.LostAtOnce++
		p.Lost.Add(e.vm.Size)
	}
}
