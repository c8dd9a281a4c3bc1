package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evacuator/evacuator/internal/evacuation/decide/forecast"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

var byMover = map[host.Mover]string{
	host.Evacuator:  "up to the tenant",
	host.ClusterAPI: "Cluster API restarts",
	host.KubeVirt:   "KubeVirt migrates",
	host.Shutdown:   "shut down",
	host.Nobody:     "none",
	host.Unknown:    "unknown",
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	page.Heading(r.summary())
	render.Outages(page, r.HostsDown...)
	r.drawVMs(page)
	r.drawPools(page)
	var remarks []output.Remark
	for _, vm := range r.VMs {
		remarks = append(remarks, vm.remarks()...)
	}
	page.Remarks(remarks)
	r.drawWorkloads(page)
	if estimate := r.Room; estimate != nil {
		finding := output.Good.Text("The other hosts have room.")
		if estimate.Unplaced > 0 {
			finding = output.Bad.Text("The other hosts lack room for " + output.Count(estimate.Unplaced, "VM") + ".")
		} else if n := count(r.VMs, (*VM).lacksMigrationTarget); n > 0 {
			finding = output.Warn.Text("The other hosts could take new VMs, but not the live migration of " + output.Count(n, "VM") + ".")
		}
		page.Gap()
		page.Paragraph(finding, fmt.Sprintf("Needed: %s. Free on %s: %s.",
			cmp.Or(estimate.Needed.String(), "nothing"), output.Count(estimate.Hosts, "suitable host"), cmp.Or(estimate.Free.String(), "nothing")))
	}
	page.Notes(r.Notes)
}

func (r *Report) drawVMs(page *output.Page) {
	var rows [][]output.Cell
	for _, vm := range r.VMs {
		var order, node string
		if vm.Order > 0 {
			order = strconv.Itoa(vm.Order)
		}
		if vm.Node != vm.VMI {
			node = vm.Node
		}
		deadline := render.Deadlines(vm.Deadline, vm.ForceAt, func(at time.Time) string { return output.Relative(at, r.now) })
		rows = append(rows, append(output.Cells(order, vm.Namespace, vm.VMI, node, vm.Size.String(), vm.strategy()), vm.start(r.now), output.Plain.Text(deadline)))
	}
	page.Table([]string{"ORDER", "NAMESPACE", "VM", "NODE", "SIZE", "STRATEGY", "STARTS", "DEADLINE"}, rows)
}

func (vm *VM) strategy() string {
	switch {
	case vm.Tenant != "":
		return cmp.Or(string(vm.Strategy), "none")
	case vm.Mover == host.Evacuator && vm.Migratable && vm.migrationProblem == "":
		return byMover[vm.Mover] + " (can migrate)"
	default:
		return byMover[vm.Mover]
	}
}

func (vm *VM) start(now time.Time) output.Cell {
	style := render.StyleOf(vm.Reason)
	switch {
	case vm.UnderWay && vm.Reason != "":
		return style.Text("has begun: " + string(vm.Reason))
	case vm.UnderWay:
		return style.Text("has begun")
	case vm.Forced && vm.Reason != "":
		return output.Bad.Text("when forced: " + string(vm.Reason))
	case vm.Forced && vm.ForceAt.After(now):
		return output.Bad.Text("when forced")
	case vm.Forced:
		return output.Bad.Text("at once, forced")
	case vm.Reason != "" && vm.Until != nil:
		return style.Text(fmt.Sprintf("waits: %s (up to %s)", vm.Reason, output.Span(now, vm.Until.Time)))
	case vm.Reason != "":
		return style.Text("waits: " + string(vm.Reason))
	case vm.FirstStep != "" && vm.NeedsPerson:
		return output.Bad.Text("at once, then needs a person")
	case vm.FirstStep != "":
		return output.Good.Text("at once")
	case vm.Mover == host.Nobody:
		return output.Bad.Text("never")
	case vm.Mover == host.Evacuator || vm.Mover == host.Unknown:
		return output.Cell{}
	default:
		return output.Plain.Text("last")
	}
}

