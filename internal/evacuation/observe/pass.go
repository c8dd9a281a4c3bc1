package observe

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A pass has the live reads of one view. It sends each query once, and can do so before anyone asks.
// It may span clusters, as long as it reads each kind from only one.
type pass struct {
	mu      sync.Mutex
	replies map[passKey]*reply
	// asked has the queries whose replies were needed.
	asked map[passKey]query
}

// A purpose tells the reads of a pass apart by when they may be sent.
type purpose int

const (
	// anyTime reads may be sent as soon as the pass begins.
	anyTime purpose = iota
	// ofMembers reads must follow that of the Evacuations while a claim is checked.
	ofMembers
	// ofVolumes reads are large, and only some passes need them.
	ofVolumes
)

type passKey struct {
	purpose
	queryKey
}

func newPass() *pass { return &pass{replies: map[passKey]*reply{}, asked: map[passKey]query{}} }

// reader returns the live reader as seen through the pass. A nil pass changes nothing.
func (p *pass) reader(live client.Reader, why purpose) client.Reader {
	if p == nil {
		return live
	}
	return queryReader{live, func(ctx context.Context, q query, into runtime.Object) error {
		p.mu.Lock()
		p.asked[passKey{why, q.queryKey}] = q
		p.mu.Unlock()
		return p.start(ctx, why, q).await(ctx, into)
	}}
}

// start sends the query, unless it has been sent already.
func (p *pass) start(ctx context.Context, why purpose, q query) *reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := passKey{why, q.queryKey}
	if p.replies[key] == nil {
		p.replies[key] = newReply(q)
		go p.replies[key].fetch(ctx)
	}
	return p.replies[key]
}
