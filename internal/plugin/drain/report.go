package drain

import (
	"fmt"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

// Report is the output of drain.
type Report struct {
	Host    string `json:"host"`
	Drained bool   `json:"drained"`
	// VMs are the External VMs, including those that have left.
	VMs []progress.Entry `json:"vms,omitempty"`
	// Pods are those that remain once the VMs have left.
	Pods []hostdrain.Pod `json:"pods,omitempty"`
	// Fault is why the last pass failed.
	Fault string `json:"fault,omitempty"`

	started, now time.Time
}

func newReport(hostName string, now time.Time) *Report {
	return &Report{Host: hostName, started: now, now: now}
}

func (r *Report) setFault(fault error, now time.Time) {
	r.Fault, r.now = "", now
	if fault != nil {
		r.Fault = fault.Error()
	}
}

func (r *Report) state() string {
	left, forced := 0, 0
	for _, vm := range r.VMs {
		if vm.Phase == hostdrain.PhaseLeft {
			left++
		}
		if vm.Outcome == v1alpha1.OutcomeForced {
			forced++
		}
	}
	switch {
	case r.Drained && forced > 0:
		return fmt.Sprintf("drained (%s forced)", output.Count(forced, "VM"))
	case r.Drained:
		return "drained"
	case left < len(r.VMs):
		return fmt.Sprintf("cordoned, %d of %s gone", left, output.Count(len(r.VMs), "External VM"))
	case len(r.Pods) > 0:
		return fmt.Sprintf("cordoned, %s to go", output.Count(len(r.Pods), "pod"))
	default:
		return "cordoned"
	}
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	page.Heading(fmt.Sprintf("Host %s: %s after %s", r.Host, r.state(), output.Span(r.started, r.now)))
	if r.Fault != "" {
		page.Paragraph(output.Warn.Text("Retrying:"), r.Fault)
	}
	render.Evacuations(page, r.VMs, false, r.now)
	var rows [][]output.Cell
	for _, pod := range r.Pods {
		rows = append(rows, output.Cells(pod.Namespace, pod.Name, pod.Message))
	}
	page.Table([]string{"NAMESPACE", "POD", "STATE"}, rows)
	if r.Drained {
		page.Gap()
		page.Paragraph(output.Good.Text("Done."), "When the host is ready for VMs again, run kubectl uncordon "+r.Host)
	}
}

// Facts implements output.Progress.
func (r *Report) Facts() []output.Fact {
	facts := render.Facts(r.VMs)
	for _, pod := range r.Pods {
		facts = append(facts, output.Fact{Subject: "Pod " + pod.Namespace + "/" + pod.Name, State: pod.Message})
	}
	if r.Fault != "" {
		facts = append(facts, output.Fact{Subject: "Retrying", State: r.Fault})
	}
	return append(facts, output.Fact{Subject: "Host " + r.Host, State: r.state()})
}
