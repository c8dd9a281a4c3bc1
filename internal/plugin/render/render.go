// Package render prints evacuations, so that they look the same in every command.
package render

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Columns chooses the optional columns of a table of evacuations.
type Columns struct{ Host, Wide bool }

// Evacuations adds a table of the entries, and under it what each blocker means.
func Evacuations(page *output.Page, entries []progress.Entry, columns Columns, now time.Time) {
	headers := []string{"HOST", "NAMESPACE", "VM", "NODE", "PHASE", "BLOCKER", "AGE", "DEADLINE"}
	if columns.Wide {
		headers = append(headers, "ASKED BY", "HEARTBEAT", "FORCED AT", "EVACUATION")
	}
	var rows [][]output.Cell
	var remarks []output.Remark
	for _, e := range entries {
		var hostName, node, age string
		if columns.Host {
			hostName = e.Host
		}
		if e.Node != e.VMI || columns.Wide {
			node = e.Node
		}
		if e.StartedAt != nil {
			age = output.Span(e.StartedAt.Time, now)
		}
		row := append(output.Cells(hostName, e.Namespace, e.VMI, node),
			phaseCell(e), entryStyle(e).Text(blockerText(e, now)), output.Plain.Text(age), deadlineCell(e, now))
		if columns.Wide {
			row = append(row, wideCells(e, now)...)
		}
		rows = append(rows, row)
		if e.Reason != "" {
			remarks = append(remarks, output.Remark{About: e.VMI, Label: string(e.Reason), Message: e.Message, Style: entryStyle(e)})
		}
		remarks = append(remarks, workloadRemarks(e)...)
	}
	page.Table(headers, rows)
	page.Remarks(remarks)
}

func wideCells(e progress.Entry, now time.Time) []output.Cell {
	var askedBy []string
	if e.Marked {
		askedBy = append(askedBy, "mark")
	}
	if e.Requested {
		askedBy = append(askedBy, "request")
	}
	var heartbeat, forceAt string
	if e.Heartbeat != nil {
		heartbeat = output.Relative(e.Heartbeat.Time, now)
	}
	if e.ForceAt != nil {
		forceAt = phrase.Time(e.ForceAt.Time)
	}
	return output.Cells(strings.Join(askedBy, ","), heartbeat, forceAt, e.Evacuation)
}

// Outages adds a paragraph for each host that is down.
func Outages(page *output.Page, outages ...host.Outage) {
	for _, outage := range outages {
		page.Gap()
		page.Paragraph(output.Bad.Text(string(v1alpha1.ReasonHostDown)+":"), outage.Message+".")
	}
}

// OutageFacts returns one log line for each host that is down.
func OutageFacts(outages ...host.Outage) []output.Fact {
	var facts []output.Fact
	for _, outage := range outages {
		facts = append(facts, output.Fact{Subject: string(v1alpha1.ReasonHostDown), State: outage.Message})
	}
	return facts
}

// workloadRemarks names the workloads that an evacuation forced or left Pending.
func workloadRemarks(e progress.Entry) []output.Remark {
	var remarks []output.Remark
	add := func(state v1alpha1.WorkloadState, lead string) {
		var names []string
		for _, w := range e.Workloads {
			if w.State == state {
				names = append(names, w.Kind+" "+w.Namespace+"/"+w.Name)
			}
		}
		if len(names) > 0 {
			remarks = append(remarks, output.Remark{About: e.VMI, Label: string(state), Message: lead + strings.Join(names, ", "), Style: output.Warn})
		}
	}
	add(v1alpha1.WorkloadPending, "When the evacuation ended, no node had taken a pod of ")
	add(v1alpha1.WorkloadForced, "A deadline deleted the pods of ")
	return remarks
}

// StyleOf is red for what needs a person, and yellow for what does not end by itself soon.
func StyleOf(reason v1alpha1.Reason) output.Style {
	slow := []v1alpha1.Reason{
		v1alpha1.ReasonPaused, v1alpha1.ReasonDryRun, v1alpha1.ReasonOutsideWindow, v1alpha1.ReasonHeld, v1alpha1.ReasonPDBBlocked, v1alpha1.ReasonMigrationBackoff,
		v1alpha1.ReasonNoRoom, v1alpha1.ReasonMigrationAborting, v1alpha1.ReasonSeveralNodesDown,
	}
	switch {
	case reason.NeedsPerson():
		return output.Bad
	case reason.IsFault() || slices.Contains(slow, reason):
		return output.Warn
	default:
		return output.Plain
	}
}

func entryStyle(e progress.Entry) output.Style {
	if e.NeedsPerson {
		return output.Bad
	}
	return StyleOf(e.Reason)
}

func phaseCell(e progress.Entry) output.Cell {
	switch {
	case e.Outcome == v1alpha1.OutcomeForced || len(e.Workloads) > 0:
		return output.Warn.Text(phaseText(e))
	case e.Phase == v1alpha1.PhaseSucceeded:
		return output.Good.Text(phaseText(e))
	default:
		return output.Plain.Text(phaseText(e))
	}
}

func phaseText(e progress.Entry) string {
	if e.Outcome != "" && string(e.Outcome) != string(e.Phase) {
		return string(e.Phase) + " (" + string(e.Outcome) + ")"
	}
	return string(e.Phase)
}

func blockerText(e progress.Entry, now time.Time) string {
	if e.Until != nil && e.Until.After(now) {
		return string(e.Reason) + " (up to " + output.Span(now, e.Until.Time) + ")"
	}
	return string(e.Reason)
}

func deadlineCell(e progress.Entry, now time.Time) output.Cell {
	if e.Phase.Finished() {
		return output.Cell{}
	}
	style := output.Plain
	if e.Deadline != nil && !e.Deadline.After(now) {
		style = output.Bad
	}
	return style.Text(Deadlines(e.Deadline, e.ForceAt, func(at time.Time) string { return output.Relative(at, now) }))
}

// Deadlines describes a deadline, and says whether or when the evacuation is forced.
func Deadlines(deadline, forceAt *metav1.Time, format func(time.Time) string) string {
	switch {
	case deadline == nil:
		return ""
	case forceAt == nil:
		return format(deadline.Time)
	case forceAt.Equal(deadline):
		return format(deadline.Time) + " (forces)"
	default:
		return format(deadline.Time) + " (forces " + format(forceAt.Time) + ")"
	}
}

// Facts returns one log line for each entry.
func Facts(entries []progress.Entry) []output.Fact {
	var facts []output.Fact
	for _, e := range entries {
		parts := []string{phaseText(e), string(e.Reason)}
		if e.Deadline != nil && !e.Phase.Finished() {
			parts = append(parts, "deadline "+Deadlines(e.Deadline, e.ForceAt, phrase.Time))
		}
		state := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
		if e.Message != "" {
			state += ". " + e.Message
		}
		for _, remark := range workloadRemarks(e) {
			state += ". " + remark.Message
		}
		facts = append(facts, output.Fact{Subject: "VM " + e.Name(), State: state})
	}
	return facts
}
