package order

import (
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

// NotBefore returns the next moment at which startAt and the windows let a host begin, which may be now.
// It ignores windows that are invalid. Those let no host begin, and the maintenance's status says so.
func NotBefore(m *v1alpha1.HostMaintenance, now time.Time) time.Time {
	if m.Spec.StartAt != nil && m.Spec.StartAt.After(now) {
		now = m.Spec.StartAt.Time
	}
	windows, _ := policy.ParseWindows(m.Spec.Windows)
	return windows.NextOpen(now)
}