func (r *Report) drawPools(page *output.Page) {
	var rows [][]output.Cell
	for _, pool := range r.Pools {
		limit := "no limit"
		if pool.MaxUnavailable != nil {
			limit = strconv.Itoa(*pool.MaxUnavailable)
		}
		serving := fmt.Sprintf("%d of %d", pool.Serving, pool.Size)
		rows = append(rows, append(output.Cells(pool.Name, cmp.Or(pool.Policy, "none"), serving, strconv.Itoa(pool.Leaving), limit), pool.loss()))
	}
	page.Table([]string{"POOL", "POLICY", "SERVING", "LEAVING", "MAX UNAVAILABLE", "LOST AT ONCE"}, rows)
}

// loss says "nothing" only if that holds for the pool's workloads too.
func (p *Pool) loss() output.Cell {
	switch nodes := output.Count(p.LostAtOnce, "node"); {
	case p.Lost.String() != "":
		return output.Warn.Text(nodes + " (" + p.Lost.String() + ")")
	case p.LostAtOnce > 0:
		return output.Warn.Text(nodes)
	case slices.ContainsFunc(p.vms, func(vm *VM) bool { return vm.harms || vm.NeedsPerson }):
		return output.Warn.Text("no node, but see below")
	case slices.ContainsFunc(p.vms, (*VM).unchecked):
		return output.Warn.Text("no node; workloads not checked")
	case slices.ContainsFunc(p.vms, func(vm *VM) bool { return vm.ForceAt != nil }):
		return output.Plain.Text("no node, unless forced")
	default:
		return output.Good.Text("nothing")
	}
}

func (r *Report) drawWorkloads(page *output.Page) {
	severalTenants := slices.ContainsFunc(r.Workloads, func(w *Workload) bool { return w.Tenant != r.Workloads[0].Tenant })
	var rows [][]output.Cell
	var remarks []output.Remark
	for _, w := range r.Workloads {
		var tenantName, pods string
		if severalTenants {
			tenantName = w.Tenant
		}
		if w.Replicas > 0 {
			pods = fmt.Sprintf("%d of %d", w.Pods, w.Replicas)
		} else if w.Pods > 0 {
			pods = strconv.Itoa(w.Pods)
		}
		var labels []string
		worst := output.Plain
		for _, effect := range w.Effects {
			label := string(effect.Type)
			if effect.Reason != "" {
				label += ": " + string(effect.Reason)
			}
			labels, worst = append(labels, label), max(worst, styleOf(effect))
			if effect.Message != "" {
				remarks = append(remarks, output.Remark{About: w.Name, Label: string(effect.Type), Message: effect.Message, Style: styleOf(effect)})
			}
		}
		rows = append(rows, append(output.Cells(tenantName, w.Namespace, w.Kind+"/"+w.Name, pods), worst.Text(strings.Join(slices.Compact(labels), ", "))))
	}
	page.Table([]string{"TENANT", "NAMESPACE", "WORKLOAD", "PODS LEAVING", "EFFECT"}, rows)
	page.Remarks(remarks)
}

func styleOf(effect forecast.Effect) output.Style {
	switch {
	case effect.NeedsPerson || effect.Type == forecast.EffectForced || effect.Reason == forecast.ReasonDataLoss:
		return output.Bad
	case effect.Type.Harms() || effect.Reason != "":
		return output.Warn
	default:
		return output.Plain
	}
}

func (vm *VM) remarks() []output.Remark {
	var remarks []output.Remark
	add := func(style output.Style, label, message string) {
		remarks = append(remarks, output.Remark{About: vm.VMI, Label: label, Message: message, Style: style})
	}
	if vm.Reason != "" {
		add(render.StyleOf(vm.Reason), string(vm.Reason), vm.Message)
	}
	for _, warning := range vm.Warnings {
		if warning.ofWorkload {
			continue
		}
		style := output.Warn
		if warning.NeedsPerson {
			style = output.Bad
		}
		add(style, string(warning.Reason), warning.Message)
	}
	for _, hook := range vm.Hooks {
		message := fmt.Sprintf("%s runs at %s", hook.Name, hook.When)
		if hook.Holds {
			message += ", and must succeed"
		}
		add(output.Plain, "Hook", message)
	}
	// If no strategy applies, the blocker's message already lists these.
	if vm.Strategy != "" {
		for _, passed := range vm.PassedOver {
			add(output.Faint, "Not "+string(passed.Strategy), passed.Message)
		}
	}
	return remarks
}
