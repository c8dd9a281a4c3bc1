package pause

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

const maxReasonBytes = 200

// Report is the output of pause and resume.
type Report struct {
	Target    string `json:"target"`
	Paused    bool   `json:"paused"`
	WasPaused bool   `json:"wasPaused"`
	// Until is when the new pause ends by itself, if it does.
	Until *metav1.Time `json:"until,omitempty"`
	// Others are the pauses of other targets.
	Others []Pause `json:"others"`
	// InManagement are the pauses in Cluster API's management cluster that resume does not end.
	InManagement []string `json:"inManagement,omitempty"`
	Notes        []string `json:"notes,omitempty"`

	cluster string
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	target, others := r.Target, "ALSO PAUSED"
	if target == wholeCluster.names[0] {
		target = "the whole cluster"
	}
	target += " (" + r.cluster + ")"
	switch {
	case r.Until != nil:
		page.Heading("Paused " + target + " until " + phrase.Time(r.Until.Time) + ".")
	case r.Paused:
		page.Heading("Paused " + target + ".")
	case r.WasPaused:
		page.Heading("Resumed " + target + ".")
	default:
		page.Heading("There was no pause on " + target + ".")
	}
	if !r.Paused {
		others = "STILL PAUSED"
	}
	var rows [][]output.Cell
	for _, pause := range r.Others {
		var until string
		if pause.Until != nil {
			until = phrase.Time(pause.Until.Time)
		}
		rows = append(rows, []output.Cell{output.Warn.Text(pause.Target), output.Plain.Text(phrase.Shorten(pause.Reason, maxReasonBytes)), output.Plain.Text(until)})
	}
	page.Table([]string{others, "REASON", "UNTIL"}, rows)
	for _, message := range r.InManagement {
		page.Gap()
		page.Paragraph(output.Warn.Text("In the management cluster:"), message+".")
	}
	page.Notes(r.Notes)
}
