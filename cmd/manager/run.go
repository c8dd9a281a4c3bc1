package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/daemon"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/internal/process/preflight"
	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/internal/process/version"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/pause/kkp"
)

// A request for the lease may take half of renewDeadline. That outlasts a webhook that hangs for its default 10 s.
const (
	leaseDuration = 30 * time.Second
	renewDeadline = 24 * time.Second
)

func (o *options) Run(ctx context.Context, log logr.Logger) error {
	sources := []kubeconfig.Source{
		{Cluster: "user", Flag: "--kubeconfig", Path: o.kubeconfig},
		{Cluster: "infra", Flag: "--infra-kubeconfig", Path: o.infraKubeconfig},
	}
	if o.managementKubeconfig != "" {
		sources = append(sources, kubeconfig.Source{Cluster: "management", Flag: "--management-kubeconfig", Path: o.managementKubeconfig})
	}
	return o.Supervise(ctx, log, o.runManagers, sources...)
}

func (o *options) runManagers(ctx context.Context, p *daemon.Process, kubeconfigs map[string]*kubeconfig.Kubeconfig) error {
	user, infra := kubeconfigs["user"].Config, kubeconfigs["infra"].Config
	settings := o.controllerOptions()
	settings.InfraNamespace = cmp.Or(settings.InfraNamespace, kubeconfigs["infra"].Namespace, metav1.NamespaceDefault)
	if management := kubeconfigs["management"]; management != nil {
		settings.ManagementConfig = management.Config
		settings.ManagementNamespace = cmp.Or(settings.ManagementNamespace, management.Namespace, metav1.NamespaceDefault)
	}
	featuresOff, err := o.preflight(ctx, user, infra, settings)
	if missing, found := errors.AsType[*preflight.MissingRights](err); found && missing.Cluster != "infra" && p.RetriesMistakes() && !o.DryRun {
		if err := reportMissingRights(ctx, infra, settings.InfraNamespace, settings.ClusterName); err != nil {
			p.Log.V(1).Info("Cannot report the missing rights on the VMIs", "error", err)
		}
	}
	if err != nil {
		return err
	}
	o.logStart(p.Log, settings, featuresOff)
	p.PassedPreflight()
	settings.OnFault = p.Readiness.SetFault
	if settings.PauseSources, err = o.pauseSources(kubeconfigs["seed"]); err != nil {
		return err
	}
	p.WatchRights(ctx, func(ctx context.Context) error {
		_, err := o.preflight(ctx, user, infra, settings)
		return err
	})

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	mgr, err := manager.New(user, manager.Options{
		Scheme:                        controllers.NewScheme(),
		MapperProvider:                controllers.NewMapper,
		Cache:                         controllers.CacheOptions(settings.MachineNamespace),
		NewCache:                      supervise.StoppableCache(ctx),
		Logger:                        p.Log,
		Metrics:                       metricsserver.Options{BindAddress: daemon.Off},
		LeaderElection:                o.leaderElect,
		LeaderElectionConfig:          supervise.GuardLease(user, leaseDuration, stop),
		LeaderElectionNamespace:       access.LeaseNamespace,
		LeaderElectionID:              access.LeaseName,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 new(leaseDuration),
		RenewDeadline:                 new(renewDeadline),
	})
	if err != nil {
		return fmt.Errorf("making the user cluster's manager: %w", err)
	}
	if err := errors.Join(controllers.Add(ctx, mgr, infra, settings), mgr.Add(p.Readiness)); err != nil {
		return err
	}
	return supervise.Start(ctx, mgr)
}

func (o *options) logStart(log logr.Logger, settings controllers.Options, featuresOff []access.Feature) {
	log.Info("Starting", "version", version.String(), "infraNamespace", settings.InfraNamespace, "clusterName", o.clusterName, "dryRun", o.DryRun)
	if settings.ManagementConfig != nil {
		log.Info("The Machines are Cluster API's", "managementNamespace", settings.ManagementNamespace)
	}
	if o.seedNamespace != "" && o.SeedKubeconfig == "" {
		log.Info("The KKP Cluster's pause is not obeyed; set --seed-kubeconfig and --cluster-name for that")
	}
	for _, feature := range featuresOff {
		log.Info("A feature is off for lack of an infra right", "feature", feature.Name, "cannot", feature.Purpose, "needs", feature.Rights[0].String())
	}
}

func (o *options) pauseSources(seed *kubeconfig.Kubeconfig) ([]pause.Source, error) {
	var sources []pause.Source
	if o.Paused {
		sources = append(sources, pause.Fixed(pause.Paused("The manager runs with --paused")))
	}
	if !o.enabled {
		sources = append(sources, pause.Fixed(pause.Paused("The manager runs with -kv-vmi-eviction-controller=false")))
	}
	if seed != nil {
		source, err := kkp.New(seed.Config, o.clusterName)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}
