package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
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
	return o.Supervise(ctx, log, o.runManagers,
		kubeconfig.Source{Cluster: "user", Flag: "--kubeconfig", Path: o.kubeconfig},
		kubeconfig.Source{Cluster: "infra", Flag: "--infra-kubeconfig", Path: o.infraKubeconfig},
	)
}

func (o *options) runManagers(ctx context.Context, p *daemon.Process, kubeconfigs map[string]*kubeconfig.Kubeconfig) error {
	user, infra := kubeconfigs["user"].Config, kubeconfigs["infra"].Config
	settings := o.controllerOptions()
	settings.InfraNamespace = cmp.Or(settings.InfraNamespace, kubeconfigs["infra"].Namespace, metav1.NamespaceDefault)
	featuresOff, err := o.preflight(ctx, user, infra, settings.InfraNamespace)
	if missing, found := errors.AsType[*preflight.MissingRights](err); found && missing.Cluster == "user" && p.RetriesMistakes() && !o.DryRun {
		if err := reportMissingRights(ctx, infra, settings.InfraNamespace, settings.ClusterName); err != nil {
			p.Log.V(1).Info("Cannot report the missing rights on the VMIs", "error", err)
		}
	}
	if err != nil {
		return err
	}
	o.logStart(p.Log, settings.InfraNamespace, featuresOff)
	p.PassedPreflight()
	p.WatchRights(ctx, func(ctx context.Context) error {
		_, err := o.preflight(ctx, user, infra, settings.InfraNamespace)
		return err
	})
	settings.OnFault = p.Readiness.SetFault
	if settings.PauseSources, err = o.pauseSources(kubeconfigs["seed"]); err != nil {
		return err
	}

	mgr, err := manager.New(user, manager.Options{
		Scheme:                        controllers.NewScheme(),
		MapperProvider:                controllers.NewMapper,
		Cache:                         controllers.CacheOptions(settings.MachineNamespace),
		NewCache:                      supervise.StoppableCache(ctx),
		Logger:                        p.Log,
		Metrics:                       metricsserver.Options{BindAddress: daemon.Off},
		LeaderElection:                o.leaderElect,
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
	return mgr.Start(ctx)
}

// preflight checks both clusters concurrently, so that an outage of one cannot hide a mistake in the other.
func (o *options) preflight(ctx context.Context, user, infra *rest.Config, infraNamespace string) (featuresOff []access.Feature, _ error) {
	var outages [2]error
	group, ctx := errgroup.WithContext(ctx)
	// Only a mistake cancels the other check. An outage is kept until both have ended.
	keepOutage := func(outage *error, err error) error {
		if _, mistake := errors.AsType[*preflight.Mistake](err); mistake {
			return err
		}
		*outage = err
		return nil
	}
	group.Go(func() error {
		return keepOutage(&outages[0], preflight.User(ctx, user, preflight.UserNeeds{MachineNamespace: o.machineNamespace, DryRun: o.DryRun, LeaderElect: o.leaderElect}))
	})
	group.Go(func() (err error) {
		featuresOff, err = preflight.Infra(ctx, infra, infraNamespace)
		return keepOutage(&outages[1], err)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return featuresOff, errors.Join(outages[:]...)
}

func (o *options) logStart(log logr.Logger, infraNamespace string, featuresOff []access.Feature) {
	log.Info("Starting", "version", version.String(), "infraNamespace", infraNamespace, "clusterName", o.clusterName, "dryRun", o.DryRun)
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
