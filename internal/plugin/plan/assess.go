package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// describe fills in the VM from its record, and from the course that it takes once nothing is paused.
func (t *turn) describe(course *v1alpha1.EvacuationStatus) {
	vm, status := t.vm, &t.record.Status
	vm.Policy, vm.Strategy, vm.PassedOver = course.Policy, course.Strategy, course.PassedOver
	vm.Deadline, vm.ForceAt = status.Deadline, status.ForceAt
	vm.Reason, vm.Message, vm.NeedsPerson = "", "", false
	if t.view.Node != nil {
		vm.Node = t.view.Node.Name
	}
	if blocker := status.Blocker; blocker != nil {
		vm.Reason, vm.Message = blocker.Reason, blocker.Message
		vm.NeedsPerson = blocker.Reason.NeedsPerson() || blocker.Reason == v1alpha1.ReasonPaused
	}
	if next := course.Blocker; next != nil && next.Reason != vm.Reason && next.Reason.NeedsPerson() {
		vm.warn(next.Reason, true, next.Message)
	}
	if unreplaced := meta.FindStatusCondition(course.Conditions, v1alpha1.ConditionUnreplaced); unreplaced != nil {
		vm.warn(WarningUnreplaced, false, unreplaced.Message)
	}
	if vm.Policy == "" && vm.Strategy == v1alpha1.StrategyDelete {
		vm.warn(WarningDeletedAtOnce, false, "No policy selects the node, so its Machine is deleted at once, whatever else is down")
	}
	vm.Hooks = hooksFor(t.view.Policies.Named(vm.Policy), vm.Strategy != v1alpha1.StrategyMigrate && t.view.Node != nil)
	if t.view.Workload != nil && vm.Strategy != v1alpha1.StrategyMigrate {
		vm.assessWorkload(t.view.Workload.Pods)
	}
}

func hooksFor(governing *policy.Policy, drains bool) []Hook {
	var hooks []Hook
	for _, point := range []v1alpha1.HookPoint{v1alpha1.HookBeforeDrain, v1alpha1.HookAfterDrain, v1alpha1.HookFinished} {
		for _, hook := range governing.HooksAt(point) {
			if drains || point == v1alpha1.HookFinished {
				hooks = append(hooks, Hook{Name: hook.Name, When: point, Holds: policy.HookInsists(hook)})
			}
		}
	}
	return hooks
}

func (vm *VM) assessWorkload(pods []workload.Pod) {
	if reason, message := workload.Explain(pods); reason != v1alpha1.ReasonPodsLeaving && reason != vm.Reason {
		vm.warn(reason, reason.NeedsPerson() && vm.ForceAt == nil, message)
	}
	only := func(passes func(workload.Pod) bool) []workload.Pod {
		return slices.DeleteFunc(slices.Clone(pods), func(pod workload.Pod) bool { return !passes(pod) })
	}
	if local := only(func(pod workload.Pod) bool { return pod.LocalData }); len(local) > 0 {
		vm.warn(WarningLocalData, false, "The drain loses the emptyDir data of "+workload.Names(local))
	}
	if bare := only(func(pod workload.Pod) bool { return pod.Bare }); len(bare) > 0 {
		vm.warn(WarningBarePods, false, "Nothing will recreate "+workload.Names(bare))
	}
}

// costsCapacity reports whether the node goes before anything has taken its place.
func (vm *VM) costsCapacity() bool {
	return vm.Strategy == v1alpha1.StrategyDelete || vm.Strategy == v1alpha1.StrategyRestart
}

// assessPools says what each pool stands to lose, as it is today.
func assessPools(turns []*turn) []*Pool {
	leaving := func(m budget.Member) bool {
		return slices.ContainsFunc(turns, func(t *turn) bool { return t.vm.VMI == m.Name })
	}
	stays := func(m budget.Member) bool { return m.Serves() && !leaving(m) }
	var pools []*Pool
	for _, t := range turns {
		view, vm := t.view, t.vm
		self := budget.Member{Name: vm.VMI, Node: view.Node, Machine: view.Machine, Record: view.Record}
		pool := budget.NewPool(&view.Cluster.Inventory, self, view.Deployment, view.Policies)
		switch {
		case !self.Serves() || !vm.costsCapacity():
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
		pools[i].add(t, pool, self.Serves())
	}
	return pools
}

func (p *Pool) add(t *turn, pool *budget.Pool, serves bool) {
	p.Leaving++
	policy := t.view.Policies.Named(t.vm.Policy)
	if policy != nil {
		p.Policy, p.MaxUnavailable = policy.Name, new(pool.Scale(policy.MaxUnavailable))
	}
	switch {
	case !serves || !t.vm.costsCapacity():
	case policy != nil && *p.MaxUnavailable == 0:
		t.vm.warn(WarningBudgetNeverAllows, t.vm.ForceAt == nil, fmt.Sprintf("Policy %s lets no node go before its replacement serves, and %s brings none first", policy.Name, t.vm.Strategy))
	case policy == nil || p.LostAtOnce < *p.MaxUnavailable:
		p.LostAtOnce++
		p.Lost.Add(t.vm.Size)
	}
}
