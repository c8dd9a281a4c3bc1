package observe

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// sharedTimeout bounds a read that belongs to no one caller.
	sharedTimeout = 10 * time.Second
	// sameReadsAtOnce lets the few evacuations of an ordinary host go without waiting for each other's reads.
	sameReadsAtOnce = 3
)

// Share wraps an uncached reader, so that a host full of evacuations does not list the same Nodes once each.
//
// A caller never joins a read that is under way, only the next one. So what it
// gets was read after it asked, just as with a read of its own. Callers share
// the memory of the result and must not change it.
func Share(reader client.Reader) client.Reader {
	return queryReader{reader, (&sharing{lines: map[queryKey]*line{}}).ask}
}

type sharing struct {
	mu    sync.Mutex
	lines map[queryKey]*line
}

// line is the reads of one query. It exists while any is under way.
type line struct {
	underWay int
	// next is the read that begins when one of those ends, if anyone waits for it.
	next *reply
}

func (s *sharing) ask(ctx context.Context, q query, into runtime.Object) error {
	s.mu.Lock()
	l := s.lines[q.queryKey]
	if l == nil {
		l = &line{}
		s.lines[q.queryKey] = l
	}
	read := cmp.Or(l.next, newReply(q))
	if l.underWay < sameReadsAtOnce {
		l.underWay++
		go s.serve(context.WithoutCancel(ctx), l, read)
	} else {
		l.next = read
	}
	s.mu.Unlock()
	return read.await(ctx, into)
}

// serve runs the read, and then the line's next ones until nobody waits.
func (s *sharing) serve(ctx context.Context, l *line, read *reply) {
	for key := read.queryKey; read != nil; {
		readCtx, cancel := context.WithTimeout(ctx, sharedTimeout)
		read.fetch(readCtx)
		cancel()

		s.mu.Lock()
		if read, l.next = l.next, nil; read == nil {
			if l.underWay--; l.underWay == 0 {
				delete(s.lines, key)
			}
		}
		s.mu.Unlock()
	}
}
