package faults

import (
	"context"
	"errors"
	"path/filepath"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/controlplane"
)

// The Machine APIs. The lab has a tenant for each, of that name.
const (
	machineController = "machine-controller"
	clusterAPI        = "cluster-api"
)

const (
	userCluster       = watcher.UserCluster
	infraCluster      = watcher.InfraCluster
	managementCluster = watcher.ManagementCluster
)

// site is a tenant, which all runs for its Machine API share.
type site struct {
	*fixture.Site
	// clusters are those that its manager talks to.
	clusters      []string
	controlPlanes map[string]*controlplane.Cluster
	credentials   harness.Credentials
	watched       watcher.Clusters
}

func setUpSite(ctx context.Context, dir string, tenant *lab.Tenant) (*site, error) {
	options := harness.SiteOf(shared.lab, tenant)
	s := &site{
		clusters:      []string{userCluster, infraCluster},
		controlPlanes: map[string]*controlplane.Cluster{userCluster: tenant.Cluster, infraCluster: shared.lab.Infra},
	}
	var errs [5]error
	s.Site, errs[0] = fixture.Connect(options)
	s.credentials, errs[1] = harness.SetupSite(ctx, filepath.Join(dir, tenant.Name), options)
	s.watched.User, errs[2] = dynamic.NewForConfig(tenant.Config)
	s.watched.Infra, errs[3] = dynamic.NewForConfig(shared.lab.Infra.Config)
	if managed := tenant.Managed; managed != nil {
		s.clusters, s.controlPlanes[managementCluster] = append(s.clusters, managementCluster), shared.lab.Management.Cluster
		s.watched.Cluster = types.NamespacedName{Namespace: managed.Namespace, Name: managed.Name}
		s.watched.Management, errs[4] = dynamic.NewForConfig(shared.lab.Management.Config)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return s, s.allowHooks(ctx)
}

func (s *site) usesClusterAPI() bool { return s.Managed != nil }

// clusterOf returns the cluster that has a resource.
func (s *site) clusterOf(resource string) string {
	switch resource {
	case vmis:
		return infraCluster
	case machines, sets, deployments, capiClusters:
		if s.usesClusterAPI() {
			return managementCluster
		}
	}
	return userCluster
}

// adapt returns those of the scenarios that apply to the site, as they run there.
func (s *site) adapt(all ...scenario) (adapted []scenario) {
	for _, one := range all {
		if one.only == "" || one.only == s.ClusterName {
			// With Cluster API every node has a Machine, whose VM can be restarted.
			one.withoutMachines = one.withoutMachines && !s.usesClusterAPI()
			adapted = append(adapted, one)
		}
	}
	return adapted
}
