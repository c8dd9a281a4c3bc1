package proxy

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// feed is the watches of one resource.
type feed struct {
	// flow is read-locked to pass an event, and locked to hold them back.
	flow sync.RWMutex
	// expired is true from Expire until the client has been told.
	expired atomic.Bool
	// end ends the latest watch.
	end atomic.Pointer[context.CancelFunc]
}

func (p *Proxy) feed(resource string) *feed {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.feeds[resource] == nil {
		p.feeds[resource] = &feed{}
	}
	return p.feeds[resource]
}

// Hold keeps a resource's events from the client until release, which may be called twice.
func (p *Proxy) Hold(resource string) (release func()) {
	f := p.feed(resource)
	f.flow.Lock()
	return sync.OnceFunc(f.flow.Unlock)
}

// Expire ends a resource's watch, drops what is held back, and refuses the
// attempt to resume with 410. The client must list again.
func (p *Proxy) Expire(resource string) {
	f := p.feed(resource)
	f.expired.Store(true)
	if end := f.end.Load(); end != nil {
		(*end)()
	}
}

func (p *Proxy) watch(w http.ResponseWriter, incoming *http.Request, r *Request) {
	f := p.feed(r.Resource)
	if resumes := r.Query.Get("sendInitialEvents") != "true"; f.expired.Swap(false) && resumes {
		respond(w, Failure(http.StatusGone, metav1.StatusReasonExpired, 0))
		return
	}
	ctx, end := context.WithCancel(incoming.Context())
	defer end()
	f.end.Store(&end)
	response, err := p.send(ctx, incoming, r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer func() { _ = response.Body.Close() }()
	respond(w, Reply{Status: response.StatusCode, Header: response.Header})

	buffer, stream := make([]byte, 32<<10), http.NewResponseController(w)
	for err == nil && stream.Flush() == nil {
		var n int
		n, err = response.Body.Read(buffer)
		f.flow.RLock()
		if ctx.Err() == nil {
			_, _ = w.Write(buffer[:n]) // The next flush fails too.
		}
		f.flow.RUnlock()
	}
}
