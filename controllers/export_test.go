package controllers

import (
	"time"

	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// WithoutRechecks lets a test show that a watch wakes the reconciler, and not its timer.
func WithoutRechecks(options *Options) {
	options.decide = func(s *snapshot.Snapshot, now time.Time) decide.Decision {
		decision := decide.Next(s, now)
		decision.RecheckAfter = time.Hour
		return decision
	}
}

// WithReadsFreshFor shortens the time within which a step must be sent.
func WithReadsFreshFor(limit time.Duration) func(*Options) {
	return func(options *Options) { options.freshFor = limit }
}
