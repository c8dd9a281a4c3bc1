// Package world is a user cluster and an infra cluster in memory: two API servers, and the controllers of
// Kubernetes, KubeVirt and machine-controller as far as an evacuation meets them.
//
// Nothing in it runs by itself. All is an entry of one Agenda, and every delay and choice comes from one seed.
package world

import (
	"math/rand/v2"
	"slices"
	"sort"
	"time"
)

// Agenda is what is yet to happen. It sleeps, so it belongs in a testing/synctest bubble.
type Agenda struct {
	*rand.Rand
	// entries has the latest first.
	entries []entry
}

type entry struct {
	at     time.Time
	happen func()
}

// NewAgenda returns an empty Agenda.
func NewAgenda(seed uint64) *Agenda { return &Agenda{Rand: rand.New(rand.NewPCG(seed, 0))} }

// Between draws a duration.
func (a *Agenda) Between(least, most time.Duration) time.Duration {
	return least + time.Duration(a.Int64N(int64(most-least)+1))
}

// Chance is true in so many of a hundred cases.
func (a *Agenda) Chance(percent int) bool { return a.IntN(100) < percent }

// Pick draws one of the choices.
func Pick[T any](a *Agenda, choices ...T) T { return choices[a.IntN(len(choices))] }

// After adds an entry. Of two for the same time, the one that was added first happens first.
func (a *Agenda) After(delay time.Duration, happen func()) {
	at := time.Now().Add(delay)
	i := sort.Search(len(a.entries), func(i int) bool { return !a.entries[i].at.After(at) })
	a.entries = slices.Insert(a.entries, i, entry{at, happen})
}

// Next waits until an entry is due, and returns it. The clock always moves, so times show the order of all that happens.
func (a *Agenda) Next() func() {
	next := a.entries[len(a.entries)-1]
	a.entries = a.entries[:len(a.entries)-1]
	time.Sleep(max(time.Until(next.at), time.Nanosecond))
	return next.happen
}
