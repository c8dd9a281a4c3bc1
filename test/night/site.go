// Package night is a patch night in the lab: eight hosts under three tenants, two ways to reboot
// them all, and a watcher that measures either from outside. The demo and the benchmark share it.
package night

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// The size of the site.
const (
	Hosts = 8
	// Each tenant has SingleApps Deployments of one replica, and ReplicatedApps of Replicas each.
	SingleApps     = 4
	ReplicatedApps = 2
	Replicas       = 3
)

// The times that dominate a night. They may be changed before Start.
var (
	BootTime   = 6 * time.Second
	RebootTime = 8 * time.Second
)

// What else the simulators are told.
const (
	MigrationTime   = 2 * time.Second
	PodStartTime    = time.Second
	PodShutdownTime = 500 * time.Millisecond
)

// JobNamespace is where the hub may run Jobs.
const JobNamespace = "ops"

const rack = "r1"

// Tenant is a user cluster with one pool, whose policy has one strategy, maxUnavailable: 1 and surge: SingleReplica.
type Tenant struct {
	Name     string
	Strategy v1alpha1.Strategy
	Nodes    int
	// PlainVMs are LiveMigrate VMs in the tenant's namespace, which run no application.
	PlainVMs int

	*fixture.Scenario
	pools []*fixture.Pool
	apps  []deployment
}

type deployment struct {
	*fixture.App
	replicas int
}

// Site is the running lab with its hub.
type Site struct {
	Lab     *lab.Lab
	Admin   harness.Kubeconfig
	Hosts   []string
	Tenants []*Tenant

	hub *harness.Manager
}

// Start returns once every application is Ready. If dir is not empty, the logs stay there. The context bounds only the start.
func Start(ctx context.Context, dir string) (_ *Site, err error) {
	for _, program := range []string{"hub", "kubectl-evacuator"} {
		if _, err := harness.Binary(ctx, program); err != nil {
			return nil, err
		}
	}
	s := &Site{Tenants: []*Tenant{
		{Name: "shop", Strategy: v1alpha1.StrategyReplace, Nodes: 10},
		{Name: "edge", Strategy: v1alpha1.StrategyDelete, Nodes: 6},
		{Name: "bank", Strategy: v1alpha1.StrategyMigrate, Nodes: 6, PlainVMs: 4},
	}}
	options := lab.Options{Dir: dir}
	for _, t := range s.Tenants {
		options.Tenants = append(options.Tenants, lab.TenantOptions{Name: t.Name})
	}
	if s.Lab, err = lab.Start(ctx, options); err != nil {
		return nil, err
	}
	s.Admin = harness.Kubeconfig(s.Lab.Infra.Kubeconfig)
	for _, step := range []func(context.Context) error{s.startHub, s.addHosts, s.addTenants} {
		if err := step(ctx); err != nil {
			s.Stop()
			return nil, err
		}
	}
	return s, nil
}

// Stop ends the hub and the lab.
func (s *Site) Stop() {
	if s.hub != nil {
		s.hub.Kill()
	}
	s.Lab.Stop()
}

// VMs returns how many VMs the tenants have in all.
func (s *Site) VMs() (count int) {
	for _, t := range s.Tenants {
		count += t.Nodes + t.PlainVMs
	}
	return count
}

func (s *Site) startHub(ctx context.Context) error {
	kubeconfig, err := harness.SetupMaintenanceHub(ctx, s.Lab.Dir, s.Admin, JobNamespace)
	if err != nil {
		return err
	}
	s.hub, err = harness.StartHub(ctx, harness.HubOptions{
		Kubeconfig: kubeconfig, LogFile: filepath.Join(s.Lab.Dir, "hub.log"),
		Flags: []string{"--enable-maintenance", "--maintenance-namespace", JobNamespace},
	})
	return err
}

func (s *Site) addHosts(ctx context.Context) (err error) {
	for i, cluster := range s.Lab.Tenants {
		site, err := fixture.Connect(fixture.Options{
			InfraKubeconfig: string(s.Admin), InfraNamespace: cluster.InfraNamespace, UserKubeconfig: cluster.Kubeconfig, ClusterName: cluster.Name,
		})
		if err != nil {
			return err
		}
		s.Tenants[i].Scenario = site.Scenario(cluster.Name)
	}
	if s.Hosts, err = s.Tenants[0].Site.Scenario(rack).AddHosts(ctx, Hosts); err != nil {
		return err
	}
	_, err = s.Admin.Kubectl(ctx, "label", "nodes", "--all", "rack="+rack)
	return err
}

// addTenants deals the VMs out to the hosts in turn. So no host is spare or nearly empty, and
// each shares a pool with every other, which leaves a planner no easy choice.
func (s *Site) addTenants(ctx context.Context) error {
	dealt := 0
	deal := func(pool *fixture.PoolBuilder, vms int) *fixture.PoolBuilder {
		for range vms {
			pool.On(s.Hosts[dealt%Hosts], 1)
			dealt++
		}
		return pool.Knob(knob.MigrationDuration, MigrationTime.String())
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range s.Tenants {
		t.ShareHosts(s.Hosts...)
		pools := []*fixture.PoolBuilder{deal(t.Pool("workers"), t.Nodes)}
		if t.Strategy == v1alpha1.StrategyMigrate {
			pools[0].Migratable()
		}
		if t.PlainVMs > 0 {
			pools = append(pools, deal(t.Pool("plain"), t.PlainVMs).WithoutMachines().Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate))
		}
		group.Go(func() error { return t.populate(ctx, pools) })
		group.Go(func() error {
			return harness.AddUserCluster(ctx, s.Lab.Dir, t.Site, fmt.Sprintf(
				"policies: [{name: default, spec: {strategies: [%s], maxUnavailable: 1, drain: {surge: SingleReplica}}}]", t.Strategy))
		})
	}
	return group.Wait()
}

// populate leaves it to the scheduler where in the first pool the pods run.
func (t *Tenant) populate(ctx context.Context, pools []*fixture.PoolBuilder) error {
	for _, builder := range pools {
		pool, err := builder.Create(ctx)
		if err != nil {
			return err
		}
		t.pools = append(t.pools, pool)
	}
	workers := t.pools[0]
	if err := workers.SetKnob(ctx, knob.BootDelay, BootTime.String()); err != nil {
		return err
	}
	start := func(name string, apps int, replicas int32) error {
		for i := range apps {
			app, err := workers.App(fmt.Sprint(name, "-", i+1)).Replicas(replicas).StartDelay(PodStartTime).ShutdownDelay(PodShutdownTime).CreateWithoutWaiting(ctx)
			if err != nil {
				return err
			}
			t.apps = append(t.apps, deployment{app, int(replicas)})
		}
		return nil
	}
	if err := errors.Join(start("web", ReplicatedApps, Replicas), start("single", SingleApps, 1)); err != nil {
		return err
	}
	return t.awaitWhole(ctx)
}

func (t *Tenant) awaitWhole(ctx context.Context) error {
	for _, pool := range t.pools {
		if err := pool.WaitWhole(ctx); err != nil {
			return err
		}
	}
	for _, app := range t.apps {
		if err := app.WaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}
