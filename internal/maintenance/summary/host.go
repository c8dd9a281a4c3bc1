package summary

import (
	"cmp"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Host is the progress and the history of one host. Fields that a v1alpha1.HostStatus has too mean the same here.
type Host struct {
	Name    string                     `json:"name"`
	Phase   v1alpha1.HostPhase         `json:"phase"`
	Reason  v1alpha1.MaintenanceReason `json:"reason,omitempty"`
	Message string                     `json:"message,omitempty"`
	// Drain is the latest attempt to drain the host, unless that was skipped.
	Drain *Period `json:"drain,omitempty"`
	// Work lasts from when the host was empty until it was done or had failed.
	Work       *Period                   `json:"work,omitempty"`
	FinishedAt *v1alpha1.Instant         `json:"finishedAt,omitempty"`
	Skipped    *v1alpha1.SkippedAttempts `json:"skipped,omitempty"`
	// ForceAt and Leaving are set while the host is Draining.
	ForceAt *v1alpha1.Instant    `json:"forceAt,omitempty"`
	Leaving []v1alpha1.LeavingVM `json:"leaving,omitempty"`
	Sums
	Tenants []*Share `json:"tenants,omitempty"`
	// Merged is true if names of VMs, tenants or reasons were dropped from the host's history.
	Merged bool `json:"merged,omitempty"`
}

// Share is one tenant's part of a host's history.
type Share struct {
	// Namespace is empty for the tenants whose entries were merged.
	Namespace string `json:"namespace,omitempty"`
	Sums
	Moves []v1alpha1.Move `json:"moves,omitempty"`
}

// Period is a stretch of time. One that still lasts is counted up to the time of the summary.
type Period struct {
	From    v1alpha1.Instant  `json:"from"`
	To      *v1alpha1.Instant `json:"to,omitempty"`
	Seconds int64             `json:"seconds"`
}

func newPeriod(from, to *v1alpha1.Instant, now time.Time) *Period {
	if from == nil {
		return nil
	}
	if to != nil {
		now = to.Time
	}
	return &Period{From: *from, To: to, Seconds: secondsBetween(from.Time, now)}
}

// secondsBetween is never negative, although the caller's clock may be behind the hub's.
func secondsBetween(from, to time.Time) int64 {
	return int64(max(to.Sub(from), 0).Round(time.Second).Seconds())
}

// newHost returns the host with no history yet.
func newHost(status *v1alpha1.HostStatus, now time.Time) *Host {
	h := &Host{
		Name: status.Name, Phase: status.Phase, Reason: status.Reason, Message: status.Message, FinishedAt: status.FinishedAt, Skipped: status.Skipped,
		Drain: newPeriod(status.StartedAt, cmp.Or(status.EmptyAt, status.FinishedAt), now), Work: newPeriod(status.EmptyAt, status.FinishedAt, now),
	}
	if status.Drain != nil {
		h.ForceAt, h.Leaving = status.Drain.ForceAt, status.Drain.VMs
	}
	h.Merged = slices.ContainsFunc(status.Moves, func(m v1alpha1.Move) bool { return m.VM == "" }) ||
		slices.ContainsFunc(status.Waits, func(w v1alpha1.Wait) bool { return w.Namespace == "" || w.Reason == "" })
	return h
}

// compareHosts puts the hosts in the order in which they last began, and then those that have not.
func compareHosts(a, b *Host) int {
	began := func(h *Host) time.Time {
		switch {
		case h.Drain != nil:
			return h.Drain.From.Time
		case h.Skipped != nil:
			return h.Skipped.StartedAt.Time
		default:
			return time.Time{}
		}
	}
	return cmp.Or(emptyLast(began(a).IsZero(), began(b).IsZero()), began(a).Compare(began(b)), cmp.Compare(a.Name, b.Name))
}

func compareNamespaces(a, b string) int {
	return cmp.Or(emptyLast(a == "", b == ""), cmp.Compare(a, b))
}

func emptyLast(aEmpty, bEmpty bool) int {
	switch {
	case aEmpty == bEmpty:
		return 0
	case aEmpty:
		return 1
	default:
		return -1
	}
}
