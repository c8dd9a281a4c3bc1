package supervise

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// ErrLeaseEnding is the cause with which GuardLease stops a leader.
var ErrLeaseEnding = errors.New("the leader lease was not renewed in time, and another replica may take it")

// GuardLease returns the config for a leader election. It calls stop shortly before a lease that was taken
// through it can end. client-go stops a leader too late for that: it first tries to renew, and then to release,
// and each of those requests can hang.
func GuardLease(config *rest.Config, duration time.Duration, stop func(error)) *rest.Config {
	guard := &leaseGuard{heldFor: duration * 9 / 10, stop: stop}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return leaseTransport{next, guard} })
	return config
}

// Start runs the manager. If GuardLease has ended the context, it returns that as the error.
func Start(ctx context.Context, mgr manager.Runnable) error {
	err := mgr.Start(ctx)
	if errors.Is(context.Cause(ctx), ErrLeaseEnding) {
		return ErrLeaseEnding
	}
	return err
}

type leaseGuard struct {
	heldFor time.Duration
	stop    func(error)

	mu    sync.Mutex
	timer *time.Timer
}

// renewed counts from the sending of the write, since that is the earliest that another replica can have seen it.
func (g *leaseGuard) renewed(sentAt time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.timer != nil {
		g.timer.Stop()
	}
	g.timer = time.AfterFunc(g.heldFor-time.Since(sentAt), func() { g.stop(ErrLeaseEnding) })
}

type leaseTransport struct {
	next  http.RoundTripper
	guard *leaseGuard
}

func (t leaseTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	sentAt := time.Now()
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode < http.StatusMultipleChoices && request.Method != http.MethodGet && strings.Contains(request.URL.Path, "/leases") {
		t.guard.renewed(sentAt)
	}
	return response, err
}
