package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
)

// roundQuiet is how long a round stays open after its last request. A client needs far less to send all that it can.
const roundQuiet = 150 * time.Millisecond

// cost is what a client has asked of the API servers, besides its watches and its lease.
type cost struct {
	requests, bytes int
	// rounds is the number of requests in sequence. Events and the status on the VMI are not
	// counted, since nothing waits for them.
	rounds int
	// log has each request, by round.
	log []string
}

func (c cost) String() string { return strings.Join(c.log, "\n") }

// meter counts requests in sequence by holding back replies until the client has sent all that it can without
// them. It then delivers them together. So a slow API server does not change the count.
type meter struct {
	mu   sync.Mutex
	cost cost
	// round is closed to deliver the replies. It is nil between rounds.
	round       chan struct{}
	unanswered  int
	lastRequest time.Time
}

// metered returns a kubeconfig that leads to the server through the meter.
func (s *site) metered(server *controlplane.Cluster, m *meter) harness.Kubeconfig {
	s.b.Helper()
	p, err := proxy.Start(proxy.Options{Server: server.Config, Rewrite: func(*proxy.Request) {}, Intercept: m.intercept})
	s.must(err)
	s.b.Cleanup(p.Close)
	path := harness.Kubeconfig(filepath.Join(s.b.TempDir(), "kubeconfig"))
	s.must(harness.Kubeconfig(server.Kubeconfig).WriteEdited(path, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		*cluster = clientcmdapi.Cluster{Server: p.URL(), CertificateAuthorityData: p.CA()}
	}))
	return path
}

func (m *meter) intercept(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
	if request.Resource == "leases" || request.Resource == "" {
		return forward()
	}
	awaited := request.Resource != "events" && (request.Verb != "patch" || request.Resource != "virtualmachineinstances" && request.Resource != "evacuations")
	m.mu.Lock()
	if awaited {
		if m.round == nil {
			m.round = make(chan struct{})
			m.cost.rounds++
			go m.endRound()
		}
		m.unanswered, m.lastRequest = m.unanswered+1, time.Now()
	}
	round, number := m.round, m.cost.rounds
	m.mu.Unlock()

	reply := forward()

	m.mu.Lock()
	m.cost.requests, m.cost.bytes = m.cost.requests+1, m.cost.bytes+len(reply.Body)
	m.cost.log = append(m.cost.log, fmt.Sprintf("%2d %7d B %s %.60s%s", number, len(reply.Body), request, request.Query.Get("labelSelector"), request.Query.Get("fieldSelector")))
	if awaited {
		m.unanswered--
	}
	m.mu.Unlock()
	if awaited {
		<-round
	}
	return reply
}

func (m *meter) endRound() {
	for ended := false; !ended; {
		time.Sleep(roundQuiet / 10)
		m.mu.Lock()
		if ended = m.unanswered == 0 && time.Since(m.lastRequest) >= roundQuiet; ended {
			close(m.round)
			m.round = nil
		}
		m.mu.Unlock()
	}
}

// take returns the cost since the last call.
func (m *meter) take() cost {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.cost
	m.cost = cost{}
	return taken
}
