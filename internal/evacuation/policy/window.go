package policy

import (
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // The image has no time zone files.

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Every window opens within a week of any moment; one more day covers changes of offset.
const daysToSearch = 8

// weekdays is indexed by time.Weekday.
var weekdays = []v1alpha1.Weekday{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}

// Schedule is a set of windows. An empty one is always open.
type Schedule []window

type window struct {
	days         []v1alpha1.Weekday
	hour, minute int
	duration     time.Duration
	location     *time.Location
}

// ParseWindows checks the windows of a policy. Its error names the field.
func ParseWindows(windows []v1alpha1.Window) (Schedule, error) {
	var schedule Schedule
	for i, w := range windows {
		location, err := time.LoadLocation(w.TimeZone)
		// "Local" would depend on where the manager happens to run.
		if err != nil || w.TimeZone == "Local" {
			return nil, fmt.Errorf("spec.windows[%d].timeZone: %s is not a known time zone; use an IANA name such as Europe/Berlin", i, phrase.Quote(w.TimeZone))
		}
		start, err := time.Parse("15:04", w.Start)
		if err != nil {
			return nil, fmt.Errorf("spec.windows[%d].start: %s is not a time of day; use HH:MM", i, phrase.Quote(w.Start))
		}
		// A window that never opens would leave the schedule as good as empty, and so always open.
		if slices.ContainsFunc(w.Days, func(day v1alpha1.Weekday) bool { return !slices.Contains(weekdays, day) }) {
			return nil, fmt.Errorf("spec.windows[%d].days: use Mon, Tue, Wed, Thu, Fri, Sat or Sun", i)
		}
		schedule = append(schedule, window{w.Days, start.Hour(), start.Minute(), w.Duration.Duration, location})
	}
	return schedule, nil
}

// NextOpen returns now if a window is open, and otherwise the next opening.
func (s Schedule) NextOpen(now time.Time) time.Time {
	var next time.Time
	for _, w := range s {
		for _, opening := range w.openingsAround(now) {
			switch {
			case !opening.After(now) && now.Sub(opening) < w.duration:
				return now
			case opening.After(now) && (next.IsZero() || opening.Before(next)):
				next = opening
			}
		}
	}
	if next.IsZero() {
		return now
	}
	return next
}

// LongestGap returns the longest wait for a window, in a week without a change of the clocks.
func (s Schedule) LongestGap() time.Duration {
	week := time.Date(2027, time.January, 11, 0, 0, 0, 0, time.UTC)
	var longest time.Duration
	for _, w := range s {
		for _, opening := range w.openingsAround(week) {
			closing := opening.Add(w.duration)
			longest = max(longest, s.NextOpen(closing).Sub(closing))
		}
	}
	return longest
}

func (w window) openingsAround(now time.Time) []time.Time {
	var openings []time.Time
	year, month, day := now.In(w.location).Date()
	for offset := -daysToSearch; offset <= daysToSearch; offset++ {
		wallClock := time.Date(year, month, day+offset, w.hour, w.minute, 0, 0, time.UTC)
		if len(w.days) == 0 || slices.Contains(w.days, weekdays[wallClock.Weekday()]) {
			openings = append(openings, inLocation(wallClock, w.location))
		}
	}
	return openings
}

// inLocation finds the moment at which a location's clocks show a wall-clock
// time. time.Date leaves daylight-saving nights open, so this follows iCalendar:
// a repeated time means its first occurrence, and a skipped one moves forward by the gap.
func inLocation(wallClock time.Time, location *time.Location) time.Time {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(location).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wallClock.AddDate(0, 0, -1)), offsetAt(wallClock.AddDate(0, 0, 1))
	for _, offset := range []time.Duration{before, after} {
		if moment := wallClock.Add(-offset); offsetAt(moment) == offset {
			return moment.In(location)
		}
	}
	return wallClock.Add(-before).In(location)
}
