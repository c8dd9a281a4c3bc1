package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/summary"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// maxHostRows is how many hosts fit on a screen, together with the VMs that are leaving them.
const maxHostRows = 12

// NotObserved explains a maintenance whose status does not describe its spec.
const NotObserved = "No hub has picked up this HostMaintenance, or its latest change. Check that a hub runs with --enable-maintenance, and look at its log."

// MaintenanceHeading adds the maintenance's state, and what it waits for.
func MaintenanceHeading(page *output.Page, m *summary.Maintenance) {
	heading := "HostMaintenance " + m.Name + ": " + MaintenanceState(m)
	if m.Ran != nil {
		heading += " (" + Seconds(m.Ran.Seconds) + ")"
	}
	page.Heading(heading)
	if Explains(m) {
		style := output.Warn
		if m.Stalled {
			style = output.Bad
		}
		page.Paragraph(style.Text(string(m.Reason)+":"), m.Message)
	}
}

// Explains reports whether the maintenance's message says more than its phase and counts do.
func Explains(m *summary.Maintenance) bool {
	return m.Reason != "" && m.Reason != v1alpha1.MaintenanceReasonProgressing && m.Reason != v1alpha1.MaintenanceReasonSucceeded
}

// MaintenanceState is the phase with the counts, such as "Running, 3 of 8 hosts done".
func MaintenanceState(m *summary.Maintenance) string {
	state := string(m.Phase)
	switch {
	case m.Deleting:
		state = "being deleted"
	case m.Phase == "":
		return "waiting for a hub"
	}
	state += fmt.Sprintf(", %d of %s done", m.Done, output.Count(m.Total, "host"))
	if m.Failed > 0 {
		state += fmt.Sprintf(", %d failed", m.Failed)
	}
	return state
}

// NotableHosts returns the hosts if they fit on a screen. Otherwise it returns only those that are at work or in trouble.
func NotableHosts(m *summary.Maintenance) []*summary.Host {
	if len(m.Hosts) <= maxHostRows {
		return m.Hosts
	}
	return slices.DeleteFunc(slices.Clone(m.Hosts), func(h *summary.Host) bool { return h.Reason == "" && !h.Phase.Active() })
}

// Hosts adds a table of some of the maintenance's hosts, and under it what they wait for.
func Hosts(page *output.Page, m *summary.Maintenance, hosts []*summary.Host) {
	var rows [][]output.Cell
	var remarks []output.Remark
	for _, h := range hosts {
		var began, skipped, deadline string
		if h.Drain != nil {
			began = phrase.Time(h.Drain.From.Time)
		}
		if h.Skipped != nil {
			skipped = output.Count(int(h.Skipped.Count), "time")
		}
		if h.ForceAt != nil {
			deadline = output.Relative(h.ForceAt.Time, m.AsOf.Time)
		}
		style := HostStyle(h)
		rows = append(rows, []output.Cell{
			output.Plain.Text(h.Name), style.Text(string(h.Phase)), style.Text(string(h.Reason)), output.Plain.Text(began),
			output.Plain.Text(Length(h.Drain)), output.Plain.Text(Length(h.Work)), Outcomes(h.Sums), output.Warn.Text(skipped), output.Plain.Text(deadline),
		})
		if h.Reason != "" && h.Reason != v1alpha1.MaintenanceReasonVMsLeaving {
			remarks = append(remarks, output.Remark{About: h.Name, Label: string(h.Reason), Message: h.Message, Style: style})
		}
	}
	page.Table([]string{"HOST", "PHASE", "REASON", "BEGAN", "DRAIN", "WORK", "VMS MOVED", "SKIPPED", "FORCES"}, rows)
	page.Remarks(remarks)
}

// LeavingVMs adds a table of the VMs that are still on the hosts that drain.
func LeavingVMs(page *output.Page, m *summary.Maintenance) {
	var rows [][]output.Cell
	for _, h := range m.Hosts {
		for _, vm := range h.Leaving {
			rows = append(rows, append(output.Cells(h.Name, vm.Namespace, vm.Name),
				StyleOf(vm.Reason).Text(Blocker(vm)), output.Plain.Text(output.Span(vm.Since.Time, m.AsOf.Time))))
		}
	}
	page.Table([]string{"HOST", "NAMESPACE", "VM STILL TO LEAVE", "BLOCKER", "FOR"}, rows)
}

// Blocker says what a VM waits for, and until when at the latest.
func Blocker(vm v1alpha1.LeavingVM) string {
	if vm.Until != nil {
		return string(vm.Reason) + " until " + phrase.Time(vm.Until.Time)
	}
	return string(vm.Reason)
}

// HostStyle is red for a host that needs a person, and yellow for one that is held up.
func HostStyle(h *summary.Host) output.Style {
	switch {
	case h.Phase == v1alpha1.HostDone:
		return output.Good
	case h.Phase == v1alpha1.HostFailed || h.Reason.NeedsPerson():
		return output.Bad
	case h.Reason == v1alpha1.MaintenanceReasonSkipped:
		return output.Warn
	default:
		// A host that drains may have the reason of one of its VMs.
		return StyleOf(v1alpha1.Reason(h.Reason))
	}
}

// MaintenanceFacts returns a log line for each host that has anything to tell, and one for the whole.
func MaintenanceFacts(m *summary.Maintenance) []output.Fact {
	var facts []output.Fact
	for _, h := range m.Hosts {
		state := string(h.Phase)
		switch {
		case h.Reason != "":
			state += ", " + string(h.Reason) + ". " + h.Message
		case h.Phase == v1alpha1.HostPending:
			continue
		}
		facts = append(facts, output.Fact{Subject: "Host " + h.Name, State: state})
	}
	state := MaintenanceState(m)
	if Explains(m) {
		state += ". " + string(m.Reason) + ": " + m.Message
	}
	return append(facts, output.Fact{Subject: "HostMaintenance " + m.Name, State: state})
}

// Outcomes says how VMs have left, such as "3 Replaced, 1 Forced".
func Outcomes(sums summary.Sums) output.Cell {
	style := output.Plain
	if slices.ContainsFunc(sums.Outcomes, func(o summary.OutcomeCount) bool { return summary.Disrupts(o.Outcome) }) {
		style = output.Warn
	}
	return style.Text(outcomesText(sums))
}

func outcomesText(sums summary.Sums) string {
	var parts []string
	for _, o := range sums.Outcomes {
		parts = append(parts, fmt.Sprintf("%d %s", o.Count, o.Outcome))
	}
	return strings.Join(parts, ", ")
}

// Moves is a sentence on all that a maintenance has moved.
func Moves(m *summary.Maintenance) string {
	if m.Moved == 0 {
		return "No VM has moved."
	}
	return fmt.Sprintf("%s: %s.", output.Count(m.Moved, "VM move"), outcomesText(m.Sums))
}

// Length is empty for no period.
func Length(period *summary.Period) string {
	if period == nil {
		return ""
	}
	return Seconds(period.Seconds)
}

// Seconds formats a length of time with two units, such as 3m20s or 9h5m. kubectl's ages are too coarse for a record.
func Seconds(seconds int64) string {
	length := time.Duration(seconds) * time.Second
	if length >= time.Hour {
		length = length.Round(time.Minute)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(length.String())
}
