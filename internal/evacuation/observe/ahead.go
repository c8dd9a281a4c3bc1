package observe

import (
	"context"
	"maps"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// queriesKeptFor outlasts the boot of a replacement, during which an evacuation reads nothing live.
const queriesKeptFor = 15 * time.Minute

// lastQueries is the key in Observer.Recent for what a VMI's last decision read.
type lastQueries string

// ForStep is FromServers in fewer round trips. Most reads depend on another's reply, but are the same from
// one decision to the next, so it sends at once all those that it expects. previous is the view from which the caller
// has just written, if any: the caches may not show that write yet.
func (o *Observer) ForStep(ctx context.Context, vmiName string, now time.Time, previous *View) (*View, error) {
	known, expected, err := o.expect(ctx, vmiName, previous)
	if err != nil {
		return nil, err
	}
	early := newPass()
	for key, q := range expected {
		early.start(ctx, key.purpose, q)
	}
	view, err := o.observe(ctx, vmiName, now, early)
	if view == nil || sameClaims(known, view) {
		return view, err
	}
	// Someone else has written, perhaps a claim, and the other reads may be older than that.
	return o.FromServers(ctx, vmiName, now)
}

// sameClaims reports whether the two views have the same Evacuation, and the same undo note on its Node.
func sameClaims(known, live *View) bool {
	var version string
	if known.Record != nil {
		version = known.Record.ResourceVersion
	}
	return version == live.Record.ResourceVersion && reflect.DeepEqual(undo.ChangesOf(known.Node), undo.ChangesOf(live.Node))
}

// expect returns what is known of the VMI without a request, and the queries that its next decision is likely to make.
func (o *Observer) expect(ctx context.Context, vmiName string, previous *View) (*View, map[passKey]query, error) {
	history, err := o.History(ctx, vmiName)
	if err != nil {
		return nil, nil, err
	}
	known, expected := o.newView(vmiName, nil), &guesses{queries: map[passKey]query{}}
	known.Record = o.openIn(history)
	known.readers.User = guessingReader{o.Cached.User, expected.of(o.Live.User, anyTime)}
	known.readers.Machines = guessingReader{o.Cached.Machines, expected.of(o.Live.Machines, anyTime)}
	if err := known.gatherMachineAndNode(ctx, changedObjects{}); err != nil {
		return nil, nil, err
	}
	if previous != nil {
		known.Record, known.Node = previous.Record, previous.Node
	}
	if known.Record != nil || o.hasPolicies(ctx) {
		_ = expected.of(o.Live.User, anyTime).List(ctx, &v1alpha1.EvacuationPolicyList{})
	}
	if known.Record == nil {
		return known, expected.queries, nil
	}
	_ = expected.of(o.Live.User, anyTime).List(ctx, &v1alpha1.EvacuationHookList{})
	if known.VMI, _ = o.CachedVMI(ctx, vmiName); known.underWay() && known.needsFreshVolumes() {
		_ = expected.of(o.Live.User, ofVolumes).List(ctx, &corev1.PersistentVolumeList{})
	}
	for key, q := range o.lastQueriesOf(vmiName) {
		if key.purpose == anyTime || key.purpose == ofMembers && !known.checksClaim() {
			expected.queries[key] = q
		}
	}
	return known, expected.queries, nil
}

func (o *Observer) lastQueriesOf(vmiName string) map[passKey]query {
	if o.Recent == nil {
		return nil
	}
	last, _ := o.Recent.Get(lastQueries(vmiName))
	queries, _ := last.(map[passKey]query)
	return queries
}

// remember keeps the view's queries for the VMI's next one.
func (v *View) remember() {
	if v.pass != nil && v.observer.Recent != nil {
		v.pass.mu.Lock()
		defer v.pass.mu.Unlock()
		v.observer.Recent.Set(lastQueries(v.name), maps.Clone(v.pass.asked), queriesKeptFor)
	}
}

// guesses collects queries and sends none.
type guesses struct {
	mu      sync.Mutex
	queries map[passKey]query
}

// of returns a reader that only notes what it is asked, and never fails.
func (g *guesses) of(live client.Reader, why purpose) client.Reader {
	return queryReader{live, func(_ context.Context, q query, _ runtime.Object) error {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.queries[passKey{why, q.queryKey}] = q
		return nil
	}}
}

// guessingReader reads a cache, and notes each Get as one that a live view will make too.
type guessingReader struct {
	client.Reader
	note client.Reader
}

func (r guessingReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	_ = r.note.Get(ctx, key, object, options...)
	return r.Reader.Get(ctx, key, object, options...)
}
