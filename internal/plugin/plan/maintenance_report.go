package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

// Maintenance is the output of plan for several hosts.
type Maintenance struct {
	// Hosts are in the order in which they would begin.
	Hosts          []*MaintainedHost `json:"hosts"`
	MaxUnavailable int               `json:"maxUnavailable"`
	Rounds         int               `json:"rounds"`
	// VMs is how many the hosts have now. Moves is higher if some would land on a host that is still to do.
	VMs   int      `json:"vms"`
	Moves int      `json:"moves"`
	Notes []string `json:"notes,omitempty"`
}

// MaintainedHost is what would happen to one host of a maintenance.
type MaintainedHost struct {
	Name string `json:"name"`
	// Round counts from 1, and the hosts of one round are out of service together.
	// It is 0 for a host that would never begin. Reason and Message then say why.
	Round   int                        `json:"round"`
	Reason  v1alpha1.MaintenanceReason `json:"reason,omitempty"`
	Message string                     `json:"message,omitempty"`
	// Moves counts the VMs that the host would have by its turn.
	Moves       int  `json:"moves"`
	NeedsPerson bool `json:"needsPerson"`
	// Plan is about the VMs that the host has now.
	Plan *Report `json:"plan"`
}

func (m *Maintenance) exitError() error {
	needsPerson := slices.ContainsFunc(m.Hosts, func(h *MaintainedHost) bool { return h.NeedsPerson })
	if !needsPerson && slices.ContainsFunc(m.Hosts, func(h *MaintainedHost) bool { return h.Plan.failsForHarm() }) {
		return &exit.Error{Code: exit.Harmful}
	}
	return exit.AttentionIf(needsPerson)
}

func (m *Maintenance) summary() string {
	sentences := []string{fmt.Sprintf("A maintenance of %s, at most %d at a time, would take %s and %s for %s",
		output.Count(len(m.Hosts), "host"), m.MaxUnavailable, output.Count(m.Rounds, "round"), output.Count(m.Moves, "move"), output.Count(m.VMs, "VM"))}
	add := func(predicate string, counts func(*MaintainedHost) bool) {
		if n := count(m.Hosts, counts); n > 0 {
			sentences = append(sentences, output.Count(n, "host")+" "+predicate)
		}
	}
	add("would never begin", func(h *MaintainedHost) bool { return h.Round == 0 })
	add("would wait for a person", func(h *MaintainedHost) bool { return h.Round > 0 && h.NeedsPerson })
	add("would disrupt VMs or workloads", func(h *MaintainedHost) bool { return len(h.Plan.harms()) > 0 })
	unchecked := 0
	for _, h := range m.Hosts {
		unchecked += count(h.Plan.VMs, (*VM).unchecked)
	}
	if unchecked > 0 {
		sentences = append(sentences, fmt.Sprintf("The workloads and volumes of %s could not all be checked", output.Count(unchecked, "VM")))
	}
	return strings.Join(sentences, ". ") + "."
}

// Draw implements output.Report.
func (m *Maintenance) Draw(page *output.Page) {
	page.Heading(m.summary())
	var hosts, blockers [][]output.Cell
	var remarks []output.Remark
	for _, h := range m.Hosts {
		round, moves := strconv.Itoa(h.Round), strconv.Itoa(h.Moves)
		if h.Round == 0 {
			round, moves = "never", ""
			remarks = append(remarks, output.Remark{About: h.Name, Label: string(h.Reason), Message: h.Message, Style: output.Bad})
		}
		hosts = append(hosts, append(output.Cells(round, h.Name, strconv.Itoa(len(h.Plan.VMs)), moves), h.outlook()))
		for _, vm := range h.Plan.VMs {
			if vm.blocks() {
				blockers = append(blockers, append(output.Cells(h.Name, vm.Namespace, vm.VMI), vm.start(h.Plan.now)))
			}
			remarks = append(remarks, slices.DeleteFunc(vm.remarks(), func(r output.Remark) bool { return r.Style < output.Warn })...)
			// The plan of one host has these in its table of workloads.
			for _, w := range vm.Warnings {
				if w.ofWorkload && w.NeedsPerson {
					remarks = append(remarks, output.Remark{About: vm.VMI, Label: string(w.Reason), Message: w.Message, Style: output.Bad})
				}
			}
		}
	}
	page.Table([]string{"ROUND", "HOST", "VMS NOW", "MOVES", "OUTLOOK"}, hosts)
	page.Table([]string{"HOST", "NAMESPACE", "VM THAT WOULD BLOCK", "STARTS"}, blockers)
	page.Remarks(remarks)
	page.Gap()
	if n := count(m.Hosts, func(h *MaintainedHost) bool { return h.Reason == v1alpha1.MaintenanceReasonNoRoom }); n > 0 {
		page.Paragraph(output.Bad.Text("There is no room for the VMs of "+output.Count(n, "host")+"."), "")
	} else if m.Rounds > 0 {
		page.Paragraph(output.Good.Text("There is room in every round."), "")
	}
	page.Notes(m.Notes)
}

// blocks reports whether the VM would hold its host up for longer than moving takes.
func (vm *VM) blocks() bool { return vm.NeedsPerson || render.StyleOf(vm.Reason) >= output.Warn }

func (h *MaintainedHost) outlook() output.Cell {
	style, clauses := output.Warn, h.Plan.harms()
	if n := count(h.Plan.VMs, (*VM).blocks); n > 0 {
		clauses = slices.Insert(clauses, 0, output.Count(n, "VM")+" would block")
	}
	if h.Reason != "" {
		clauses = slices.Insert(clauses, 0, string(h.Reason))
	}
	switch {
	case h.NeedsPerson:
		style = output.Bad
	case len(clauses) > 0:
	case slices.ContainsFunc(h.Plan.VMs, (*VM).unchecked):
		return output.Plain.Text("up to the tenants")
	default:
		return output.Good.Text("nothing in the way")
	}
	return style.Text(strings.Join(clauses, ", "))
}
