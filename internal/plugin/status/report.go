package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

// harmShownFor is how long an evacuation that forced workloads, or left them Pending, is listed after its end without --all.
const harmShownFor = time.Hour

// Report is the output of status.
type Report struct {
	Host string `json:"host,omitempty"`
	// SeesInfra and SeesUser say which clusters were read.
	SeesInfra   bool             `json:"seesInfra"`
	SeesUser    bool             `json:"seesUser"`
	Evacuations []progress.Entry `json:"evacuations"`
	Notes       []string         `json:"notes,omitempty"`

	now time.Time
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

func (r *Report) needingPerson() int {
	return r.count(func(e progress.Entry) bool { return e.NeedsPerson })
}

func (r *Report) summary() string {
	where := ""
	if r.Host != "" {
		where = " on host " + r.Host
	}
	open := r.count(func(e progress.Entry) bool {
		return !e.Phase.Finished() && e.Phase != phaseEnded && e.Reason != progress.ReasonStaleMark
	})
	switch stuck := r.needingPerson(); {
	case open == 0:
		return "No evacuation is open" + where + "."
	case stuck == 0:
		return fmt.Sprintf("%s open%s.", output.Count(open, "evacuation"), where)
	default:
		return fmt.Sprintf("%s open%s, %d waiting for a person.", output.Count(open, "evacuation"), where, stuck)
	}
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	page.Heading(r.summary())
	render.Evacuations(page, r.Evacuations, r.Host == "", r.now)
	page.Notes(r.Notes)
}

// Facts implements output.Progress.
func (r *Report) Facts() []output.Fact {
	facts := append(render.Facts(r.Evacuations), output.Fact{Subject: "Summary", State: r.summary()})
	for _, note := range r.Notes {
		facts = append(facts, output.Fact{Subject: "Note", State: note})
	}
	return facts
}
