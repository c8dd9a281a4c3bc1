package output

import (
	"fmt"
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
