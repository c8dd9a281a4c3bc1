package delivery

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/evacuator/evacuator/internal/evacuation/metrics"
)

// Metrics have no label for the cluster, which a caller could make up.
type Metrics struct {
	subscriptions prometheus.Gauge
	calls, events *prometheus.CounterVec
}

// RegisterMetrics returns the registry's Metrics, adding them if need be.
func RegisterMetrics(registry prometheus.Registerer) (*Metrics, error) {
	m := &Metrics{
		subscriptions: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "evacuator_work_subscriptions", Help: "Work agents that are subscribed to this replica.",
		}),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "evacuator_work_calls_total", Help: "Finished calls of work agents, by method and gRPC code.",
		}, []string{"method", "code"}),
		events: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "evacuator_work_events_total", Help: "Works and deletions sent to agents, by action.",
		}, []string{"action"}),
	}
	return m, errors.Join(metrics.Adopt(registry, &m.subscriptions), metrics.Adopt(registry, &m.calls), metrics.Adopt(registry, &m.events))
}
