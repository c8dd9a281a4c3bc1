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

func awaitWindow(t *Turn) Result {
	opening := t.Policy.Windows.NextOpen(t.Now)
	if t.Overdue || !opening.After(t.Now) {
		return Result{}
	}
	return t.waitWithinDeadline(opening, v1alpha1.ReasonOutsideWindow,
		"The next window of policy %s opens at %s", t.Policy.Name, opening.Format(time.RFC3339))
}

func awaitNodeHold(t *Turn) Result {
	value, held := t.Node.Annotations[v1alpha1.HoldUntilAnnotation]
	if !held {
		return Result{}
	}
	return awaitHolds(t, map[string]string{"Node " + t.Node.Name: value})
}

func awaitPodHolds(t *Turn) Result {
	if t.Workload == nil {
		return Result{Needs: snapshot.PartWorkload}
	}
	return awaitHolds(t, t.Workload.Holds)
}

// awaitHolds waits for the latest hold. One that cannot be read holds too: its author meant to.
func awaitHolds(t *Turn, holds map[string]string) Result {
	if t.Overdue {
		return Result{}
	}
	latest, latestHolder := t.Now, ""
	for _, holder := range slices.Sorted(maps.Keys(holds)) {
		end, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(holds[holder])))
		if err != nil {
			return t.waitWithinDeadline(time.Time{}, v1alpha1.ReasonInvalidAnnotation,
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
	return t.waitWithinDeadline(latest, v1alpha1.ReasonHeld, "%s holds the drain until %s", latestHolder, phrase.Time(latest))
}

// waitWithinDeadline is for waits that the deadline ends. A zero end is open.
func (t *Turn) waitWithinDeadline(end time.Time, reason v1alpha1.Reason, format string, args ...any) Result {
	result := Wait(reason, format, args...).until(end)
	if deadline := t.Status.Deadline; deadline != nil && (end.IsZero() || deadline.Time.Before(end)) {
		result.Message += "; the deadline ends this wait at " + phrase.Time(deadline.Time)
		result.Until = deadline.Time
	}
	return result
}
