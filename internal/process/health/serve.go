// Package health tells the outside how the process is doing: it serves the probes and
// the metrics, and tracks whether each API server can be reached.
//
// This is not left to controller-runtime's manager, because probes and metrics matter
// most during an outage, when no manager can be built.
package health

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Readiness is a manager.Runnable that makes the process ready for as long as it runs.
// A manager starts it once its caches have synced.
type Readiness struct {
	ready atomic.Bool
	fault atomic.Pointer[error]
}

// SetFault makes the process unready with that error, until it is called with nil.
func (r *Readiness) SetFault(err error) { r.fault.Store(&err) }

// Start implements manager.Runnable.
func (r *Readiness) Start(ctx context.Context) error {
	r.ready.Store(true)
	defer r.ready.Store(false)
	<-ctx.Done()
	return nil
}

// NeedLeaderElection returns false, so that a standby replica is ready too.
func (*Readiness) NeedLeaderElection() bool { return false }

func (r *Readiness) check() error {
	if !r.ready.Load() {
		return errors.New("the caches have not synced")
	}
	if fault := r.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Probes returns the handler for /healthz and /readyz.
func Probes(readiness *Readiness, connections *ConnectionMonitor) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/healthz", healthz.CheckHandler{Checker: healthz.Ping})
	mux.Handle("/readyz", healthz.CheckHandler{Checker: func(*http.Request) error { return cmp.Or(connections.CheckRights(), readiness.check()) }})
	return mux
}

// Metrics returns the handler for /metrics.
func Metrics() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(ctrlmetrics.Registry, promhttp.HandlerOpts{}))
	return mux
}

// Serve listens on the address, and serves in the background until stop is called.
func Serve(ctx context.Context, log logr.Logger, address string, handler http.Handler) (stop func(), err error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error(err, "Stopped serving", "address", address)
		}
	}()
	return func() { _ = server.Close() }, nil
}
