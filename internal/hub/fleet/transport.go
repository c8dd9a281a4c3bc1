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
	// maxCacheBytes is the most that one run reads into its caches. It then starts afresh.
	maxCacheBytes = 128 << 20

	dialTimeout = 10 * time.Second
)

var (
	errTooLarge = fmt.Errorf("a response exceeds the hub's limit of %d MiB; run a manager for a cluster this large", maxResponseBytes>>20)
	errRedirect = errors.New("the server redirects, and the hub takes credentials nowhere else; correct the kubeconfig's server")
)

// transport is one cluster's own. client-go's would be shared, and kept with its credentials after the cluster has gone.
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
	response.Body = &meteredBody{response.Body, func(read int) error {
		if left -= read; left < 0 {
			return errTooLarge
		}
		return nil
	}}
	return response, nil
}

// hangUp drops every connection, since one that hangs would be used again.
func (t *transport) hangUp() { t.dialer.CloseAll() }

func (t *transport) close() {
	t.closed.Store(true)
	t.hangUp()
}

// meteredBody ends with the first error of its meter.
type meteredBody struct {
	io.ReadCloser
	meter func(read int) error
}

func (b *meteredBody) Read(buffer []byte) (int, error) {
	read, err := b.ReadCloser.Read(buffer)
	if over := b.meter(read); over != nil {
		return 0, over
	}
	return read, err
}

// allowance calls spent once its responses add up to maxCacheBytes. A cluster
// that streams objects without end can then fill no more of the hub's memory.
type allowance struct {
	next  http.RoundTripper
	read  atomic.Int64
	spent func(error)
}

var errAllowanceSpent = fmt.Errorf("its watches have sent %d MiB, so the hub reads them afresh", maxCacheBytes>>20)

func (a *allowance) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.next.RoundTrip(request)
	if err == nil {
		response.Body = &meteredBody{response.Body, func(read int) error {
			if a.read.Add(int64(read)) <= maxCacheBytes {
				return nil
			}
			a.spent(errAllowanceSpent)
			return errAllowanceSpent
		}}
	}
	return response, err
}
