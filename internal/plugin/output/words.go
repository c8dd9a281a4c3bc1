package output

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Count formats a number with its noun, such as "1 VM" or "3 VMs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Span formats a length of time as kubectl formats ages. A negative one, from clock skew, is shown as 0s.
func Span(from, to time.Time) string {
	return duration.HumanDuration(max(to.Sub(from), 0))
}

// Relative formats a moment as "in 5m" or "5m ago".
func Relative(moment, now time.Time) string {
	if moment.After(now) {
		return "in " + Span(now, moment)
	}
	return Span(moment, now) + " ago"
}

// Moment formats a time for the person who typed it: in its own zone, and with the day of the week.
func Moment(t time.Time) string {
	name, _ := t.Zone()
	if name == "UTC" {
		return t.Format("Mon 2006-01-02 15:04:05 UTC")
	}
	return t.Format("Mon 2006-01-02 15:04:05 ") + strings.TrimSpace(name+t.Format(" (-07:00)"))
}
