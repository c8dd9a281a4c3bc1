// Package proxy listens on loopback between one client and one of the lab's API
// servers, and lets a test see, delay, refuse and lose what passes.
//
// It speaks TLS and HTTP/2 as the API server does, and has no credentials: the
// client's own pass through, so RBAC still applies.
package proxy

import (
	"bytes"
	"context"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"

	"k8s.io/client-go/rest"
)

// Interceptor returns the reply that the client gets. It may change the request, and call forward late
// or not at all.
type Interceptor func(r *Request, forward func() Reply) Reply

// Options configures a Proxy.
type Options struct {
	// Cluster and Client name the two ends.
	Cluster, Client string
	// Server says where the API server is and how to trust it.
	Server *rest.Config
	// Rewrite may change the query and body of any request, watches included.
	Rewrite func(*Request)
	// Intercept gets every request but the watches.
	Intercept Interceptor
}

// Proxy is a running proxy. Its methods are safe for concurrent use.
type Proxy struct {
	opts      Options
	server    *httptest.Server
	listener  *listener
	transport http.RoundTripper

	mu    sync.Mutex
	feeds map[string]*feed // by resource
}

// Start starts a proxy, which runs until Close.
func Start(opts Options) (*Proxy, error) {
	upstream := rest.AnonymousClientConfig(opts.Server)
	upstream.DisableCompression = true
	transport, err := rest.TransportFor(upstream)
	if err != nil {
		return nil, err
	}
	p := &Proxy{opts: opts, transport: transport, feeds: map[string]*feed{}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.listener = &listener{Listener: p.server.Listener}
	p.server.Listener, p.server.EnableHTTP2 = p.listener, true
	p.server.Config.ErrorLog = log.New(io.Discard, "", 0) // Tests break connections on purpose.
	p.server.StartTLS()
	return p, nil
}

// URL is the server for the client's kubeconfig.
func (p *Proxy) URL() string { return p.server.URL }

// CA is the certificate authority for the client's kubeconfig.
func (p *Proxy) CA() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
}

// Close ends every connection.
func (p *Proxy) Close() { _ = p.server.Config.Close() }

func (p *Proxy) serve(w http.ResponseWriter, incoming *http.Request) {
	r, err := Parse(incoming)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Cluster, r.Client = p.opts.Cluster, p.opts.Client
	p.opts.Rewrite(r)
	if r.Verb == "watch" {
		p.watch(w, incoming, r)
		return
	}
	respond(w, p.opts.Intercept(r, func() Reply {
		r.Upstream = p.forward(incoming, r)
		return r.Upstream
	}))
}

// forward is normally not cancelled with the client's request, since a real request that is in flight arrives
// even if its sender has died.
func (p *Proxy) forward(incoming *http.Request, r *Request) Reply {
	ctx := incoming.Context()
	if !r.Cancellable {
		ctx = context.WithoutCancel(ctx)
	}
	response, err := p.send(ctx, incoming, r)
	if err != nil {
		return Lost()
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Lost()
	}
	return Reply{Status: response.StatusCode, Header: response.Header, Body: body}
}

func (p *Proxy) send(ctx context.Context, incoming *http.Request, r *Request) (*http.Response, error) {
	target := p.opts.Server.Host + incoming.URL.EscapedPath() + "?" + r.Query.Encode()
	outgoing, err := http.NewRequestWithContext(ctx, incoming.Method, target, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	outgoing.Header = incoming.Header.Clone()
	outgoing.Header.Del("Accept-Encoding") // Interceptors read the bodies.
	return p.transport.RoundTrip(outgoing)
}

func respond(w http.ResponseWriter, reply Reply) {
	if reply.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // The client may be dead by now.
}
