package night

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/harness"
)

// sampleEvery is how many writes come to one kill in a sample.
const sampleEvery = 4

// crashingHub is the built hub behind a proxy, which kills it once a write is stored and before it gets the reply.
type crashingHub struct {
	t        *testing.T
	selector string
	options  harness.HubOptions
	// offset says which writes of a sample are followed by a kill.
	offset int

	mu      sync.Mutex
	process *harness.Manager // nil once stopped
	journal []string
	kills   int
}

// startHub starts a hub that sees only the hosts, VMs and maintenances with the selector's labels. It stops with the test.
func startHub(t *testing.T, name, selector string) {
	g, stem := NewWithT(t), filepath.Join(site.lab.Dir, name+"-hub")
	h := &crashingHub{t: t, selector: selector, offset: rand.New(rand.NewPCG(*seed, 0)).IntN(sampleEvery), options: harness.HubOptions{
		Kubeconfig: harness.Kubeconfig(stem + ".kubeconfig"), LogFile: stem + ".log",
		// Without an election, the next hub need not wait for a lease. Nobody waits for one to be ready, so it needs no port.
		Flags: []string{"--enable-maintenance", "--maintenance-namespace=" + jobNamespace, "--leader-elect=false", "--metrics-listen-address=0", "--health-listen-address=0"},
	}}
	p, err := proxy.Start(proxy.Options{Server: site.lab.Infra.Config, Rewrite: h.restrictToRun, Intercept: h.killAfterWrite})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(p.Close)
	g.Expect(site.hub.WriteEdited(h.options.Kubeconfig, func(server *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		*server = clientcmdapi.Cluster{Server: p.URL(), CertificateAuthorityData: p.CA()}
	})).To(Succeed())

	h.mu.Lock()
	defer h.mu.Unlock()
	h.process, err = harness.LaunchHub(t.Context(), h.options)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(h.stop)
}

func (h *crashingHub) restrictToRun(r *proxy.Request) {
	if (r.Verb == "list" || r.Verb == "watch") && slices.Contains([]string{"nodes", "virtualmachineinstances", "hostmaintenances"}, r.Resource) {
		r.Query.Set("labelSelector", strings.TrimPrefix(r.Query.Get("labelSelector")+","+h.selector, ","))
	}
}

// killAfterWrite spares Events, on which no decision depends, and dry runs, which store nothing.
func (h *crashingHub) killAfterWrite(r *proxy.Request, forward func() proxy.Reply) proxy.Reply {
	if !r.Writes() || r.Resource == "events" || r.Query.Has("dryRun") {
		return forward()
	}
	h.mu.Lock()
	sender := h.process
	h.mu.Unlock()
	reply := forward()

	h.mu.Lock()
	defer h.mu.Unlock()
	if !reply.OK() || h.process == nil {
		return reply
	}
	line := fmt.Sprintf("%s %s", time.Now().Format("15:04:05.000"), r)
	// The hub sends some writes side by side, so the sender may be dead already.
	if sender == h.process && (*extent != sample || len(h.journal)%sampleEvery == h.offset) {
		line += ", killed"
		h.restart()
	}
	h.journal = append(h.journal, line)
	return reply
}

func (h *crashingHub) restart() {
	h.process.Kill()
	h.kills++
	next, err := harness.LaunchHub(h.t.Context(), h.options)
	if err == nil {
		h.process = next
	} else if h.t.Context().Err() == nil {
		h.t.Errorf("starting the hub again: %v", err)
	}
}

func (h *crashingHub) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.process.Kill()
	if strings.Contains(h.process.Log(), "panic") {
		h.t.Errorf("the hub panicked; see %s", h.options.LogFile)
	}
	h.process = nil
	if h.kills == 0 {
		h.t.Error("the hub was never killed")
	}
	h.t.Logf("the hub made %d writes, and was killed %d times", len(h.journal), h.kills)
	if h.t.Failed() {
		h.t.Log("its writes were:\n" + strings.Join(h.journal, "\n"))
	}
}
