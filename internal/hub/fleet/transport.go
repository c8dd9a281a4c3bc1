package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

const (
	// maxResponseBytes is the most that is read of one response. A watch that reaches it is opened again.
	maxResponseBytes = 32 << 20
	// maxCacheBytes is the most that a cluster's manager reads into its caches before it is restarted with
	// empty ones.
	maxCacheBytes = 128 << 20

	dialTimeout = 10 * time.Second
)

var (
	errTooLarge = fmt.Errorf("a response exceeds the hub's limit of %d MiB; run a manager for a cluster this large", maxResponseBytes>>20)
	errRedirect = errors.New("the server redirects, and the hub sends credentials to no other address; correct the kubeconfig's server")
)

// transport belongs to one cluster. client-go caches its transports for the life of the process, and
// so would keep a removed cluster's credentials.
type transport struct {
	next   *http.Transport
	dialer *connrotation.Dialer
	closed atomic.Bool
}

func newTransport(config *rest.Config) (*transport, error) {
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	t := &transport{dialer: connrotation.NewDialer((&net.Dialer{Timeout: dialTimeout}).DialContext)}
	t.next = utilnet.SetTransportDefaults(&http.Transport{
		Proxy: config.Proxy, DialContext: t.dial, TLSClientConfig: tlsConfig, TLSHandshakeTimeout: dialTimeout, MaxResponseHeaderBytes: 1 << 20,
	})
	return t, nil
}

func (t *transport) dial(ctx context.Context, network, address string) (net.Conn, error) {
	connection, err := t.dialer.DialContext(ctx, network, address)
	if err == nil && t.closed.Load() {
		return nil, errors.Join(net.ErrClosed, connection.Close())
	}
	return connection, err
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices && response.StatusCode < http.StatusBadRequest {
		return nil, errors.Join(errRedirect, response.Body.Close())
	}
	left := maxResponseBytes
	response.Body = &countingBody{response.Body, func(read int) error {
		if left -= read; left < 0 {
			return errTooLarge
		}
		return nil
	}}
	return response, nil
}

// closeConnections drops every TCP connection, so that one that hangs is not reused.
func (t *transport) closeConnections() { t.dialer.CloseAll() }

func (t *transport) close() {
	t.closed.Store(true)
	t.closeConnections()
}

// countingBody passes the size of each read to count, and fails the read if count returns an error.
type countingBody struct {
	io.ReadCloser
	count func(read int) error
}

func (b *countingBody) Read(buffer []byte) (int, error) {
	read, err := b.ReadCloser.Read(buffer)
	if over := b.count(read); over != nil {
		return 0, over
	}
	return read, err
}

// cacheLimiter calls exceeded once its responses add up to maxCacheBytes. That bounds the memory taken
// by a cluster that streams objects without end.
type cacheLimiter struct {
	next     http.RoundTripper
	read     atomic.Int64
	exceeded func(error)
}

var errCacheLimit = fmt.Errorf("its watches have sent %d MiB, so the hub empties its caches and starts again", maxCacheBytes>>20)

func (a *cacheLimiter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.next.RoundTrip(request)
	if err == nil {
		response.Body = &countingBody{response.Body, func(read int) error {
			if a.read.Add(int64(read)) <= maxCacheBytes {
				return nil
			}
			a.exceeded(errCacheLimit)
			return errCacheLimit
		}}
	}
	return response, err
}
