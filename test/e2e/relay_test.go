package e2e

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/test/harness"
)

// relay passes connections on to one of the lab's servers, until it is cut.
type relay struct {
	net.Listener

	mu     sync.Mutex
	intact context.Context
	cancel context.CancelFunc
}

func startRelay(t *testing.T, target string) *relay {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &relay{Listener: listener}
	r.restore()
	t.Cleanup(func() {
		_ = r.Close()
		r.cut()
	})
	go func() {
		for {
			caller, err := r.Accept()
			if err != nil {
				return
			}
			r.mu.Lock()
			go pass(r.intact, caller, target)
			r.mu.Unlock()
		}
	}()
	return r
}

// cut breaks all connections, and each new one.
func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cancel()
}

func (r *relay) restore() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intact, r.cancel = context.WithCancel(context.Background())
}

func pass(ctx context.Context, caller net.Conn, target string) {
	defer func() { _ = caller.Close() }()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	hangUp := func() { _ = server.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	go func() {
		defer hangUp()
		_, _ = io.Copy(server, caller)
	}()
	_, _ = io.Copy(caller, server)
}

// relayTo replaces the kubeconfig by one that leads through a new relay.
func (s *scene) relayTo(t *testing.T, kubeconfig *harness.Kubeconfig) (link *relay) {
	t.Helper()
	*kubeconfig = s.edited(*kubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		link = startRelay(t, strings.TrimPrefix(cluster.Server, "https://"))
		cluster.Server = "https://" + link.Addr().String()
	})
	return link
}
