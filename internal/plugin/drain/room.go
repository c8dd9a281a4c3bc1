package drain

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// warnOfNoRoom never stops the drain, because the check is only an estimate and room may yet come.
func warnOfNoRoom(ctx context.Context, drainer *hostdrain.Drainer, printer *output.Printer) []hostdrain.Shortage {
	warning := output.Warn.Text("Warning:")
	shortages, err := drainer.CheckRoom(ctx)
	switch {
	case apierrors.IsForbidden(err):
		printer.Say(warning, connect.RoomNotKnown)
	case err != nil && ctx.Err() == nil:
		printer.Say(warning, fmt.Sprintf("Whether the other hosts have room is not known: %v.", err))
	case len(shortages) > 0:
		var remarks []output.Remark
		for _, s := range shortages {
			remarks = append(remarks, output.Remark{About: s.VMI, Label: string(v1alpha1.ReasonNoRoom), Message: s.Message, Style: output.Warn})
		}
		// The drain can do without the warning.
		_ = printer.Print(func(page *output.Page) {
			page.Paragraph(warning, fmt.Sprintf("The other hosts lack room for %s, so the drain may hang or leave a tenant with fewer nodes. "+
				"Uncordon or add a host, or run kubectl evacuator cancel %s --uncordon", output.Count(len(shortages), "VM"), drainer.Host))
			page.Remarks(remarks)
			page.Gap()
		})
	}
	return shortages
}
