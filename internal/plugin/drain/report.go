package drain

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/connect"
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
	// NoRoom are the VMs for which the other hosts had no room when the drain began.
	NoRoom []hostdrain.Shortage `json:"noRoom,omitempty"`
	// EarlierDeadline is that of an earlier request, which this run could not postpone.
	EarlierDeadline *metav1.Time `json:"earlierDeadline,omitempty"`
	// HostsDown has the host while it is down.
	HostsDown []host.Outage `json:"hostsDown,omitempty"`
	// Notes say what the drain cannot see or change.
	Notes []string `json:"notes,omitempty"`
	// Fault is why the last pass failed.
	Fault string `json:"fault,omitempty"`

	started, now time.Time
	// servedUnknown stays true when the VMs that it is about have left.
	servedUnknown bool
}

func newReport(hostName string, now time.Time) *Report {
	return &Report{Host: hostName, started: now, now: now}
}

func (r *Report) setProgress(p *hostdrain.Progress) {
	r.Drained, r.VMs, r.Pods, r.HostsDown, r.Notes = p.Drained, p.VMs, p.Pods, nil, nil
	if p.HostDown != nil && !p.Drained {
		r.HostsDown = []host.Outage{*p.HostDown}
	}
	if p.MigrationsErr != nil {
		r.Notes = append(r.Notes, connect.MigrationsNote(p.MigrationsErr))
	}
	if r.servedUnknown = r.servedUnknown || p.ServedUnknown; r.servedUnknown {
		r.Notes = append(r.Notes, connect.ServedNotKnown)
	}
	if r.EarlierDeadline = cmp.Or(p.EarlierDeadline, r.EarlierDeadline); r.EarlierDeadline != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("The deadline of an earlier request, %s, still holds: no later run postpones it. To drop it, run kubectl evacuator cancel %s and drain again.",
			output.Moment(r.EarlierDeadline.Local()), r.Host))
	}
}

// podState leads with the reason if the pod's VM is held up.
func podState(pod hostdrain.Pod) (output.Style, string) {
	if pod.Reason == "" || pod.Reason == v1alpha1.ReasonMigrationInProgress {
		return output.Plain, pod.Message
	}
	return render.StyleOf(pod.Reason), string(pod.Reason) + ". " + pod.Message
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
	render.Outages(page, r.HostsDown...)
	render.Evacuations(page, r.VMs, render.Columns{}, r.now)
	var rows [][]output.Cell
	for _, pod := range r.Pods {
		style, state := podState(pod)
		rows = append(rows, append(output.Cells(pod.Namespace, pod.Name), style.Text(state)))
	}
	page.Table([]string{"NAMESPACE", "POD", "STATE"}, rows)
	page.Notes(r.Notes)
	if r.Drained {
		page.Gap()
		page.Paragraph(output.Good.Text("Done."), "When the host is ready for VMs again, run kubectl uncordon "+r.Host)
	}
}

// Facts implements output.Progress.
func (r *Report) Facts() []output.Fact {
	facts := append(render.OutageFacts(r.HostsDown...), render.Facts(r.VMs)...)
	for _, pod := range r.Pods {
		_, state := podState(pod)
		facts = append(facts, output.Fact{Subject: "Pod " + pod.Namespace + "/" + pod.Name, State: state})
	}
	for _, note := range r.Notes {
		facts = append(facts, output.Fact{Subject: "Note", State: note})
	}
	if r.Fault != "" {
		facts = append(facts, output.Fact{Subject: "Retrying", State: r.Fault})
	}
	return append(facts, output.Fact{Subject: "Host " + r.Host, State: r.state()})
}
