package maintain

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/summary"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

const (
	// readEvery is no shorter, because a HostMaintenance may have a megabyte.
	readEvery = time.Second
	// hubAnswersWithin is how long it takes before a status that is out of date counts as a missing hub. A busy one can need several seconds.
	hubAnswersWithin = 30 * time.Second
)

var errTimeout = errors.New("timed out")

// follower shows a maintenance's progress. It changes nothing.
type follower struct {
	// find returns nil if there is no HostMaintenance of the name.
	find    func(ctx context.Context, name string) (*v1alpha1.HostMaintenance, error)
	printer *output.Printer
	noWait  bool
	timeout time.Duration

	// latest is the maintenance as it was last read.
	latest *v1alpha1.HostMaintenance
}

// follow returns when the maintenance has ended or cannot start, at the timeout, or when it is interrupted.
func (f *follower) follow(ctx context.Context) error {
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, errTimeout)
		defer cancel()
	}
	live, observedAt := f.printer.Live(""), time.Now()
	var fault error
	for ticks := time.Tick(readEvery); ; {
		now := time.Now()
		view := &progress{Maintenance: summary.Of(f.latest, now), fault: fault}
		if view.Observed || fault != nil {
			observedAt = now
		}
		view.noHub = now.Sub(observedAt) >= hubAnswersWithin
		if _, err := live.Show(view, now); err != nil {
			return err
		}
		if ended, err := f.end(view); ended {
			return err
		}
		select {
		case <-ctx.Done():
		case <-ticks:
			fault = f.read(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return f.left(ctx)
		case exit.CodeOf(fault) == exit.CalledOff:
			return fault
		case apierrors.IsForbidden(fault) || apierrors.IsUnauthorized(fault):
			return fmt.Errorf("%w. The maintenance goes on. %s", fault, howToGoOn(f.latest.Name))
		}
	}
}

func (f *follower) read(ctx context.Context) error {
	m, err := f.find(ctx, f.latest.Name)
	switch {
	case err != nil:
		return err
	case m == nil || m.UID != f.latest.UID:
		return deleted(f.latest.Name)
	default:
		f.latest = m
		return nil
	}
}

func deleted(name string) error {
	return exit.Errorf(exit.CalledOff, "someone has deleted HostMaintenance %s. The hub puts its hosts back into service, except those whose work has begun: they stay cordoned", name)
}

// end reports whether to stop following, and with which result. It goes on while a
// maintenance that runs waits for a person, since that goes on by itself once they have acted.
func (f *follower) end(view *progress) (bool, error) {
	name := view.Name
	switch {
	case view.Deleting:
		return true, deleted(name)
	case view.noHub && f.noWait:
		return true, exit.Errorf(exit.Attention, "HostMaintenance %s stays, and goes on as soon as a hub picks it up. %s", name, howToGoOn(name))
	case !view.Observed:
		return false, nil
	case view.Phase == v1alpha1.MaintenanceSucceeded:
		f.sumUp(output.Good.Text("Done."), view.Maintenance)
		return true, nil
	case view.Phase == v1alpha1.MaintenanceFailed:
		f.sumUp(output.Bad.Text("Failed."), view.Maintenance)
		return true, exit.Errorf(exit.Attention, "HostMaintenance %s has failed, and goes on once that is resolved. %s", name, howToGoOn(name))
	case view.Phase == v1alpha1.MaintenancePending && view.Stalled, view.Reason == v1alpha1.MaintenanceReasonDryRun:
		return true, exit.Errorf(exit.Attention, "HostMaintenance %s cannot start (%s). It stays, and starts as soon as that is resolved. %s", name, view.Reason, howToGoOn(name))
	default:
		return f.noWait, nil
	}
}

func (f *follower) sumUp(label output.Cell, m *summary.Maintenance) {
	// The result is in the exit code too, so the command can do without these lines.
	_ = f.printer.Print(func(page *output.Page) {
		page.Paragraph(output.Cell{}, "")
		page.Paragraph(label, fmt.Sprintf("%d of %s done in %s. %s", m.Done, output.Count(m.Total, "host"), render.Length(m.Ran), render.Moves(m)))
		page.Paragraph(output.Cell{}, fmt.Sprintf("For the details, run kubectl evacuator report %s, with -o html for a page to attach to a ticket.", m.Name))
	})
}

func (f *follower) left(ctx context.Context) error {
	code, how := exit.Interrupted, "interrupted"
	if errors.Is(context.Cause(ctx), errTimeout) {
		code, how = exit.TimedOut, "timed out after "+f.timeout.String()
	}
	return exit.Errorf(code, "%s; HostMaintenance %s goes on. %s", how, f.latest.Name, howToGoOn(f.latest.Name))
}
