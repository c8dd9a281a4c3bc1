package drain

import (
	"context"
	"errors"
	"time"

	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Passes follow each other quickly while things change, and slow down over a long wait.
const (
	shortestInterval = 200 * time.Millisecond
	longestInterval  = 2 * time.Second
)

var errTimeout = errors.New("timed out")

// follow runs passes and shows their progress until the drain ends, times out or is interrupted.
func follow(ctx context.Context, drainer *hostdrain.Drainer, timeout time.Duration, report *Report, live *output.Live) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
	}
	var state hostdrain.State
	for interval := shortestInterval; ; interval = min(interval*5/4, longestInterval) {
		result, err := drainer.Pass(ctx, &state)
		if result != nil {
			report.setProgress(result)
		}
		if ctx.Err() != nil {
			return stopped(ctx, drainer.Host, timeout)
		}
		if hostdrain.IsPermanent(err) {
			return withExitCode(err)
		}
		report.setFault(err, drainer.Clock.Now())
		changed, err := live.Show(report, report.now)
		if err != nil || report.Drained {
			return err
		}
		if changed {
			interval = shortestInterval
		}
		select {
		case <-ctx.Done():
			return stopped(ctx, drainer.Host, timeout)
		case <-time.After(interval):
		}
	}
}

// withExitCode gives a drain's error the exit code that the help text promises.
func withExitCode(err error) error {
	if uncordoned, found := errors.AsType[*hostdrain.UncordonedError](err); found {
		return exit.Errorf(exit.CalledOff, "%w. The evacuations go on; to stop them, run kubectl evacuator cancel %s", err, uncordoned.Host)
	}
	if _, found := errors.AsType[*hostdrain.WithdrawnError](err); found {
		return &exit.Error{Code: exit.CalledOff, Err: err}
	}
	if _, found := errors.AsType[*hostdrain.BlockedError](err); found {
		return &exit.Error{Code: exit.Attention, Err: err}
	}
	return err
}

func stopped(ctx context.Context, hostName string, timeout time.Duration) error {
	code, how := exit.Interrupted, "interrupted"
	if errors.Is(context.Cause(ctx), errTimeout) {
		code, how = exit.TimedOut, "timed out after "+timeout.String()
	}
	return exit.Errorf(code, "%s; host %s stays cordoned and its evacuations go on. Run the drain again to resume, or kubectl evacuator cancel %s --uncordon to stop them", how, hostName, hostName)
}
