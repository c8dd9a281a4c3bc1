package maintain

import (
	"cmp"

	"github.com/evacuator/evacuator/internal/maintenance/summary"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

// progress is the live display.
type progress struct {
	*summary.Maintenance
	// fault is why the maintenance could not be read just now.
	fault error
	noHub bool
}

func (p *progress) warnings() []output.Fact {
	switch {
	case p.fault != nil:
		return []output.Fact{{Subject: "Retrying", State: p.fault.Error()}}
	case p.noHub:
		return []output.Fact{{Subject: "Warning", State: render.NotObserved}}
	default:
		return nil
	}
}

// Draw implements output.Report.
func (p *progress) Draw(page *output.Page) {
	render.MaintenanceHeading(page, p.Maintenance)
	for _, warning := range p.warnings() {
		page.Paragraph(output.Warn.Text(warning.Subject+":"), warning.State)
	}
	render.Hosts(page, p.Maintenance, render.NotableHosts(p.Maintenance))
	render.LeavingVMs(page, p.Maintenance)
}

// Facts implements output.Progress.
func (p *progress) Facts() []output.Fact {
	facts := p.warnings()
	for _, h := range p.Hosts {
		for _, vm := range h.Leaving {
			facts = append(facts, output.Fact{Subject: "VM " + vm.Namespace + "/" + vm.Name, State: "on " + h.Name + ", " + cmp.Or(render.Blocker(vm), "leaving")})
		}
	}
	return append(facts, render.MaintenanceFacts(p.Maintenance)...)
}
