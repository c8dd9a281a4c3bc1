package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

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
	r.drawVMs(page)
	r.drawPools(page)
	var remarks []output.Remark
	for _, vm := range r.VMs {
		remarks = append(remarks, vm.remarks()...)
	}
	page.Remarks(remarks)
	if estimate := r.Room; estimate != nil {
		finding := output.Good.Text("The other hosts have room.")
		if estimate.Unplaced > 0 {
			finding = output.Bad.Text("The other hosts lack room for " + output.Count(estimate.Unplaced, "VM") + ".")
		}
		page.Gap()
		page.Paragraph(finding, fmt.Sprintf("Needed: %s. Free on %s: %s.",
			cmp.Or(estimate.Needed.String(), "nothing"), output.Count(estimate.Hosts, "suitable host"), cmp.Or(estimate.Free.String(), "nothing")))
	}
	page.Notes(r.Notes)
}

func (r *Report) summary() string {
	if len(r.VMs) == 0 {
		return "Host " + r.Host + " has no VM to move."
	}
	summary := fmt.Sprintf("A drain of host %s would move %s", r.Host, output.Count(len(r.VMs), "VM"))
	if r.Host == "" {
		summary = "A drain of their host would move " + output.Count(len(r.VMs), "node")
	}
	if stuck := r.needingPerson(); stuck > 0 {
		return fmt.Sprintf("%s; %d would need a person.", summary, stuck)
	}
	return summary + "."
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
		rows = append(rows, append(output.Cells(order, vm.Namespace, vm.VMI, node, vm.Size.String(), vm.strategy()), vm.start(), output.Plain.Text(deadline)))
	}
	page.Table([]string{"ORDER", "NAMESPACE", "VM", "NODE", "SIZE", "STRATEGY", "STARTS", "DEADLINE"}, rows)
}

func (vm *VM) strategy() string {
	switch {
	case vm.Tenant != "":
		return cmp.Or(string(vm.Strategy), "none")
	case vm.Mover == host.Evacuator && vm.Migratable:
		return byMover[vm.Mover] + " (can migrate)"
	default:
		return byMover[vm.Mover]
	}
}

func (vm *VM) start() output.Cell {
	style := render.StyleOf(vm.Reason)
	switch {
	case vm.UnderWay && vm.Reason != "":
		return style.Text("has begun: " + string(vm.Reason))
	case vm.UnderWay:
		return style.Text("has begun")
	case vm.Reason != "":
		return style.Text("waits: " + string(vm.Reason))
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
		limit, loss := "no limit", output.Good.Text("nothing")
		if pool.MaxUnavailable != nil {
			limit = strconv.Itoa(*pool.MaxUnavailable)
		}
		if nodes := output.Count(pool.LostAtOnce, "node"); pool.Lost.String() != "" {
			loss = output.Warn.Text(nodes + " (" + pool.Lost.String() + ")")
		} else if pool.LostAtOnce > 0 {
			loss = output.Warn.Text(nodes)
		}
		serving := fmt.Sprintf("%d of %d", pool.Serving, pool.Size)
		rows = append(rows, append(output.Cells(pool.Name, cmp.Or(pool.Policy, "none"), serving, strconv.Itoa(pool.Leaving), limit), loss))
	}
	page.Table([]string{"POOL", "POLICY", "SERVING", "LEAVING", "MAX UNAVAILABLE", "LOST AT ONCE"}, rows)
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
