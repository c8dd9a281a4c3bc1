package health

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/process/preflight"
)

// ConnectionMonitor is a prometheus.Collector that reports whether each API server can be reached, and
// whether it grants the rights that are needed. It looks at the requests that are made anyway, watches included.
type ConnectionMonitor struct {
	*prometheus.GaugeVec
	log logr.Logger

	// forbidden has a value if a request was forbidden since the rights were last checked.
	forbidden     chan struct{}
	missingRights atomic.Pointer[preflight.MissingRights]
}

var rightsDesc = prometheus.NewDesc("evacuator_rights_missing", "1 while the process lacks a right that it cannot work without, else 0.", nil, nil)

// NewConnectionMonitor returns a monitor that also logs when a connection is lost, and when it is back.
func NewConnectionMonitor(log logr.Logger) *ConnectionMonitor {
	return &ConnectionMonitor{log: log, forbidden: make(chan struct{}, 1), GaugeVec: prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "evacuator_cluster_reachable",
		Help: "1 if the cluster's API server answered the last request and accepted its credentials, else 0.",
	}, []string{"role"})}
}

// Describe implements prometheus.Collector.
func (m *ConnectionMonitor) Describe(descs chan<- *prometheus.Desc) {
	m.GaugeVec.Describe(descs)
	descs <- rightsDesc
}

// Collect implements prometheus.Collector.
func (m *ConnectionMonitor) Collect(metrics chan<- prometheus.Metric) {
	m.GaugeVec.Collect(metrics)
	missing := 0.0
	if m.missingRights.Load() != nil {
		missing = 1
	}
	metrics <- prometheus.MustNewConstMetric(rightsDesc, prometheus.GaugeValue, missing)
}

// Watch returns a copy of the config whose requests are monitored.
func (m *ConnectionMonitor) Watch(cluster string, config *rest.Config) *rest.Config {
	state := &connection{gauge: m.WithLabelValues(cluster), log: m.log.WithValues("role", cluster), forbidden: m.forbidden}
	watched := rest.CopyConfig(config)
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return &roundTripper{next: next, connection: state} })
	return watched
}

// connection is what is known about one API server.
type connection struct {
	gauge      prometheus.Gauge
	log        logr.Logger
	forbidden  chan<- struct{}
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
	if err == nil && response.StatusCode == http.StatusForbidden {
		select {
		case r.connection.forbidden <- struct{}{}:
		default:
		}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (r *roundTripper) WrappedRoundTripper() http.RoundTripper { return r.next }

func unusable(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
}
