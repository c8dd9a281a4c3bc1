package daemon

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evacuator/evacuator/internal/process/connection"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/internal/process/preflight"
	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/internal/process/version"
)

// Process outlives the managers, which are built anew after a lost lease or a rotated kubeconfig.
type Process struct {
	Log logr.Logger

	flags       *Flags
	connections *connection.Monitor
	// ready is true while the caches are synced.
	ready atomic.Bool
	// patient is true once the set-up has proved right, or an API server has been
	// down and may refuse anything while it starts. A mistake is then reported and retried, not fatal.
	patient bool
}

// Work runs a program's managers until its context ends. The kubeconfigs are by the name of their cluster.
type Work func(ctx context.Context, p *Process, kubeconfigs map[string]*kubeconfig.Kubeconfig) error

// Supervise keeps work running until ctx ends. The seed, if there is one, is added to the sources.
func (f *Flags) Supervise(ctx context.Context, log logr.Logger, work Work, sources ...kubeconfig.Source) error {
	p := &Process{Log: log, flags: f, connections: connection.NewMonitor(log)}
	if err := ctrlmetrics.Registry.Register(p.connections); err != nil {
		return err
	}
	if f.SeedKubeconfig != "" {
		sources = append(sources, kubeconfig.Source{Cluster: "seed", Flag: "--seed-kubeconfig", Path: f.SeedKubeconfig})
	}
	supervisor := &supervise.Supervisor{
		Sources: sources,
		Work: func(ctx context.Context, loaded []*kubeconfig.Kubeconfig) error {
			// What the work has started ends with it, not after the wait for the next try.
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			kubeconfigs := map[string]*kubeconfig.Kubeconfig{}
			for i, source := range sources {
				monitored := *loaded[i]
				monitored.Config = p.monitor(source.Cluster, monitored.Config)
				kubeconfigs[source.Cluster] = &monitored
			}
			return work(ctx, p, kubeconfigs)
		},
		Fatal: func(err error) bool {
			_, mistake := errors.AsType[*preflight.Mistake](err)
			p.patient = p.patient || !mistake
			return !p.patient
		},
		Log: log,
	}
	stopServers, err := p.serve(ctx)
	if err != nil {
		return err
	}
	defer stopServers()
	return supervisor.Run(ctx)
}

// PassedPreflight makes every later failure one to retry.
func (p *Process) PassedPreflight() { p.patient = true }

func (p *Process) monitor(cluster string, config *rest.Config) *rest.Config {
	config = p.connections.Watch(cluster, config)
	config.UserAgent = "evacuator/" + version.String()
	return config
}
