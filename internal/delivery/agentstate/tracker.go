// Package agentstate tracks which ManifestWorks an agent has, and works out
// what must be sent to bring it up to date.
//
// No events are queued: a stream compares its Tracker with the works as they
// are now. An agent that falls behind therefore costs one entry per work,
// however much it misses, and then gets only the latest version of each.
package agentstate

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/delivery/wire"
)

// NameWait is how long an agent has to report the name of a work that no longer exists.
//
// A resync lists only UIDs, but an agent finds a work's objects by the work's name. Told to delete a
// work by its UID alone, it reports success and leaves the objects.
const NameWait = 5 * time.Second

// Tracker remembers the works that one agent has. Its zero value is an agent that has none. It is not
// safe for concurrent use.
type Tracker struct {
	held map[types.UID]*entry
	// resyncing is true from a resync request until all the responses have been sent.
	resyncing bool
}

type entry struct {
	metav1.ObjectMeta
	// fromResync is true while all that is known is the generation that the agent gave in a resync.
	fromResync bool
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

// Diff is what must be sent to an agent, in the order of its fields.
type Diff struct {
	// Works exist, and the agent lacks their current version.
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

// Resync replaces what is tracked with the generations that the agent says it has.
func (t *Tracker) Resync(generations map[types.UID]int64) {
	t.held, t.resyncing = make(map[types.UID]*entry, len(generations)), true
	for uid, generation := range generations {
		t.held[uid] = &entry{ObjectMeta: metav1.ObjectMeta{UID: uid, Generation: generation}, fromResync: true}
	}
}

// Orphan is a work that does not exist, and that an agent has reported on.
type Orphan struct {
	Name     string
	Deleting bool
}

// AddOrphan records an agent's report on a work that does not exist, so that the agent is told to
// delete it.
func (t *Tracker) AddOrphan(uid types.UID, orphan Orphan) {
	known := t.held[uid]
	switch {
	case orphan.Deleting && known != nil && known.Name == "":
		delete(t.held, uid)
	case orphan.Deleting:
		// Agents confirm each deletion. Replying with another deletion would loop forever.
	case known != nil && known.Name == "":
		known.Name = orphan.Name
	case known == nil && len(t.held) < wire.MaxWorks:
		t.put(&entry{ObjectMeta: metav1.ObjectMeta{UID: uid, Name: orphan.Name}})
	}
}

// Compare returns what the agent lacks. The works must have been listed after the last Resync.
func (t *Tracker) Compare(works []metav1.PartialObjectMetadata, now time.Time) Diff {
	var diff Diff
	existing, taken := map[types.UID]bool{}, map[string]bool{}
	for i := range works {
		work := &works[i].ObjectMeta
		existing[work.UID], taken[work.Name] = true, true
		if action := t.actionFor(work); action != "" {
			diff.Works = append(diff.Works, Item{Action: action, UID: work.UID, Name: work.Name, Generation: work.Generation})
		}
	}
	for _, uid := range slices.Sorted(maps.Keys(t.held)) {
		held := t.held[uid]
		switch {
		case existing[uid]:
		case held.Name == "" && held.askedAt.IsZero():
			diff.Unnamed = append(diff.Unnamed, uid)
		case held.Name != "" || now.Sub(held.askedAt) >= NameWait:
			diff.Removed = append(diff.Removed, held.removal(taken))
		}
	}
	return diff
}

// actionFor returns "" if the agent is up to date.
func (t *Tracker) actionFor(work *metav1.ObjectMeta) wire.Action {
	held := t.held[work.UID]
	if held != nil && held.fromResync && held.Generation == work.Generation && work.DeletionTimestamp == nil {
		t.Sent(work)
		return ""
	}
	switch {
	case held != nil && !held.fromResync && !Changed(&held.ObjectMeta, work):
		return ""
	case t.resyncing:
		return wire.ResyncResponse
	case held == nil:
		return wire.Create
	default:
		return wire.Update
	}
}

func (e *entry) removal(taken map[string]bool) Item {
	item := Item{Action: wire.Delete, UID: e.UID, Generation: e.Generation}
	if e.fromResync {
		item.Action = wire.ResyncResponse
	}
	// If another work has the name now, as after a restore from a backup, the objects are that one's.
	// Leaving the name out keeps the agent from deleting them.
	if !taken[e.Name] {
		item.Name = e.Name
	}
	return item
}

// Sent notes that the agent has a work in this state.
func (t *Tracker) Sent(work *metav1.ObjectMeta) {
	t.put(&entry{ObjectMeta: metav1.ObjectMeta{
		UID: work.UID, Name: work.Name, Generation: work.Generation,
		Labels: work.Labels, Annotations: work.Annotations, DeletionTimestamp: work.DeletionTimestamp,
	}})
}

// DiffSent notes that the whole Diff has been sent.
func (t *Tracker) DiffSent(diff Diff, now time.Time) {
	t.resyncing = false
	for _, item := range diff.Removed {
		delete(t.held, item.UID)
	}
	for _, uid := range diff.Unnamed {
		t.held[uid].askedAt = now
	}
}

func (t *Tracker) put(e *entry) {
	if t.held == nil {
		t.held = map[types.UID]*entry{}
	}
	t.held[e.UID] = e
}
