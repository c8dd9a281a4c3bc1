package budget

import (
	"cmp"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// Replacement returns the member that is paired with Self, or else the unpaired one that Self should take.
func (p *Pool) Replacement(now time.Time) (Member, bool) {
	replacement, found := p.replacements(now)[p.Self.Name]
	return replacement, found
}

// replacements assigns at most one new Machine to each detached member, by VMI name. Nothing links a new
// Machine to the one that it replaces, so the first to serve goes to the first in the queue.
func (p *Pool) replacements(now time.Time) map[string]Member {
	replacements := map[string]Member{}
	var free []Member
	for _, m := range p.Others {
		if paired := undo.PairedWith(m.Node); paired != "" {
			if !p.hasRuledOut(paired, m) {
				replacements[paired] = m
			}
		} else if m.Serves() && p.Available(m, now) && attached(m) {
			free = append(free, m)
		}
	}
	for _, waiting := range p.waitingForReplacement() {
		if _, paired := replacements[waiting.Name]; paired {
			continue
		}
		newcomers := undo.DetachedOf(waiting.Machine).Newcomers
		if i := slices.IndexFunc(free, func(m Member) bool { return newcomers.Include(m.Machine) }); i >= 0 {
			replacements[waiting.Name] = free[i]
			free = slices.Delete(free, i, i+1)
		}
	}
	return replacements
}

// hasRuledOut reports whether the named member's Machine notes that this replacement has gone to another member.
// The two can be paired all the same, if the pairing was decided just before that note was written.
func (p *Pool) hasRuledOut(name string, replacement Member) bool {
	return replacement.Machine != nil && slices.ContainsFunc(append([]Member{p.Self}, p.Others...), func(m Member) bool {
		if m.Name != name {
			return false
		}
		detached := undo.DetachedOf(m.Machine)
		return detached != nil && slices.Contains(detached.Newcomers.Except, replacement.Machine.Name)
	})
}

// waitingForReplacement returns the detached members in the order in which they get new nodes. A member whose
// Evacuation has been deleted comes first: the manager will recreate that, and its set has made a new Machine for it too.
func (p *Pool) waitingForReplacement() []Member {
	detached := Filter(append([]Member{p.Self}, p.Others...), func(m Member) bool { return undo.DetachedOf(m.Machine) != nil })
	queued := Filter(detached, func(m Member) bool { return m.uses(v1alpha1.StrategyReplace) })
	slices.SortFunc(queued, func(a, b Member) int { return Compare(a.Record, b.Record) })
	return append(Filter(detached, func(m Member) bool { return m.Record == nil }), queued...)
}

func attached(m Member) bool {
	return m.Machine.Alive() && undo.DetachedOf(m.Machine) == nil
}

// BeingReplaced returns those of the new Machines that have been detached themselves, unless Self could be
// their replacement.
func (p *Pool) BeingReplaced(newcomers undo.Newcomers) []Member {
	return Filter(p.Others, func(m Member) bool {
		detached := undo.DetachedOf(m.Machine)
		return detached != nil && newcomers.Include(m.Machine) && !detached.Newcomers.Include(p.Self.Machine)
	})
}

// Unpaired returns the newcomers that are no other member's replacement, the newest first.
func (p *Pool) Unpaired(newcomers undo.Newcomers) []Member {
	unpaired := Filter(p.Others, func(m Member) bool {
		paired := undo.PairedWith(m.Node)
		return attached(m) && newcomers.Include(m.Machine) && (paired == "" || paired == p.Self.Name)
	})
	slices.SortFunc(unpaired, func(a, b Member) int {
		return cmp.Or(b.Machine.CreationTimestamp.Compare(a.Machine.CreationTimestamp.Time), falseFirst(a.Serves(), b.Serves()), cmp.Compare(a.Name, b.Name))
	})
	return unpaired
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

// Newcomers returns the Machines that may replace Self if it is detached now: all future ones, and those
// that were created for other evacuations and are not in use yet. Replacements are interchangeable, so
// those evacuations may likewise use, or give back, the one that is created for Self.
func (p *Pool) Newcomers() undo.Newcomers {
	newcomers, spare := undo.Newcomers{From: p.Self.Machine.CreationTimestamp}, p.spareTest()
	for _, m := range p.Others {
		if newcomers.From.Before(&m.Machine.CreationTimestamp) {
			newcomers.From = m.Machine.CreationTimestamp
		}
	}
	for _, m := range Filter(p.Others, spare) {
		if m.Machine.CreationTimestamp.Before(&newcomers.From) {
			newcomers.From = m.Machine.CreationTimestamp
		}
	}
	for _, m := range append([]Member{p.Self}, p.Others...) {
		if !spare(m) && !m.Machine.CreationTimestamp.Before(&newcomers.From) {
			newcomers.Except = append(newcomers.Except, m.Machine.Name)
		}
	}
	return newcomers
}

// spareTest returns a function that reports whether a member is a replacement for a Machine that still
// exists.
func (p *Pool) spareTest() func(Member) bool {
	var others []undo.Newcomers
	alive := map[string]bool{}
	for _, m := range p.Others {
		alive[m.Name] = m.Machine.Alive()
		if detached := undo.DetachedOf(m.Machine); detached != nil {
			others = append(others, detached.Newcomers)
		}
	}
	return func(m Member) bool {
		if paired := undo.PairedWith(m.Node); paired != "" {
			return alive[paired]
		}
		return undo.GivenBackBy(m.Machine) != "" || slices.ContainsFunc(others, func(n undo.Newcomers) bool { return n.Include(m.Machine) })
	}
}
