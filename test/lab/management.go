package lab

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/evacuator/evacuator/test/lab/clusterapi"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// Placement says which cluster runs Cluster API.
type Placement string

const (
	// InInfraCluster puts each Cluster in the namespace of its VMs.
	InInfraCluster Placement = "infra"
	// InOwnCluster starts a third cluster, from which the provider reaches the infra cluster by a kubeconfig.
	InOwnCluster Placement = "own"
)

func (o Options) placement() Placement {
	if o.Management == "" && slices.ContainsFunc(o.Tenants, TenantOptions.usesClusterAPI) {
		return InInfraCluster
	}
	return o.Management
}

func (l *Lab) startManagementCluster(ctx context.Context) error {
	_, err := l.startManagement(ctx, controlplane.Options{Name: "management", Dir: filepath.Join(l.Dir, "management"), Controllers: true})
	return err
}

// startManagement starts a control plane with Cluster API in it.
func (l *Lab) startManagement(ctx context.Context, opts controlplane.Options) (_ *controlplane.Cluster, err error) {
	if l.Management, err = clusterapi.Start(ctx, opts); err != nil {
		return nil, err
	}
	l.onStop(l.Management.Stop)
	return l.Management.Cluster, nil
}

// manage makes the tenant a Cluster of the management cluster.
func (l *Lab) manage(ctx context.Context, tenant *Tenant, simulators simulator.Tenant) (err error) {
	if l.Management == nil {
		return errors.New("the lab runs no Cluster API: set Options.Management")
	}
	opts := clusterapi.ClusterOptions{Tenant: simulators, Kubeconfig: tenant.Kubeconfig, HyperShift: tenant.HyperShift}
	if l.Management.Cluster != l.Infra {
		opts.InfraKubeconfig = l.Infra.Kubeconfig
	}
	tenant.Managed, err = l.Management.AddCluster(ctx, opts)
	return err
}
