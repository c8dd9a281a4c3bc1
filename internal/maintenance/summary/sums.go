package summary

import (
	"cmp"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Sums adds up the history of a host, a tenant or a whole maintenance.
type Sums struct {
	// Moved is how often a VM has left a host. A VM that has left two hosts counts twice.
	Moved int `json:"moved"`
	// Forced is how many of those moves a deadline has cut short.
	Forced int `json:"forced"`
	// Outcomes divides Moved by how the VMs left, the most frequent first.
	Outcomes []OutcomeCount `json:"outcomes,omitempty"`
	// Waits are sorted with the longest first. They include the waits that still last.
	Waits []WaitTime `json:"waits,omitempty"`
}

// OutcomeCount is the number of VMs that have left in one way.
type OutcomeCount struct {
	Outcome v1alpha1.Outcome `json:"outcome"`
	Count   int              `json:"count"`
}

// WaitTime is how long VMs have waited for one reason, summed over the VMs.
type WaitTime struct {
	// Reason is empty for the waits whose reasons were merged.
	Reason  v1alpha1.Reason `json:"reason,omitempty"`
	Seconds int64           `json:"seconds"`
}

// Disrupts reports whether a VM that has left in this way may have taken its pods down with it, against its tenant's policy.
func Disrupts(outcome v1alpha1.Outcome) bool {
	return outcome == v1alpha1.OutcomeForced || outcome == v1alpha1.OutcomeCutOff || outcome == v1alpha1.OutcomeStopped
}

func (s *Sums) addMove(move v1alpha1.Move) {
	count := int(move.Count)
	if s.Moved += count; move.Outcome == v1alpha1.OutcomeForced {
		s.Forced += count
	}
	i := slices.IndexFunc(s.Outcomes, func(o OutcomeCount) bool { return o.Outcome == move.Outcome })
	if i < 0 {
		i, s.Outcomes = len(s.Outcomes), append(s.Outcomes, OutcomeCount{Outcome: move.Outcome})
	}
	s.Outcomes[i].Count += count
	slices.SortFunc(s.Outcomes, func(a, b OutcomeCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Outcome, b.Outcome))
	})
}

func (s *Sums) addWait(reason v1alpha1.Reason, seconds int64) {
	if seconds <= 0 {
		return
	}
	i := slices.IndexFunc(s.Waits, func(w WaitTime) bool { return w.Reason == reason })
	if i < 0 {
		i, s.Waits = len(s.Waits), append(s.Waits, WaitTime{Reason: reason})
	}
	s.Waits[i].Seconds += seconds
	slices.SortFunc(s.Waits, func(a, b WaitTime) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Reason, b.Reason))
	})
}
