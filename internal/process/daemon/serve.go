package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// serve answers probes and scrapes from the start. They are not left to the
// manager, because they matter most while an outage keeps it from being built.
func (p *Process) serve(ctx context.Context) (stop func(), err error) {
	health := http.NewServeMux()
	health.Handle("/healthz", healthz.CheckHandler{Checker: healthz.Ping})
	health.Handle("/readyz", healthz.CheckHandler{Checker: func(*http.Request) error {
		if !p.ready.Load() {
			return errors.New("the caches have not synced")
		}
		return nil
	}})
	metrics := http.NewServeMux()
	metrics.Handle("/metrics", promhttp.HandlerFor(ctrlmetrics.Registry, promhttp.HandlerOpts{}))

	stopHealth, err := p.listen(ctx, "--health-listen-address", p.flags.HealthAddress, health)
	if err != nil {
		return nil, err
	}
	stopMetrics, err := p.listen(ctx, "--metrics-listen-address", p.flags.MetricsAddress, metrics)
	if err != nil {
		stopHealth()
		return nil, err
	}
	return func() { stopHealth(); stopMetrics() }, nil
}

func (p *Process) listen(ctx context.Context, flagName, address string, handler http.Handler) (stop func(), err error) {
	if address == Off {
		return func() {}, nil
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set %s to a free address, or to 0", err, flagName)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			p.Log.Error(err, "Stopped serving", "address", address)
		}
	}()
	return func() { _ = server.Close() }, nil
}

// Readiness is for a manager to start once its caches have synced, on standbys too.
func (p *Process) Readiness() manager.Runnable { return readiness{&p.ready} }

type readiness struct{ ready *atomic.Bool }

func (r readiness) Start(ctx context.Context) error {
	r.ready.Store(true)
	defer r.ready.Store(false)
	<-ctx.Done()
	return nil
}

func (readiness) NeedLeaderElection() bool { return false }
