package health

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
)

// ConnectionMonitor is a prometheus.Collector that reports whether each API server can be reached.
// It looks at the requests that are made anyway, watches included, and sends none of its own.
type ConnectionMonitor struct {
	*prometheus.GaugeVec
	log logr.Logger
}

// NewConnectionMonitor returns a monitor that also logs when a connection is lost, and when it is back.
func NewConnectionMonitor(log logr.Logger) *ConnectionMonitor {
	return &ConnectionMonitor{log: log, GaugeVec: prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "evacuator_cluster_reachable",
		Help: "1 if the cluster's API server answered the last request and accepted its credentials, else 0.",
	}, []string{"role"})}
}

// Watch returns a copy of the config whose requests are monitored.
func (m *ConnectionMonitor) Watch(cluster string, config *rest.Config) *rest.Config {
	state := &connection{gauge: m.WithLabelValues(cluster), log: m.log.WithValues("role", cluster)}
	watched := rest.CopyConfig(config)
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return &roundTripper{next: next, connection: state} })
	return watched
}

// connection is what is known about one API server.
type connection struct {
	gauge      prometheus.Gauge
	log        logr.Logger
	everWorked atomic.Bool
	lost       atomic.Bool
}

// record takes the result of one request. It does not log failures of a connection
// that has never worked, because the start-up checks explain those better.
func (c *connection) record(err error) {
	if err != nil {
		c.gauge.Set(0)
		if c.everWorked.Load() && !c.lost.Swap(true) {
			c.log.Error(err, "Lost the API server; retrying with backoff")
		}
		return
	}
	c.gauge.Set(1)
	c.everWorked.Store(true)
	if c.lost.Swap(false) {
		c.log.Info("The API server answers again")
	}
}

type roundTripper struct {
	next       http.RoundTripper
	connection *connection
}

func (r *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	switch {
	case errors.Is(request.Context().Err(), context.Canceled):
		// The caller cancelled the request, which says nothing about the server.
	case err == nil && unusable(response.StatusCode):
		r.connection.record(errors.New(response.Status))
	default:
		r.connection.record(err)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (r *roundTripper) WrappedRoundTripper() http.RoundTripper { return r.next }

func unusable(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
}
