package controllers

import (
	"context"
	"fmt"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/metrics"
)

// Attempts that are not steps.
const (
	reading   = "read the clusters"
	recording = "record the evacuation"
	// recordingIntent is the attempt to store what a step depends on, in a field that the CRD lacks.
	recordingIntent = "record the intent"
)

const (
	// A failure that repeats this often, and for this long, is no lost race or passing error.
	lastingRepeats = 3
	lastingAfter   = 3 * time.Second
)

// failureStreak is the failures in a row of one attempt for one VMI.
type failureStreak struct {
	attempt           string
	count             int
	since, rewordedAt time.Time
	// unrecorded is set while the failure cannot be shown in an Evacuation.
	unrecorded v1alpha1.Reason
}

func (s failureStreak) lasting(now time.Time) bool {
	return s.count >= lastingRepeats && now.Sub(s.since) >= lastingAfter
}

func (s failureStreak) backoff() time.Duration {
	delay := min(firstRetry<<min(s.count-1, 10), decide.MaxRecheck)
	if s.attempt == recording {
		return max(delay, soon) // The write that we lost to has an event of its own.
	}
	return delay
}

// failureLog has the failureStreak of each VMI whose last reconcile failed. It tells the metrics, the
// readiness probe and the VMI of the failures that no Evacuation shows. It is only in memory, since a
// fault that outlives a restart is met again within seconds.
type failureLog struct {
	metrics *metrics.Metrics
	onFault func(error)

	mu      sync.Mutex
	streaks map[string]failureStreak
	// statusQueue wakes the statusAnnotationReconciler, once that runs.
	statusQueue queue
}

func (l *failureLog) of(vmiName string) failureStreak {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.streaks[vmiName]
}

func (l *failureLog) add(vmiName, attempt string, now time.Time) failureStreak {
	l.mu.Lock()
	defer l.mu.Unlock()
	streak := l.streaks[vmiName]
	if streak.attempt != attempt {
		streak = failureStreak{attempt: attempt, since: now, unrecorded: streak.unrecorded}
	}
	streak.count++
	l.streaks[vmiName] = streak
	return streak
}

// mayReword is true at most once in decide.MaxRecheck.
func (l *failureLog) mayReword(vmiName string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	streak := l.streaks[vmiName]
	if now.Sub(streak.rewordedAt) < decide.MaxRecheck {
		return false
	}
	streak.rewordedAt = now
	l.streaks[vmiName] = streak
	return true
}

func (l *failureLog) setUnrecorded(vmiName string, reason v1alpha1.Reason) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if streak := l.streaks[vmiName]; streak.unrecorded != reason {
		streak.unrecorded = reason
		l.streaks[vmiName] = streak
		l.publish(vmiName)
	}
}

// clear ends the VMI's streak.
func (l *failureLog) clear(vmiName string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	streak := l.streaks[vmiName]
	if delete(l.streaks, vmiName); streak.unrecorded != "" {
		l.publish(vmiName)
	}
}

// clearAll is for when the controllers stop, since the metrics and the probe outlive them.
func (l *failureLog) clearAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.streaks)
	l.publish()
}

func (l *failureLog) publish(changedVMIs ...string) {
	counts := map[v1alpha1.Reason]int{}
	for _, streak := range l.streaks {
		counts[streak.unrecorded]++
	}
	l.metrics.SetUnrecorded(counts)
	var fault error
	for _, reason := range metrics.UnrecordedReasons {
		if counts[reason] > 0 {
			fault = fmt.Errorf("%s: %d evacuation(s) cannot be recorded in the user cluster; the log has the error", reason, counts[reason])
		}
	}
	l.onFault(fault)
	if l.statusQueue != nil {
		for _, request := range requestsFor(changedVMIs...) {
			l.statusQueue.Add(request)
		}
	}
}

// changes has an event for each VMI whose unrecorded reason changes.
func (l *failureLog) changes() source.Source {
	return source.Func(func(_ context.Context, q queue) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.statusQueue = q
		return nil
	})
}
