package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/controllers/usercluster"
	"github.com/evacuator/evacuator/internal/kubevirt/vmicache"
	"github.com/evacuator/evacuator/internal/process/daemon"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/internal/process/preflight"
	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/internal/process/version"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/pause/kkp"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// leaseDuration is controller-runtime's default.
const leaseDuration = 15 * time.Second

func (o *options) Run(ctx context.Context, log logr.Logger) error {
	return o.Supervise(ctx, log, o.runManager, kubeconfig.Source{Cluster: "infra", Flag: "--kubeconfig", Path: o.kubeconfig})
}

func (o *options) runManager(ctx context.Context, p *daemon.Process, kubeconfigs map[string]*kubeconfig.Kubeconfig) error {
	infra := kubeconfigs["infra"].Config
	checkInfra := func(ctx context.Context) error {
		return preflight.Hub(ctx, infra, preflight.HubNeeds{LeaderElect: o.leaderElect, LeaseNamespace: o.leaseNamespace, DiscoverClusterAPI: o.discoverClusterAPI})
	}
	if err := checkInfra(ctx); err != nil {
		return err
	}
	p.Log.Info("Starting", "version", version.String(), "selector", o.selector.String(), "dryRun", o.DryRun)

	scheme := vmi.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), workv1.Install(scheme)); err != nil {
		return err
	}
	caches, err := vmicache.Options(infra, metav1.NamespaceAll, func(*vmi.VMI) bool { return true })
	if err != nil {
		return fmt.Errorf("making the infra cluster's client: %w", err)
	}
	caches.DefaultTransform = cache.TransformStripManagedFields()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	mgr, err := manager.New(infra, manager.Options{
		Scheme:                        scheme,
		Cache:                         caches,
		NewCache:                      supervise.StoppableCache(ctx),
		Logger:                        p.Log,
		Metrics:                       metricsserver.Options{BindAddress: daemon.Off},
		LeaderElection:                o.leaderElect,
		LeaderElectionConfig:          supervise.GuardLease(infra, leaseDuration, stop),
		LeaseDuration:                 new(leaseDuration),
		LeaderElectionNamespace:       o.leaseNamespace,
		LeaderElectionID:              o.leaseName(),
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return fmt.Errorf("making the infra cluster's manager: %w", err)
	}
	if err := errors.Join(
		usercluster.Add(ctx, mgr, o.fleetOptions(kubeconfigs["seed"])),
		o.workService.add(mgr),
		o.commands.add(ctx, mgr, o),
		o.maintenance.add(ctx, mgr, o),
		mgr.Add(p.Readiness),
	); err != nil {
		return err
	}
	p.PassedPreflight()
	p.WatchRights(ctx, checkInfra)
	return supervise.Start(ctx, mgr)
}

func (o *options) fleetOptions(seed *kubeconfig.Kubeconfig) usercluster.Options {
	evacuation := controllers.Options{
		DefaultEvictionStrategy: o.DefaultEvictionStrategy,
		DryRun:                  o.DryRun,
		RequirePolicy:           o.RequirePolicy,
		MaxDelay:                o.MaxDelay,
		Retention:               o.Retention,
		HookNamespaces:          o.HookNamespaces,
	}
	options := usercluster.Options{Evacuation: evacuation, Paused: o.Paused, Shard: o.selector, ManagerImage: o.managerImage, DiscoverClusterAPI: o.discoverClusterAPI}
	if seed != nil {
		options.Seed = func(clusterName string) (pause.Source, error) { return kkp.New(seed.Config, clusterName) }
	}
	return options
}
