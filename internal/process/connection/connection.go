// Package connection reports whether each API server answers. It judges by the
// requests that are made anyway, watches included, and sends none of its own.
package connection

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
)

// Monitor is a prometheus.Collector.
type Monitor struct {
	*prometheus.GaugeVec
	log logr.Logger
}

// NewMonitor returns a Monitor that logs each loss and return of a connection.
func NewMonitor(log logr.Logger) *Monitor {
	return &Monitor{log: log, GaugeVec: prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "evacuator_cluster_reachable",
		Help: "1 if the cluster's API server answered the last request and accepted its credentials, else 0.",
	}, []string{"role"})}
}

// Watch returns a copy of the config whose requests are monitored.
func (m *Monitor) Watch(cluster string, config *rest.Config) *rest.Config {
	link := &link{gauge: m.WithLabelValues(cluster), log: m.log.WithValues("role", cluster)}
	watched := rest.CopyConfig(config)
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return &roundTripper{next: next, link: link} })
	return watched
}

type link struct {
	gauge    prometheus.Gauge
	log      logr.Logger
	answered atomic.Bool
	lost     atomic.Bool
}

// note logs only the loss of a connection that worked: the first failure is the caller's to explain.
func (l *link) note(fault error) {
	if fault != nil {
		l.gauge.Set(0)
		if l.answered.Load() && !l.lost.Swap(true) {
			l.log.Error(fault, "Lost the API server; retrying with backoff")
		}
		return
	}
	l.gauge.Set(1)
	l.answered.Store(true)
	if l.lost.Swap(false) {
		l.log.Info("The API server answers again")
	}
}

type roundTripper struct {
	next http.RoundTripper
	link *link
}

func (r *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	switch {
	case errors.Is(request.Context().Err(), context.Canceled):
		// We hung up ourselves.
	case err == nil && unusable(response.StatusCode):
		r.link.note(errors.New(response.Status))
	default:
		r.link.note(err)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (r *roundTripper) WrappedRoundTripper() http.RoundTripper { return r.next }

func unusable(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
}
