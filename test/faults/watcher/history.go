package watcher

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

const retryEvery = 50 * time.Millisecond

// history is every change to the followed objects of one cluster, whose state is an S.
//
// The lab keeps each cluster in one etcd, so a resource version is a revision
// of the whole cluster, and puts changes to different kinds in their true order.
type history[S any] struct {
	selector string
	sources  []*source[S]

	mu      sync.Mutex
	changes []change[S]
	latest  S
	err     error
	// epoch is added to each resource version, so that revisions still rise after a restore has taken those back.
	epoch int64
}

// epochLength is more revisions than a lab ever has.
const epochLength = 1 << 40

// noteRestore must be called while the API server is down.
func (h *history[S]) noteRestore() { h.locked(func() { h.epoch += epochLength }) }

type change[S any] struct {
	revision int64
	seenAt   time.Time
	apply    func(*S)
}

// source is one kind of a history.
type source[S any] struct {
	client dynamic.ResourceInterface
	filter metav1.ListOptions
	// decode returns what stores the object in a state, or removes it if it is nil.
	decode func(name string, object *unstructured.Unstructured) (func(*S), error)

	// The history's lock guards these.
	versions map[string]string
	watching bool
	// epoch is the history's when the kind was last listed.
	epoch int64
}

// add has the history follow a kind into a field of its state.
func add[S, T any](h *history[S], client dynamic.ResourceInterface, field func(*S) *map[string]*T) {
	addFiltered(h, client, metav1.ListOptions{LabelSelector: h.selector}, field)
}

// addNamed is add for one object that all runs share.
func addNamed[S, T any](h *history[S], client dynamic.ResourceInterface, name string, field func(*S) *map[string]*T) {
	addFiltered(h, client, metav1.ListOptions{FieldSelector: "metadata.name=" + name}, field)
}

func addFiltered[S, T any](h *history[S], client dynamic.ResourceInterface, filter metav1.ListOptions, field func(*S) *map[string]*T) {
	decode := func(name string, object *unstructured.Unstructured) (func(*S), error) {
		var decoded *T
		text, err := json.Marshal(object)
		if err == nil {
			err = json.Unmarshal(text, &decoded)
		}
		return func(state *S) {
			objects := map[string]*T{name: decoded} // A new map, since earlier states share the old.
			maps.Copy(objects, *field(state))
			if objects[name] = decoded; decoded == nil {
				delete(objects, name)
			}
			*field(state) = objects
		}, err
	}
	h.sources = append(h.sources, &source[S]{client: client, filter: filter, decode: decode, versions: map[string]string{}})
}

// follow lists again only when a watch breaks, as it does when its API server is restarted.
func (h *history[S]) follow(ctx context.Context) {
	for _, s := range h.sources {
		go wait.UntilWithContext(ctx, func(ctx context.Context) { h.listAndWatch(ctx, s) }, retryEvery)
	}
}

func (h *history[S]) listAndWatch(ctx context.Context, s *source[S]) {
	list, err := s.client.List(ctx, s.filter)
	if err != nil {
		return
	}
	from := s.filter
	from.ResourceVersion = list.GetResourceVersion()
	events, err := s.client.Watch(ctx, from)
	if err != nil {
		return
	}
	defer events.Stop()
	h.locked(func() {
		s.epoch = h.epoch
		listed := versionsOf(list)
		for name := range s.versions {
			if listed[name] == "" {
				h.note(s, name, list.GetResourceVersion(), nil)
			}
		}
		for i := range list.Items {
			h.note(s, list.Items[i].GetName(), list.Items[i].GetResourceVersion(), &list.Items[i])
		}
		s.watching = true
	})
	defer h.locked(func() { s.watching = false })

	for event := range events.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject || event.Type == watch.Error {
			return
		}
		name, version := object.GetName(), object.GetResourceVersion()
		if event.Type == watch.Deleted {
			object = nil
		}
		h.locked(func() { h.note(s, name, version, object) })
	}
}

