package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evacuator/evacuator/internal/process/health"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/internal/process/preflight"
	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/internal/process/version"
)

// Process is the state that outlives the controller-runtime managers. Those are built
// again after every failure, lost lease or change of a kubeconfig.
type Process struct {
	Log logr.Logger
	// Readiness must be added to the manager. It decides what /readyz says.
	Readiness *health.Readiness

	connections *health.ConnectionMonitor
	// A set-up mistake ends the process at first, so that whoever installs it notices.
	// retryMistakes turns that off once the start-up checks have passed, and also after
	// an outage, because an API server that is starting may refuse valid requests.
	retryMistakes bool
}

// Work runs a program's managers until its context ends. The kubeconfigs are keyed by Source.Cluster.
type Work func(ctx context.Context, p *Process, kubeconfigs map[string]*kubeconfig.Kubeconfig) error

// Supervise serves probes and metrics, and keeps work running until ctx ends.
// It adds --seed-kubeconfig to the sources, if that is set.
func (f *Flags) Supervise(ctx context.Context, log logr.Logger, work Work, sources ...kubeconfig.Source) error {
	p := &Process{Log: log, Readiness: &health.Readiness{}, connections: health.NewConnectionMonitor(log)}
	if err := ctrlmetrics.Registry.Register(p.connections); err != nil {
		return err
	}
	if f.SeedKubeconfig != "" {
		sources = append(sources, kubeconfig.Source{Cluster: "seed", Flag: "--seed-kubeconfig", Path: f.SeedKubeconfig})
	}
	supervisor := &supervise.Supervisor{
		Sources: sources,
		Work: func(ctx context.Context, loaded []*kubeconfig.Kubeconfig) error {
			// Stop what the work has started as soon as it returns, not only after the backoff.
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			kubeconfigs := map[string]*kubeconfig.Kubeconfig{}
			for i, source := range sources {
				monitored := *loaded[i]
				monitored.Config = p.monitor(source.Cluster, monitored.Config)
				kubeconfigs[source.Cluster] = &monitored
			}
			err := work(ctx, p, kubeconfigs)
			if err != nil && p.retryMistakes {
				p.connections.NoteRights(err)
			}
			return err
		},
		Fatal: func(err error) bool {
			_, mistake := errors.AsType[*preflight.Mistake](err)
			p.retryMistakes = p.retryMistakes || !mistake
			return !p.retryMistakes
		},
		Log: log,
	}
	for _, server := range []struct {
		flag, address string
		handler       http.Handler
	}{
		{"--health-listen-address", f.HealthAddress, health.Probes(p.Readiness, p.connections)},
		{"--metrics-listen-address", f.MetricsAddress, health.Metrics()},
	} {
		if server.address == Off {
			continue
		}
		stop, err := health.Serve(ctx, log, server.address, server.handler)
		if err != nil {
			return fmt.Errorf("%w; set %s to a free address, or to 0", err, server.flag)
		}
		defer stop()
	}
	return supervisor.Run(ctx)
}

// PassedPreflight records that the start-up checks have passed. From then on, every failure is retried.
func (p *Process) PassedPreflight() {
	p.retryMistakes = true
	p.connections.NoteRights(nil)
}

// RetriesMistakes reports whether the process goes on after a mistake in its set-up, rather than exit.
func (p *Process) RetriesMistakes() bool { return p.retryMistakes }

// WatchRights runs the start-up checks again whenever a request is forbidden, until ctx ends. While they
// find rights missing, the process is not ready.
func (p *Process) WatchRights(ctx context.Context, check func(context.Context) error) {
	go p.connections.WatchRights(ctx, check)
}

func (p *Process) monitor(cluster string, config *rest.Config) *rest.Config {
	config = p.connections.Watch(cluster, config)
	config.UserAgent = "evacuator/" + version.String()
	return config
}
