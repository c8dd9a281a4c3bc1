package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Passes follow each other quickly while things change, and slow down over a long wait.
const (
	shortestPause = 200 * time.Millisecond
	longestPause  = 2 * time.Second
)

var errTimeout = errors.New("timed out")

type drainer struct {
	options
	infra  *connect.Infra
	report *Report

	// requested are the VMIs that have been seen with a valid request.
	requested map[types.UID]bool
	// pods is nil until the first eviction.
	pods map[types.UID]*podState
	// refused is true if kubectl's rules refused a pod in the last pass.
	refused bool
}

func newDrainer(infra *connect.Infra, opts options) *drainer {
	return &drainer{options: opts, infra: infra, report: newReport(opts.host, time.Now()), requested: map[types.UID]bool{}}
}

// begin refuses now what kubectl drain would refuse only hours later, when the VMs have left.
func (d *drainer) begin(ctx context.Context) error {
	s, err := d.survey(ctx)
	if err != nil {
		return err
	}
	if err := s.obstacles(d.deleteEmptyDirData); err != nil {
		return fmt.Errorf("host %s cannot be drained, so nothing was changed: %w", d.host, err)
	}
	if s.host.Spec.Unschedulable {
		return nil
	}
	return host.Cordon(ctx, d.infra.Clientset, d.host, true)
}

func (d *drainer) follow(ctx context.Context, live *output.Live) error {
	if d.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, d.timeout, errTimeout)
		defer cancel()
	}
	for pause := shortestPause; ; pause = min(pause*5/4, longestPause) {
		err := d.pass(ctx)
		if ctx.Err() != nil {
			return d.stopped(ctx)
		}
		if lasting(err) {
			return err
		}
		d.report.note(err, time.Now())
		changed, err := live.Show(d.report, d.report.now)
		if err != nil || d.report.Drained {
			return err
		}
		if changed {
			pause = shortestPause
		}
		select {
		case <-ctx.Done():
			return d.stopped(ctx)
		case <-time.After(pause):
		}
	}
}

// lasting is false for an outage, which a drain of several hours must sit out.
func lasting(err error) bool {
	_, decided := errors.AsType[*exit.Error](err)
	_, hostGone := errors.AsType[*host.UnknownError](err)
	return decided || hostGone || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
}

func (d *drainer) stopped(ctx context.Context) error {
	code, how := exit.Interrupted, "interrupted"
	if errors.Is(context.Cause(ctx), errTimeout) {
		code, how = exit.TimedOut, "timed out after "+d.timeout.String()
	}
	return exit.Errorf(code, "%s; host %s stays cordoned and its evacuations go on. Run the drain again to resume, or kubectl evacuator cancel %s --uncordon to stop them", how, d.host, d.host)
}

// pass looks at the VMs even while it evicts the rest, since one may arrive late.
func (d *drainer) pass(ctx context.Context) error {
	s, err := d.survey(ctx)
	if err != nil {
		return err
	}
	if !s.host.Spec.Unschedulable {
		return exit.Errorf(exit.CalledOff, "someone has uncordoned host %s, so the drain stops. That alone stops no evacuation; kubectl evacuator cancel %s does", d.host, d.host)
	}
	external := s.occupants(host.Evacuator)
	requestErr := d.requestAll(ctx, s, external)
	if lasting(requestErr) {
		return requestErr
	}
	if err := d.noteVMs(ctx, external); err != nil || len(external) > 0 {
		d.report.Pods = nil
		return errors.Join(requestErr, err)
	}
	if err := d.obstacles(s); err != nil {
		return err
	}
	return d.evictRest(ctx, s)
}

// obstacles believes a refusal only the second time, since kubectl also refuses a pod whose DaemonSet it could not read.
func (d *drainer) obstacles(s *survey) error {
	before := d.refused
	if d.refused = len(s.refusals) > 0; d.refused && !before {
		return errors.Join(s.refusals...)
	}
	if err := s.obstacles(d.deleteEmptyDirData); err != nil {
		return fmt.Errorf("the drain of host %s cannot go on: %w", d.host, err)
	}
	return nil
}
