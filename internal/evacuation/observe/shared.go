package observe

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sharedTimeout bounds a read that belongs to no one caller.
const sharedTimeout = 10 * time.Second

// SharedReader lets concurrent callers share live reads, so that a host full of
// evacuations does not list the same Nodes once each.
//
// A caller never joins a read that is under way, only the next one. So what it
// gets was read after it asked, just as with a read of its own. Callers share
// the memory of the result and must not change it.
type SharedReader struct {
	reader client.Reader
	mu     sync.Mutex
	// next has a key while a read of it is under way, and the read that will follow, if any.
	next map[readKey]*sharedRead
}

type readKey struct {
	kind  reflect.Type
	query string
}

type sharedRead struct {
	do     func(context.Context, runtime.Object) error
	done   chan struct{}
	result reflect.Value
	err    error
}

// Share wraps an uncached reader.
func Share(reader client.Reader) *SharedReader {
	return &SharedReader{reader: reader, next: map[readKey]*sharedRead{}}
}

// Get implements client.Reader.
func (s *SharedReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	query := fmt.Sprint(key, (&client.GetOptions{}).ApplyOptions(options).AsGetOptions())
	return s.read(ctx, query, object, func(ctx context.Context, into runtime.Object) error {
		return s.reader.Get(ctx, key, into.(client.Object), options...)
	})
}

// List implements client.Reader.
func (s *SharedReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	applied := (&client.ListOptions{}).ApplyOptions(options)
	return s.read(ctx, fmt.Sprint(applied.Namespace, applied.AsListOptions()), list, func(ctx context.Context, into runtime.Object) error {
		return s.reader.List(ctx, into.(client.ObjectList), options...)
	})
}

func (s *SharedReader) read(ctx context.Context, query string, into runtime.Object, do func(context.Context, runtime.Object) error) error {
	key := readKey{reflect.TypeOf(into), query}
	s.mu.Lock()
	read, busy := s.next[key]
	if read == nil {
		read = &sharedRead{do: do, done: make(chan struct{})}
		s.next[key] = read
	}
	s.mu.Unlock()
	if !busy {
		go s.serve(context.WithoutCancel(ctx), key)
	}

	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-read.done:
	}
	if read.err == nil {
		reflect.ValueOf(into).Elem().Set(read.result.Elem())
	}
	return read.err
}

// serve runs the reads of one key, one after another, until nobody waits.
func (s *SharedReader) serve(ctx context.Context, key readKey) {
	for {
		s.mu.Lock()
		read := s.next[key]
		if s.next[key] = nil; read == nil {
			delete(s.next, key)
			s.mu.Unlock()
			return
		}
		s.mu.Unlock()

		readCtx, cancel := context.WithTimeout(ctx, sharedTimeout)
		read.result = reflect.New(key.kind.Elem())
		read.err = read.do(readCtx, read.result.Interface().(runtime.Object))
		cancel()
		close(read.done)
	}
}
