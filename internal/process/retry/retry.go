// Package retry paces work that starts again for as long as the process runs.
package retry

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Backoff doubles from First to Max.
type Backoff struct{ First, Max time.Duration }

// After returns the delay that follows so many earlier failures.
func (b Backoff) After(failures int) time.Duration { return min(b.First<<min(failures, 10), b.Max) }

// Recovered reports whether a run has lasted long enough for the failures before it to be forgotten.
func (b Backoff) Recovered(ranFor time.Duration) bool { return ranFor > 2*b.Max }

// Sleep returns false if ctx ends first. Its jitter keeps a fleet from acting in step.
func Sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait.Jitter(delay, 0.1)):
		return true
	}
}
