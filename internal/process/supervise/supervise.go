// Package supervise restarts a program's managers after an outage or a change of a
// kubeconfig, so that neither needs a restart of the process.
package supervise

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/evacuator/evacuator/internal/process/kubeconfig"
)

const (
	reloadEvery = 2 * time.Second
	// After a run that lasted this long, the backoff starts over.
	resetBackoffAfter = 20 * time.Second
)

var initialBackoff = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: math.MaxInt, Cap: 10 * time.Second}

// Supervisor runs Work again whenever it fails or a kubeconfig changes.
type Supervisor struct {
	Sources []kubeconfig.Source
	// Work gets the kubeconfigs in the order of Sources, and runs until its context ends.
	Work func(context.Context, []*kubeconfig.Kubeconfig) error
	// Fatal says which of Work's errors end the supervisor.
	Fatal func(error) bool
	Log   logr.Logger
}

// Run returns nil once ctx ends. A kubeconfig that cannot be loaded is fatal only at the start.
func (s *Supervisor) Run(ctx context.Context) error {
	kubeconfigs, err := s.load()
	if err != nil {
		return err
	}
	backoff := initialBackoff
	for {
		runCtx, stop := context.WithCancel(ctx)
		rotated := make(chan []*kubeconfig.Kubeconfig, 1)
		go func(current []*kubeconfig.Kubeconfig) {
			rotated <- s.awaitRotation(runCtx, current)
			stop()
		}(kubeconfigs)

		startedAt := time.Now()
		err := s.Work(runCtx, kubeconfigs)
		if runCtx.Err() == nil {
			if s.Fatal(err) {
				stop()
				return err
			}
			if time.Since(startedAt) > resetBackoffAfter {
				backoff = initialBackoff
			}
			s.Log.Error(err, "Cannot run; retrying", "retryAfter", backoff.Duration)
			select {
			case <-runCtx.Done():
			case <-time.After(backoff.Step()):
			}
		}
		stop()
		if kubeconfigs = <-rotated; ctx.Err() != nil {
			return nil //nolint:nilerr // Being told to stop is not a failure.
		}
	}
}

func (s *Supervisor) load() ([]*kubeconfig.Kubeconfig, error) {
	var kubeconfigs []*kubeconfig.Kubeconfig
	for _, source := range s.Sources {
		loaded, err := source.Load()
		if err != nil {
			return nil, err
		}
		kubeconfigs = append(kubeconfigs, loaded)
	}
	return kubeconfigs, nil
}

// awaitRotation returns the new kubeconfigs once one has changed, or the current ones if ctx ends first.
// It polls, because the kubelet updates a mounted Secret by swapping symbolic links, which file watches miss.
func (s *Supervisor) awaitRotation(ctx context.Context, current []*kubeconfig.Kubeconfig) []*kubeconfig.Kubeconfig {
	ticker := time.NewTicker(reloadEvery)
	defer ticker.Stop()
	latest, reported := slices.Clone(current), make([]string, len(current))
	for slices.Equal(latest, current) {
		select {
		case <-ctx.Done():
			return current
		case <-ticker.C:
		}
		// Load each file separately, so that a broken one cannot hold up the rotation of another.
		for i, source := range s.Sources {
			loaded, err := source.Load()
			if err != nil {
				if err.Error() != reported[i] {
					s.Log.Error(err, "Keeping the kubeconfig that was loaded last")
				}
				reported[i] = err.Error()
				continue
			}
			reported[i] = ""
			if loaded.Fingerprint != current[i].Fingerprint {
				s.Log.Info("Reconnecting with a changed kubeconfig", "role", source.Cluster)
				latest[i] = loaded
			}
		}
	}
	return latest
}
