package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evacuator/evacuator/internal/evacuation/decide/forecast"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

func count[T any](items []T, counts func(T) bool) int {
	return len(slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !counts(item) }))
}

func (r *Report) needingPerson() int {
	return count(r.VMs, func(vm *VM) bool { return vm.NeedsPerson })
}

// harms returns a clause for each kind of harm that the drain would do.
func (r *Report) harms() []string {
	var clauses []string
	add := func(n int, noun, predicate string) {
		if n > 0 {
			clauses = append(clauses, output.Count(n, noun)+" "+predicate)
		}
	}
	with := func(effectType forecast.EffectType) int {
		return count(r.Workloads, func(w *Workload) bool { return w.has(effectType) })
	}
	add(count(r.VMs, func(vm *VM) bool { return vm.Mover == host.Shutdown }), "VM", "would be shut down")
	add(count(r.VMs, func(vm *VM) bool { return vm.Forced }), "VM", "would be forced")
	add(with(forecast.EffectLost), "workload", "would lose data or pods")
	add(with(forecast.EffectForced), "workload", "would be forced")
	add(with(forecast.EffectDown), "workload", "would be down")
	add(with(forecast.EffectPending), "workload", "would have Pending pods")
	return clauses
}

// failsForHarm leaves out what release v0.1 reported with exit code 0, since scripts rely on
// that: emptyDir data, bare pods, and VMs whose own eviction strategy is to shut down.
func (r *Report) failsForHarm() bool {
	return slices.ContainsFunc(r.VMs, func(vm *VM) bool { return vm.Forced }) || slices.ContainsFunc(r.Workloads, func(w *Workload) bool {
		return slices.ContainsFunc(w.Effects, func(effect forecast.Effect) bool {
			return effect.Type.Harms() && effect.Reason != forecast.ReasonLocalData && effect.Reason != forecast.ReasonBarePods
		})
	})
}

func (r *Report) exitError() error {
	if r.needingPerson() == 0 && r.failsForHarm() {
		return &exit.Error{Code: exit.Harmful}
	}
	return exit.AttentionIf(r.needingPerson() > 0)
}

func (r *Report) summary() string {
	where := ""
	if r.namespace != "" {
		where = " in namespace " + r.namespace
	}
	if len(r.VMs) == 0 {
		return "Host " + r.Host + " has no VM to move" + where + "."
	}
	summary := fmt.Sprintf("A drain of host %s would move %s%s", r.Host, output.Count(len(r.VMs), "VM"), where)
	if r.Host == "" {
		summary = "A drain of their host would move " + output.Count(len(r.VMs), "node")
	}
	if stuck := r.needingPerson(); stuck > 0 {
		summary += fmt.Sprintf("; %d would need a person", stuck)
	}
	if harms := r.harms(); len(harms) > 0 {
		summary += ". " + strings.Join(harms, ", ")
	}
	if unchecked := count(r.VMs, (*VM).unchecked); unchecked > 0 {
		summary += fmt.Sprintf(". The workloads and volumes of %s could not all be checked", output.Count(unchecked, "VM"))
	}
	return summary + "."
}

// unchecked reports whether the VM's node would be drained with effects that the plan cannot tell.
func (vm *VM) unchecked() bool {
	return !vm.WorkloadsChecked && (vm.Mover == host.Evacuator || vm.Mover == host.ClusterAPI)
}
