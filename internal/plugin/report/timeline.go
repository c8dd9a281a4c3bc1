package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/summary"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

// maxTicks keeps the labels of the axis apart on a printed page.
const maxTicks = 7

const day = 24 * time.Hour

// tickSteps all divide a day or are whole days, so that the ticks fall on round times.
var tickSteps = []time.Duration{
	time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute,
	15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day,
}

// timeline places what has happened between the start of a maintenance and its end, or now.
type timeline struct {
	from, to time.Time
	// step is the time between two ticks of the axis.
	step time.Duration
}

// shape is a bar, a mark or a tick. Left and Width are percentages of the timeline.
type shape struct {
	Class, Label string
	Left, Width  float64
}

// newTimeline returns nil for a maintenance that has not started.
func newTimeline(m *summary.Maintenance) *timeline {
	if m.Ran == nil {
		return nil
	}
	t := &timeline{from: m.Ran.From.Time, to: endOf(m.Ran, m.AsOf.Time)}
	length := max(t.to.Sub(t.from), time.Second)
	t.to, t.step = t.from.Add(length), (length/maxTicks).Truncate(day)+day
	if i := slices.IndexFunc(tickSteps, func(step time.Duration) bool { return length <= maxTicks*step }); i >= 0 {
		t.step = tickSteps[i]
	}
	return t
}

func endOf(period *summary.Period, now time.Time) time.Time {
	if period.To == nil {
		return now
	}
	return period.To.Time
}

// percent stays within the timeline, although the caller's clock may be behind the hub's.
func (t *timeline) percent(moment time.Time) float64 {
	return min(max(100*moment.Sub(t.from).Seconds()/t.to.Sub(t.from).Seconds(), 0), 100)
}

// Ticks returns the labels of the axis.
func (t *timeline) Ticks() []shape {
	layout := "15:04"
	switch {
	case t.step < time.Minute:
		layout = time.TimeOnly
	case t.step >= day:
		layout = "Jan 2"
	case t.step > 3*time.Hour:
		layout = "Mon 15:04"
	}
	var ticks []shape
	for at := t.from.Add(t.step - 1).Truncate(t.step); !at.After(t.to); at = at.Add(t.step) {
		ticks = append(ticks, shape{Label: at.UTC().Format(layout), Left: t.percent(at)})
	}
	return ticks
}

// Shapes returns a host's bars, and after them the marks that are drawn on top.
func (t *timeline) Shapes(h *summary.Host) []shape {
	var shapes []shape
	bar := func(class, label string, from, to time.Time) {
		label = fmt.Sprintf("%s: %s, from %s", label, render.Seconds(int64(max(to.Sub(from), 0).Round(time.Second).Seconds())), dateTime(from))
		shapes = append(shapes, shape{"bar " + class, label, t.percent(from), max(t.percent(to)-t.percent(from), 0)})
	}
	if h.Skipped != nil {
		bar("skipped", "Drain that was given up", h.Skipped.StartedAt.Time, h.Skipped.EndedAt.Time)
	}
	if h.Drain != nil {
		bar("drain", "Drain", h.Drain.From.Time, endOf(h.Drain, t.to))
	}
	if h.Work != nil {
		bar("work", "Work", h.Work.From.Time, endOf(h.Work, t.to))
	}
	var disrupted []shape
	for _, share := range h.Tenants {
		for _, move := range share.Moves {
			if move.At == nil {
				continue
			}
			mark := shape{Class: "mark move", Label: fmt.Sprintf("%s/%s: %s", move.Namespace, move.VM, move.Outcome), Left: t.percent(move.At.Time)}
			if summary.Disrupts(move.Outcome) {
				mark.Class = "mark disrupted"
				disrupted = append(disrupted, mark)
			} else {
				shapes = append(shapes, mark)
			}
		}
	}
	if shapes = append(shapes, disrupted...); h.Phase == v1alpha1.HostFailed && h.FinishedAt != nil {
		shapes = append(shapes, shape{Class: "mark failed", Label: "Failed: " + string(h.Reason), Left: t.percent(h.FinishedAt.Time)})
	}
	return shapes
}

func dateTime(moment time.Time) string { return moment.UTC().Format(time.DateTime) }
