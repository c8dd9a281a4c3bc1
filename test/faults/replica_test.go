package faults

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/harness"
)

// The resources that the manager watches.
const (
	vmis         = "virtualmachineinstances"
	evacuations  = "evacuations"
	nodes        = "nodes"
	machines     = "machines"
	sets         = "machinesets"
	deployments  = "machinedeployments"
	policies     = "evacuationpolicies"
	namespaces   = "namespaces"
	capiClusters = "clusters"
)

var watched = []string{vmis, evacuations, nodes, machines, sets, deployments, policies, namespaces, capiClusters}

// listed are the other resources that it lists, and of which each run has its own.
var listed = []string{"pods", "deployments", "statefulsets", "poddisruptionbudgets", "persistentvolumes"}

// replica is a manager with a proxy to each cluster.
type replica struct {
	run     *run
	name    string
	proxies map[string]*proxy.Proxy // by cluster
	options harness.ManagerOptions

	mu      sync.Mutex
	manager *harness.Manager // nil once stopped
}

// startReplicas starts one manager, or a leader and then a standby.
func (r *run) startReplicas(elect bool) {
	if !elect {
		r.startReplica("manager", "--leader-elect=false")
		return
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "evacuator"}}
	r.check(client.IgnoreNotFound(r.site.User.Delete(r.ctx, lease)))
	r.startReplica("leader")
	r.must("waiting for the lease", func() error { return r.site.User.Get(r.ctx, client.ObjectKeyFromObject(lease), lease) })
	r.startReplica("standby")
}

func (r *run) startReplica(name string, flags ...string) {
	stem := filepath.Join(filepath.Dir(shared.lab.Dir), r.name+"-"+name)
	m := &replica{run: r, name: name, proxies: map[string]*proxy.Proxy{}}
	r.replicas = append(r.replicas, m)
	m.options = harness.ManagerOptions{Credentials: r.credentials, Flags: append(flags, "--hook-namespaces="+hookNamespace), LogFile: stem + ".log"}
	kubeconfigs := map[string]*harness.Kubeconfig{userCluster: &m.options.User, infraCluster: &m.options.Infra, managementCluster: &m.options.Management}
	for _, cluster := range r.site.clusters {
		*kubeconfigs[cluster] = m.connect(cluster, *kubeconfigs[cluster], stem)
	}
	var err error
	m.manager, err = harness.StartManager(r.ctx, m.options)
	r.check(err)
	// Nobody waits for a restarted manager to be ready, or reads its metrics, so it needs no port.
	m.options.Flags = append(m.options.Flags, "--health-listen-address=0", "--metrics-listen-address=0")
}

// connect returns a copy of the kubeconfig that leads through a new proxy.
func (m *replica) connect(cluster string, direct harness.Kubeconfig, stem string) harness.Kubeconfig {
	r := m.run
	p, err := proxy.Start(proxy.Options{
		Cluster: cluster, Client: m.name, Server: r.site.controlPlanes[cluster].Config, Rewrite: r.restrictToRun,
		Intercept: func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
			return r.watcher.Observe(request, func() proxy.Reply { return r.injectFault(request, forward) })
		},
	})
	r.check(err)
	m.proxies[cluster] = p
	proxied := harness.Kubeconfig(stem + "-" + cluster + ".kubeconfig")
	r.check(direct.WriteEdited(proxied, func(server *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		*server = clientcmdapi.Cluster{Server: p.URL(), CertificateAuthorityData: p.CA()}
	}))
	return proxied
}

// restrictToRun shows the manager only its own run, as if it had the clusters to itself.
func (r *run) restrictToRun(request *proxy.Request) {
	switch {
	case request.Resource == namespaces || request.Resource == capiClusters: // All runs share these.
	case (request.Verb == "list" || request.Verb == "watch") && slices.Contains(slices.Concat(watched, listed), request.Resource):
		request.Query.Set("labelSelector", strings.TrimPrefix(fmt.Sprintf("%s,%s=%s", request.Query.Get("labelSelector"), runLabel, r.name), ","))
	case request.Verb == "create" && (request.Resource == evacuations || request.Resource == "virtualmachineinstancemigrations"):
		var object unstructured.Unstructured
		if json.Unmarshal(request.Body, &object) == nil && unstructured.SetNestedField(object.Object, r.name, "metadata", "labels", runLabel) == nil {
			request.Body, _ = object.MarshalJSON() // It has just been decoded.
		}
	}
}

func (r *run) injectFault(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
	counted := func() proxy.Reply {
		reply := through(r.obstacle.Load(), request, forward)
		if stored(request) {
			r.writes.Add(1)
		}
		return reply
	}
	return through(r.interceptor.Load(), request, counted)
}

// through takes nil for no interceptor.
func through(interceptor *proxy.Interceptor, request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
	if interceptor == nil {
		return forward()
	}
	return (*interceptor)(request, forward)
}

// writes reports whether a request is a write. Events do not count, since no decision depends on them.
func writes(request *proxy.Request) bool { return request.Writes() && request.Resource != "events" }

func stored(request *proxy.Request) bool { return writes(request) && request.Upstream.OK() }

func (m *replica) current() *harness.Manager {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.manager
}

// crash kills a manager and starts the next, unless that has been done already.
func (m *replica) crash(victim *harness.Manager) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if victim == nil || victim != m.manager {
		return
	}
	victim.Kill()
	m.run.injected.Add(1)
	var err error
	if m.manager, err = harness.LaunchManager(m.run.ctx, m.options); err != nil {
		m.run.abort(err)
	}
}

func (m *replica) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.manager != nil {
		m.manager.Kill()
		if log := m.manager.Log(); strings.Contains(log, "panic") {
			m.run.t.Errorf("the manager panicked; see %s", m.options.LogFile)
		}
		m.manager = nil
	}
	for _, p := range m.proxies {
		p.Close()
	}
}

func (m *replica) proxyFor(resource string) *proxy.Proxy {
	return m.proxies[m.run.site.clusterOf(resource)]
}

// hold keeps the resources' events from the manager until release.
func (m *replica) hold(resources ...string) (release func()) {
	m.run.injected.Add(1)
	var releases []func()
	for _, resource := range resources {
		releases = append(releases, m.proxyFor(resource).Hold(resource))
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

func (m *replica) expire(resources ...string) {
	m.run.injected.Add(1)
	for _, resource := range resources {
		m.proxyFor(resource).Expire(resource)
	}
}
