// Package ledger remembers which works one agent holds, and works out what it is owed.
//
// A stream compares its ledger with the works as they are now, and queues no
// events. So an agent that falls behind costs one entry per work however much
// it misses, and then gets only the latest of each.
package ledger

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/delivery/wire"
)

// NameWait is how long an agent has to name a work that no longer exists.
//
// A resync lists only UIDs, but agents find a work's objects by its name: told
// to delete a bare UID, they report success and leave the objects.
const NameWait = 5 * time.Second

// Ledger is not safe for concurrent use. Its zero value is an agent that holds nothing.
type Ledger struct {
	held map[types.UID]*entry
	// resyncing is true from a resync until all of its answers are sent.
	resyncing bool
}

type entry struct {
	metav1.ObjectMeta
	// claimed is true while only the generation is known, from a resync.
	claimed bool
	// askedAt is when the agent was asked for the name.
	askedAt time.Time
}

// Item is one work to send.
type Item struct {
	Action wire.Action
	UID    types.UID
	// Name may be empty for a removed work.
	Name       string
	Generation int64
}

// Due is what an agent is owed, in the order of sending.
type Due struct {
	// Works exist, and are news to the agent.
	Works []Item
	// Removed no longer exist.
	Removed []Item
	// Unnamed no longer exist either, and the agent is to be asked for their names.
	Unnamed []types.UID
}

// Changed reports whether two states of a work differ in anything that an agent is told of.
func Changed(before, after *metav1.ObjectMeta) bool {
	return before.UID != after.UID || before.Generation != after.Generation || !before.DeletionTimestamp.Equal(after.DeletionTimestamp) ||
		!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations)
}

// Resync takes the agent's word for what it holds.
func (l *Ledger) Resync(generations map[types.UID]int64) {
	l.held, l.resyncing = make(map[types.UID]*entry, len(generations)), true
	for uid, generation := range generations {
		l.held[uid] = &entry{ObjectMeta: metav1.ObjectMeta{UID: uid, Generation: generation}, claimed: true}
	}
}

// Stray is a work that does not exist, and that an agent has reported on.
type Stray struct {
	Name     string
	Deleting bool
}

// Found notes a stray.
func (l *Ledger) Found(uid types.UID, stray Stray) {
	known := l.held[uid]
	switch {
	case stray.Deleting && known != nil && known.Name == "":
		delete(l.held, uid)
	case stray.Deleting:
		// Agents confirm each deletion, so to answer this with another would never end.
	case known != nil && known.Name == "":
		known.Name = stray.Name
	case known == nil && len(l.held) < wire.MaxWorks:
		l.put(&entry{ObjectMeta: metav1.ObjectMeta{UID: uid, Name: stray.Name}})
	}
}

// Compare returns what is due. The works must have been listed after the last Resync.
func (l *Ledger) Compare(works []metav1.PartialObjectMetadata, now time.Time) Due {
	var due Due
	existing, taken := map[types.UID]bool{}, map[string]bool{}
	for i := range works {
		work := &works[i].ObjectMeta
		existing[work.UID], taken[work.Name] = true, true
		if action := l.actionFor(work); action != "" {
			due.Works = append(due.Works, Item{Action: action, UID: work.UID, Name: work.Name, Generation: work.Generation})
		}
	}
	for _, uid := range slices.Sorted(maps.Keys(l.held)) {
		held := l.held[uid]
		switch {
		case existing[uid]:
		case held.Name == "" && held.askedAt.IsZero():
			due.Unnamed = append(due.Unnamed, uid)
		case held.Name != "" || now.Sub(held.askedAt) >= NameWait:
			due.Removed = append(due.Removed, held.removal(taken))
		}
	}
	return due
}

// actionFor returns "" if the agent is up to date.
func (l *Ledger) actionFor(work *metav1.ObjectMeta) wire.Action {
	held := l.held[work.UID]
	if held != nil && held.claimed && held.Generation == work.Generation && work.DeletionTimestamp == nil {
		l.Sent(work)
		return ""
	}
	switch {
	case held != nil && !held.claimed && !Changed(&held.ObjectMeta, work):
		return ""
	case l.resyncing:
		return wire.ResyncAnswer
	case held == nil:
		return wire.Create
	default:
		return wire.Update
	}
}

func (e *entry) removal(taken map[string]bool) Item {
	item := Item{Action: wire.Delete, UID: e.UID, Generation: e.Generation}
	if e.claimed {
		item.Action = wire.ResyncAnswer
	}
	// A work that has taken the name has taken over the objects too, as after a restore from a backup.
	if !taken[e.Name] {
		item.Name = e.Name
	}
	return item
}

// Sent notes that the agent has a work in this state.
func (l *Ledger) Sent(work *metav1.ObjectMeta) {
	l.put(&entry{ObjectMeta: metav1.ObjectMeta{
		UID: work.UID, Name: work.Name, Generation: work.Generation,
		Labels: work.Labels, Annotations: work.Annotations, DeletionTimestamp: work.DeletionTimestamp,
	}})
}

// Settled notes that all that was due has been sent.
func (l *Ledger) Settled(due Due, now time.Time) {
	l.resyncing = false
	for _, item := range due.Removed {
		delete(l.held, item.UID)
	}
	for _, uid := range due.Unnamed {
		l.held[uid].askedAt = now
	}
}

func (l *Ledger) put(e *entry) {
	if l.held == nil {
		l.held = map[types.UID]*entry{}
	}
	l.held[e.UID] = e
}
