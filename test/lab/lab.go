// Package lab runs an infra cluster with KubeVirt and any number of user
// clusters on top of it, as processes on loopback. The control planes, Cluster API
// and machine-controller's set controllers are real; the rest is simulated, and
// controlled only through API objects. See docs/lab.md.
package lab

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/test/lab/clusterapi"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// Options configures a lab.
type Options struct {
	// Dir is where logs and kubeconfigs go, and stay after Stop. The default is
	// a temporary directory, which Stop removes.
	Dir string
	// KubeVirt configures the simulated KubeVirt.
	KubeVirt kubevirt.Options
	// CRDs are installed in the infra cluster besides KubeVirt's.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Management says where Cluster API runs. By default that is the infra cluster if one of
	// Tenants needs it, and otherwise nowhere.
	Management Placement
	// Tenants start alongside the infra cluster, which is faster than AddTenant.
	Tenants []TenantOptions
}

// Lab is a running lab. Its methods are safe for concurrent use.
type Lab struct {
	// Dir holds simulators.log and a directory for each cluster.
	Dir string
	// Infra is the cluster of hosts and VMs. It starts without hosts.
	Infra *controlplane.Cluster
	// Management is the cluster that runs Cluster API, and nil if none does.
	Management *clusterapi.Management
	// Tenants are those of Options.Tenants, in that order.
	Tenants []*Tenant

	log             logr.Logger
	infraSimulators *simulator.Cluster

	mu          sync.Mutex
	cleanups    []func()
	tenantNames []string
}

// Start returns once the lab is ready. The context bounds only the start: the
// lab runs until Stop, or until this process ends.
func Start(ctx context.Context, opts Options) (*Lab, error) {
	l := &Lab{Dir: opts.Dir, Tenants: make([]*Tenant, len(opts.Tenants))}
	if err := l.start(ctx, opts); err != nil {
		l.Stop()
		return nil, fmt.Errorf("starting the lab: %w", err)
	}
	return l, nil
}

func (l *Lab) start(ctx context.Context, opts Options) error {
	if err := l.openDir(); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	placement := opts.placement()
	group.Go(func() error { return l.startInfra(groupCtx, opts) })
	if placement == InOwnCluster {
		group.Go(func() error { return l.startManagementCluster(groupCtx) })
	}
	for i := range opts.Tenants {
		group.Go(func() (err error) {
			l.Tenants[i], err = l.startUserCluster(groupCtx, opts.Tenants[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, tenant := range l.Tenants {
		if err := l.simulate(ctx, tenant); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) openDir() (err error) {
	if l.Dir == "" {
		if l.Dir, err = os.MkdirTemp("", "evacuator-lab-"); err != nil {
			return err
		}
		l.onStop(func() { _ = os.RemoveAll(l.Dir) })
	}
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(l.Dir, "simulators.log"))
	if err != nil {
		return err
	}
	l.onStop(func() { _ = file.Close() })
	l.log = logr.FromSlogHandler(slog.NewTextHandler(file, nil))
	// Parts of controller-runtime know only its global logger, and complain on
	// the terminal if there is none. One that was set earlier stays.
	ctrllog.SetLogger(l.log)
	return nil
}

func (l *Lab) startInfra(ctx context.Context, opts Options) (err error) {
	infra := controlplane.Options{
		Name:        "infra",
		Dir:         filepath.Join(l.Dir, "infra"),
		Controllers: true,
		Quotas:      true,
		CRDs:        append(append(crds.KubeVirt(), crds.KubeVirtInstallation()), opts.CRDs...),
	}
	if opts.placement() != "" {
		infra.CRDs = append(infra.CRDs, crds.DataVolume())
	}
	if opts.placement() == InInfraCluster {
		l.Infra, err = l.startManagement(ctx, infra)
	} else {
		l.Infra, err = controlplane.Start(ctx, infra)
	}
	if err != nil {
		return err
	}
	l.onStop(l.Infra.Stop)

	if l.infraSimulators, err = simulator.Connect(kubevirt.Privileged(l.Infra.Config), l.log.WithName("infra")); err != nil {
		return err
	}
	if err := kubelet.AddHosts(l.infraSimulators); err != nil {
		return err
	}
	if err := kubevirt.Add(ctx, l.infraSimulators, opts.KubeVirt); err != nil {
		return err
	}
	l.onStop(l.infraSimulators.Start())
	return kubevirt.WaitUntilServing(ctx, l.infraSimulators)
}

func (l *Lab) onStop(cleanup func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleanups = append(l.cleanups, cleanup)
}

// Stop ends every simulator and process. It may be called twice.
func (l *Lab) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	l.cleanups = nil
}