func (h *history[S]) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *history[S]) note(s *source[S], name, version string, object *unstructured.Unstructured) {
	if s.versions[name] = version; object == nil {
		delete(s.versions, name)
	}
	apply, decodeErr := s.decode(name, object)
	revision, parseErr := strconv.ParseInt(version, 10, 64)
	if err := cmp.Or(decodeErr, parseErr); err != nil {
		h.err = fmt.Errorf("reading %s: %w", name, err)
		return
	}
	h.changes = append(h.changes, change[S]{revision: s.epoch + revision, seenAt: time.Now(), apply: apply})
	apply(&h.latest)
}

func versionsOf(list *unstructured.UnstructuredList) map[string]string {
	versions := map[string]string{}
	for i := range list.Items {
		versions[list.Items[i].GetName()] = list.Items[i].GetResourceVersion()
	}
	return versions
}

func (h *history[S]) now() (state S) {
	h.locked(func() { state = h.latest })
	return state
}

// revision returns the cluster's current revision. It first waits until all watches are open, so that
// the states around a step are not missed.
func (h *history[S]) revision(ctx context.Context) (revision int64, err error) {
	if len(h.sources) == 0 {
		return 0, nil
	}
	var epoch int64
	err = wait.PollUntilContextCancel(ctx, retryEvery, true, func(ctx context.Context) (done bool, _ error) {
		h.locked(func() {
			epoch, done = h.epoch, !slices.ContainsFunc(h.sources, func(s *source[S]) bool { return !s.watching })
		})
		list, listErr := h.sources[0].client.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=none", Limit: 1})
		if listErr == nil {
			revision, listErr = strconv.ParseInt(list.GetResourceVersion(), 10, 64)
		}
		return done && listErr == nil, nil
	})
	return epoch + revision, err
}

// catchUp returns once every change made before the call has been seen.
func (h *history[S]) catchUp(ctx context.Context) (err error) {
	for _, s := range h.sources {
		waitErr := wait.PollUntilContextCancel(ctx, retryEvery, true, func(ctx context.Context) (done bool, _ error) {
			list, listErr := s.client.List(ctx, s.filter)
			h.locked(func() { done = listErr == nil && s.watching && maps.Equal(versionsOf(list), s.versions) })
			return done, nil
		})
		if waitErr != nil {
			return fmt.Errorf("catching up with the cluster: %w", waitErr)
		}
	}
	h.locked(func() { err = h.err })
	return err
}

// moment is the state that a change led to. The change was made at seenAt or earlier.
type moment[S any] struct {
	state    S
	revision int64
	seenAt   time.Time
}

// timeline is every state of a cluster, in order.
type timeline[S any] []moment[S]

func (h *history[S]) inOrder() (changes []change[S]) {
	h.locked(func() { changes = slices.Clone(h.changes) })
	slices.SortStableFunc(changes, func(a, b change[S]) int { return cmp.Compare(a.revision, b.revision) })
	return changes
}

func (h *history[S]) replay() timeline[S] { return replay(h.inOrder()) }

func replay[S any](changes []change[S]) timeline[S] {
	var state S
	moments := timeline[S]{{}}
	for _, c := range changes {
		c.apply(&state)
		moments = append(moments, moment[S]{state: state, revision: c.revision, seenAt: c.seenAt})
	}
	return moments
}

// until returns the moments up to a revision.
func (t timeline[S]) until(revision int64) timeline[S] {
	if later := slices.IndexFunc(t, func(m moment[S]) bool { return m.revision > revision }); later >= 0 {
		return t[:later]
	}
	return t
}

// since drops the states that are known to have ended before a time. It keeps at least one.
func (t timeline[S]) since(start time.Time) timeline[S] {
	for i, m := range slices.Backward(t) {
		if m.seenAt.Before(start) {
			return t[i:]
		}
	}
	return t
}

func (t timeline[S]) last() S { return t[len(t)-1].state }

func (t timeline[S]) ever(holds func(S) bool) bool {
	return slices.ContainsFunc(t, func(m moment[S]) bool { return holds(m.state) })
}
