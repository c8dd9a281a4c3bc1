package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

// harmShownFor is how long an evacuation that forced workloads, or left them Pending, is listed after its end without --all.
const harmShownFor = time.Hour

// Report is the output of status.
type Report struct {
	Host string `json:"host,omitempty"`
	// Namespace is set if only the VMs of one namespace were looked at.
	Namespace string `json:"namespace,omitempty"`
	// SeesInfra and SeesUser say which clusters were read.
	SeesInfra   bool             `json:"seesInfra"`
	SeesUser    bool             `json:"seesUser"`
	Evacuations []progress.Entry `json:"evacuations"`
	// Remaining are the VMs on Host that have no open evacuation.
	Remaining []progress.Remaining `json:"remaining,omitempty"`
	// Cordoned and Empty are true only if that is known of Host. Empty is about VMs, not other pods.
	Cordoned bool `json:"cordoned,omitempty"`
	Empty    bool `json:"empty,omitempty"`
	// HostsDown can have Host, and the hosts of open evacuations.
	HostsDown []host.Outage `json:"hostsDown,omitempty"`
	// Maintenances are for the infra admin, and Planned is for a tenant.
	Maintenances []Maintenance `json:"maintenances,omitempty"`
	Planned      []Planned     `json:"planned,omitempty"`
	Notes        []string      `json:"notes,omitempty"`

	now time.Time
	// hostRead is false if it is not known whether Host exists.
	hostRead, hostGone bool
	// everyHost lists all hosts of a maintenance, however many.
	everyHost bool
	wide      bool
}

// evacuationKey identifies one evacuation of a VMI. The record is empty if only the infra cluster was read.
type evacuationKey struct {
	uid    types.UID
	record string
}

func keyOf(e progress.Entry) evacuationKey { return evacuationKey{e.UID, e.Evacuation} }

func (r *Report) dropFinished(except recentEntries) {
	r.Evacuations = slices.DeleteFunc(r.Evacuations, func(e progress.Entry) bool {
		_, kept := except[keyOf(e)]
		recentHarm := len(e.Workloads) > 0 && e.FinishedAt != nil && r.now.Sub(e.FinishedAt.Time) < harmShownFor
		return e.Phase.Finished() && !kept && !recentHarm
	})
}

func (r *Report) count(counts func(progress.Entry) bool) int {
	n := 0
	for _, entry := range r.Evacuations {
		if counts(entry) {
			n++
		}
	}
	return n
}

func isOpen(e progress.Entry) bool {
	return !e.Phase.Finished() && e.Phase != phaseEnded && e.Reason != progress.ReasonStaleMark
}

func (r *Report) needingPerson() int {
	return r.count(func(e progress.Entry) bool { return e.NeedsPerson })
}

func (r *Report) needsPerson() bool {
	return r.needingPerson() > 0 || r.hasStranded() && !r.hasHost() || r.maintenanceNeedsPerson() ||
		!r.Empty && slices.ContainsFunc(r.HostsDown, func(outage host.Outage) bool { return outage.NeedsPerson })
}

func (r *Report) hasStranded() bool {
	return slices.ContainsFunc(r.Remaining, func(vm progress.Remaining) bool { return vm.NeedsPerson })
}

// summary never lets a host pass for empty unless that is known.
func (r *Report) summary() string {
	where := ""
	if r.Host != "" {
		where = " on host " + r.Host
	}
	if r.Namespace != "" {
		where += " in namespace " + r.Namespace
	}
	remaining := output.Count(len(r.Remaining), "VM")
	if open := r.count(isOpen); open > 0 {
		summary := output.Count(open, "evacuation") + " open" + where
		if stuck := r.needingPerson(); stuck > 0 {
			summary += fmt.Sprintf(", %d waiting for a person", stuck)
		}
		if len(r.Remaining) > 0 {
			summary += ". The host also runs " + output.Count(len(r.Remaining), "other VM")
		}
		return summary + "."
	}
	switch none := "No evacuation is open" + where; {
	case r.Host == "":
		return none + "."
	case r.Cordoned && len(r.Remaining) > 0:
		return fmt.Sprintf("Host %s is cordoned, but not empty: it still runs %s.", r.Host, remaining)
	case len(r.Remaining) > 0:
		return fmt.Sprintf("%s. The host is not empty: it runs %s.", none, remaining)
	case r.hostGone:
		return none + ". The host no longer exists."
	case r.Empty:
		return none + ". The host runs no VM."
	case r.hostRead:
		return none + ". The host may run VMs of other namespaces."
	default:
		return none + ". Whether there is such a host, and whether it is empty, cannot be seen with these credentials."
	}
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	page.Heading(r.summary())
	render.Outages(page, r.HostsDown...)
	render.Evacuations(page, r.Evacuations, render.Columns{Host: r.Host == "" || r.wide, Wide: r.wide}, r.now)
	var rows [][]output.Cell
	for _, vm := range r.listedRemaining() {
		style := output.Plain
		if vm.NeedsPerson {
			style = output.Bad
		}
		rows = append(rows, append(output.Cells(vm.Namespace, vm.VMI), style.Text(vm.Message)))
	}
	page.Table([]string{"NAMESPACE", "VM WITH NO EVACUATION", "STATE"}, rows)
	r.drawPlanned(page)
	r.drawMaintenances(page)
	page.Notes(r.Notes)
}

// listedRemaining is empty for a host that is in service, where VMs are no news.
func (r *Report) listedRemaining() []progress.Remaining {
	if !r.Cordoned {
		return nil
	}
	return r.Remaining
}

// Facts implements output.Progress.
func (r *Report) Facts() []output.Fact {
	facts := slices.Concat(render.OutageFacts(r.HostsDown...), render.Facts(r.Evacuations))
	for _, vm := range r.listedRemaining() {
		facts = append(facts, output.Fact{Subject: "Remaining VM " + vm.Namespace + "/" + vm.VMI, State: vm.Message})
	}
	for _, planned := range r.Planned {
		facts = append(facts, output.Fact{Subject: "Will move " + planned.Name, State: planned.Message})
	}
	for _, m := range r.Maintenances {
		facts = append(facts, render.MaintenanceFacts(m.Maintenance)...)
	}
	facts = append(facts, output.Fact{Subject: "Summary", State: r.summary()})
	for _, note := range r.Notes {
		facts = append(facts, output.Fact{Subject: "Note", State: note})
	}
	return facts
}
