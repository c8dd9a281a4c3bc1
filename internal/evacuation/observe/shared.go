package observe

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sharedTimeout bounds a read that belongs to no one caller.
const sharedTimeout = 10 * time.Second

// Share wraps an uncached reader, so that a host full of evacuations does not list the same Nodes once each.
//
// A caller never joins a read that is under way, only the next one. So what it
// gets was read after it asked, just as with a read of its own. Callers share
// the memory of the result and must not change it.
func Share(reader client.Reader) client.Reader {
	return queryReader{reader, (&sharing{next: map[queryKey]*reply{}}).ask}
}

type sharing struct {
	mu sync.Mutex
	// next has a key while a read of it is under way, and the read that will follow, if any.
	next map[queryKey]*reply
}

func (s *sharing) ask(ctx context.Context, q query, into runtime.Object) error {
	s.mu.Lock()
	read, busy := s.next[q.queryKey]
	if read == nil {
		read = newReply(q)
		s.next[q.queryKey] = read
	}
	s.mu.Unlock()
	if !busy {
		go s.serve(context.WithoutCancel(ctx), q.queryKey)
	}
	return read.await(ctx, into)
}

// serve runs the reads of one key, one after another, until nobody waits.
func (s *sharing) serve(ctx context.Context, key queryKey) {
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
		read.fetch(readCtx)
		cancel()
	}
}
