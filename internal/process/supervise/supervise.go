// Package supervise keeps work running through outages and rotated
// kubeconfigs, so that neither needs a restart of the process.
package supervise

import (
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"

	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/internal/process/retry"
)

const (
	reloadEvery = 2 * time.Second
)

var backoff = retry.Backoff{First: 250 * time.Millisecond, Max: 10 * time.Second}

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
	failures := 0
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
			if backoff.Recovered(time.Since(startedAt)) {
				failures = 0
			}
			s.Log.Error(err, "Cannot run; retrying", "retryAfter", backoff.After(failures))
			retry.Sleep(runCtx, backoff.After(failures))
			failures++
		}
		stop()
		if kubeconfigs = <-rotated; ctx.Err() != nil {
			return nil //nolint:nilerr // Being told to stop is no failure.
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

// awaitRotation returns the current kubeconfigs if ctx ends first. It polls,
// because a mounted Secret changes by a swap of symbolic links that file watches miss.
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
		// Each on its own, so that one broken file cannot hold up the rotation of another.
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
