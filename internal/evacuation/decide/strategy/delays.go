package strategy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/phrase"
)

func awaitWindow(e *Evaluation) Result {
	opening := e.Policy.Windows.NextOpen(e.Now)
	if e.Overdue || !opening.After(e.Now) {
		return Result{}
	}
	return e.waitWithinDeadline(opening, v1alpha1.ReasonOutsideWindow,
		"The next window of policy %s opens at %s", e.Policy.Name, opening.Format(time.RFC3339))
}

func awaitNodeHold(e *Evaluation) Result {
	value, held := e.Node.Annotations[v1alpha1.HoldUntilAnnotation]
	if !held {
		return Result{}
	}
	return awaitHolds(e, map[string]string{"Node " + e.Node.Name: value})
}

func awaitPodHolds(e *Evaluation) Result {
	if e.Workload == nil {
		return Result{Needs: snapshot.PartWorkload}
	}
	return awaitHolds(e, e.Workload.Holds)
}

// awaitHolds waits for the hold that ends last. A hold whose time cannot be read holds too, since its
// author meant it to.
func awaitHolds(e *Evaluation, holds map[string]string) Result {
	if e.Overdue {
		return Result{}
	}
	latest, latestHolder := e.Now, ""
	for _, holder := range slices.Sorted(maps.Keys(holds)) {
		end, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(holds[holder])))
		if err != nil {
			return e.waitWithinDeadline(time.Time{}, v1alpha1.ReasonInvalidAnnotation,
				"%s has %s=%s, which is not an RFC 3339 time; write it like 2027-01-09T04:00:00Z, or remove it",
				holder, v1alpha1.HoldUntilAnnotation, phrase.Quote(holds[holder]))
		}
		if end.After(latest) {
			latest, latestHolder = end, holder
		}
	}
	if latestHolder == "" {
		return Result{}
	}
	return e.waitWithinDeadline(latest, v1alpha1.ReasonHeld, "%s holds the drain until %s", latestHolder, phrase.Time(latest))
}

// waitWithinDeadline returns a wait that the deadline cuts short. A zero end means that it has no end of
// its own.
func (e *Evaluation) waitWithinDeadline(end time.Time, reason v1alpha1.Reason, format string, args ...any) Result {
	result := Wait(reason, format, args...).until(end)
	if deadline := e.Status.Deadline; deadline != nil && (end.IsZero() || deadline.Time.Before(end)) {
		result.Message += "; the deadline ends this wait at " + phrase.Time(deadline.Time)
		result.Until = deadline.Time
	}
	return result
}
