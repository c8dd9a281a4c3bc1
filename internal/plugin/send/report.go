package send

import (
	"fmt"

	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Report is the output of send.
type Report struct {
	*message.Message
	KeyFingerprint string `json:"keyFingerprint"`
	// MessageID is the ID that Pub/Sub gave the message.
	MessageID string `json:"messageID,omitempty"`
	// Signed is the JWS, in a dry run only.
	Signed string `json:"signed,omitempty"`
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	if r.Signed != "" {
		page.Paragraph(output.Cell{}, r.Signed)
		return
	}
	var rows [][]output.Cell
	for _, event := range r.Events {
		forced := ""
		if event.Force {
			forced = "yes"
		}
		rows = append(rows, output.Cells(string(event.Action), event.Target.Namespace, string(event.Target.Kind), event.Target.Name, forced))
	}
	page.Heading(fmt.Sprintf("Published request %s for cluster %s as message %s. It expires at %s.", r.RequestID, r.ClusterID, r.MessageID, phrase.Time(r.ExpiresAt)))
	page.Table([]string{"ACTION", "NAMESPACE", "KIND", "NAME", "FORCED"}, rows)
	page.Notes([]string{"The hub may not have run it yet. To follow it: kubectl get commands -A --field-selector spec.origin.requestID=" + r.RequestID})
}
