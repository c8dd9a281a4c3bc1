package bench

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
)

const (
	// idleTime is longer than any timer of the manager except the heartbeat, which runs only while an
	// Evacuation is open.
	idleTime    = 15 * time.Second
	idleUpdates = 500
)

// requestLog notes every request that is not a watch or for the lease.
type requestLog struct {
	mu       sync.Mutex
	requests []string
}

func (t *requestLog) take() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	requests := t.requests
	t.requests = nil
	return requests
}

// counted returns a kubeconfig that leads to the server through a proxy.
func (s *site) counted(server *controlplane.Cluster, t *requestLog) string {
	s.b.Helper()
	target, err := url.Parse(server.Config.Host)
	s.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(server.Config)
	s.must(err)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("watch") != "true" && !strings.Contains(r.URL.Path, "/leases") {
			t.mu.Lock()
			t.requests = append(t.requests, r.Method+" "+r.URL.Path)
			t.mu.Unlock()
		}
		proxy.ServeHTTP(w, r)
	}))
	s.b.Cleanup(front.Close)
	path := filepath.Join(s.b.TempDir(), "kubeconfig")
	s.must(harness.Kubeconfig(server.Kubeconfig).WriteEdited(harness.Kubeconfig(path), func(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		*cluster, *user = clientcmdapi.Cluster{Server: front.URL}, clientcmdapi.AuthInfo{}
	}))
	return path
}

// idleRequests returns what a leading manager asks of the API servers while nothing happens, and while unmarked VMIs change.
func (s *site) idleRequests(evacuator program) (idle, busy []string) {
	s.b.Helper()
	requests, deletions := &requestLog{}, s.watchDeletions()
	defer deletions.stop()
	running := s.launch(evacuator, "--leader-elect", "--kubeconfig="+s.counted(s.userServer, requests), "--infra-kubeconfig="+s.counted(s.infraServer, requests))

	// One evacuation from start to end shows that it leads, and that the proxy counts.
	s.must(s.mark(s.b.Context(), 0))
	deletions.last(0, 1)
	s.must(s.patchVMI(s.b.Context(), 0, mergePatch(`{"status":{"nodeName":"elsewhere"}}`)))
	time.Sleep(5 * time.Second)
	if len(requests.take()) == 0 {
		s.b.Fatal("the proxy saw no request")
	}

	time.Sleep(idleTime)
	idle = requests.take()
	s.each(1, 1+idleUpdates, 8, func(ctx context.Context, i int) error {
		return s.patchVMI(ctx, i, mergePatch(`{"metadata":{"annotations":{"touched":"true"}},"status":{"reason":"Touched"}}`))
	})
	time.Sleep(3 * time.Second)
	busy = requests.take()

	running.Kill()
	s.must(s.patchVMI(s.b.Context(), 0, mergePatch(`{"status":{"nodeName":%q}}`, hostName(0))))
	s.restore(1)
	return idle, busy
}
