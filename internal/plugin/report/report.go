package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/summary"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

// merged stands in for the name of a tenant that the history no longer has.
const merged = "(merged)"

// Report is the output of report.
type Report struct {
	*summary.Maintenance
	Notes []string `json:"notes,omitempty"`

	// spec is not printed whole, because a Job's template may hold a credential.
	spec v1alpha1.HostMaintenanceSpec
}

// New returns the report of a maintenance in any phase.
func New(m *v1alpha1.HostMaintenance, now time.Time) *Report {
	r := &Report{Maintenance: summary.Of(m, now), spec: m.Spec}
	if !r.Observed {
		r.Notes = append(r.Notes, render.NotObserved)
	}
	if r.Ran != nil && !r.Phase.Finished() {
		r.Notes = append(r.Notes, "The maintenance has not finished, so the figures are those so far.")
	}
	if r.Merged > 0 {
		note := fmt.Sprintf("The history of %s was merged to fit into the HostMaintenance, and no longer names each VM. The totals are complete.", output.Count(r.Merged, "host"))
		if slices.ContainsFunc(r.Tenants, func(t *summary.Tenant) bool { return t.Namespace == "" }) {
			note += " What is listed as " + merged + " may belong to any tenant, so a tenant's own figures may be too low."
		}
		r.Notes = append(r.Notes, note)
	}
	return r
}

func (r *Report) print(printer *output.Printer, format output.Format) error {
	if format == html {
		return r.writeHTML(printer)
	}
	return printer.Report(format, r)
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	render.MaintenanceHeading(page, r.Maintenance)
	page.Paragraph(output.Cell{}, render.Moves(r.Maintenance))
	render.Hosts(page, r.Maintenance, r.Hosts)
	render.LeavingVMs(page, r.Maintenance)

	var disrupted, shares, tenants [][]output.Cell
	for _, d := range r.disruptions() {
		disrupted = append(disrupted, append(output.Cells(d.Host, tenantName(d.Namespace), vmName(d.Move)), output.Warn.Text(string(d.Outcome))))
	}
	for _, h := range r.Hosts {
		for _, share := range h.Tenants {
			shares = append(shares, append(output.Cells(h.Name, tenantName(share.Namespace)), render.Outcomes(share.Sums), waits(share.Sums)))
		}
	}
	for _, t := range r.Tenants {
		tenants = append(tenants, append(output.Cells(tenantName(t.Namespace), strconv.Itoa(t.Hosts)), render.Outcomes(t.Sums), waits(t.Sums)))
	}
	page.Table([]string{"HOST", "TENANT", "DISRUPTED VM", "OUTCOME"}, disrupted)
	page.Table([]string{"HOST", "TENANT", "VMS MOVED", "WAITED FOR"}, shares)
	page.Table([]string{"TENANT", "HOSTS", "VMS MOVED", "WAITED FOR"}, tenants)
	notes := r.Notes
	if len(r.Waits) > 0 {
		notes = append([]string{"Waits are summed over the VMs, so they can be longer than a drain."}, notes...)
	}
	page.Notes(notes)
}

// disruption is a VM that was forced, stopped or cut off, or several if they were merged.
type disruption struct {
	Host string
	v1alpha1.Move
}

func (r *Report) disruptions() []disruption {
	var found []disruption
	for _, h := range r.Hosts {
		for _, share := range h.Tenants {
			for _, move := range share.Moves {
				if summary.Disrupts(move.Outcome) {
					found = append(found, disruption{h.Name, move})
				}
			}
		}
	}
	return found
}

func waits(sums summary.Sums) output.Cell {
	var parts []string
	for _, wait := range sums.Waits {
		parts = append(parts, reasonName(wait.Reason)+" "+render.Seconds(wait.Seconds))
	}
	return output.Plain.Text(strings.Join(parts, ", "))
}

func tenantName(namespace string) string { return cmp.Or(namespace, merged) }

func reasonName(reason v1alpha1.Reason) string { return cmp.Or(string(reason), "(several reasons)") }

func vmName(move v1alpha1.Move) string { return cmp.Or(move.VM, output.Count(int(move.Count), "VM")) }
