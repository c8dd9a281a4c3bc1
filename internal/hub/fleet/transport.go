package fleet

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

const dialTimeout = 10 * time.Second

var errRedirect = errors.New("the server redirects, and the hub sends credentials to no other address; correct the kubeconfig's server")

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
	request = utilnet.CloneRequest(request)
	request.Header.Set("Accept", withoutProtobuf(request.Header.Get("Accept")))
	if isWatch(request) {
		// A compressed watch would keep about 40 kB for as long as it is open, and each cluster has eight.
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices && response.StatusCode < http.StatusBadRequest {
		return nil, errors.Join(errRedirect, response.Body.Close())
	}
	limitResponse(request, response)
	return response, nil
}

// withoutProtobuf is for client-go's client of metadata, which prefers protobuf whatever its config says.
func withoutProtobuf(accept string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(accept, ","), func(mediaType string) bool { return strings.Contains(mediaType, "protobuf") }), ",")
}

func isWatch(request *http.Request) bool { return request.URL.Query().Get("watch") == "true" }

// closeConnections drops every TCP connection, so that one that hangs is not reused.
func (t *transport) closeConnections() { t.dialer.CloseAll() }

func (t *transport) close() {
	t.closed.Store(true)
	t.closeConnections()
}
