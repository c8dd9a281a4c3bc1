package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/pause"
	"github.com/evacuator/evacuator/internal/process/preflight"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const managementRole = "management"

// examineManagement points the tenant at its Machines. It returns nil for a tenant that is not Cluster API's.
func examineManagement(ctx context.Context, flags *connect.Flags, tenant *connect.Tenant, forManager bool) *Section {
	s := &Section{Role: managementRole, forManager: forManager}
	management, err := flags.Management(ctx, tenant)
	if management == nil && err == nil {
		return nil
	}
	var machines *connect.Machines
	if err == nil {
		machines, err = management.Machines(ctx)
	}
	_, unreachable := errors.AsType[*connect.UnreachableError](err)
	switch {
	case err != nil && !flags.NamesManagement():
		s.add("Connection", Skip, err.Error(), "")
	case err != nil && (management == nil || unreachable || !forManager):
		s.unconnected(ctx, err, true)
	case forManager:
		s.connected(management.Endpoint)
		s.managerRights(preflight.Management(ctx, management.Config, management.Cluster, false))
	default:
		s.connected(management.Endpoint)
		s.commands(ctx, management.Endpoint, machines.Needs())
	}
	if tenant.Unmanaged = err; err == nil {
		tenant.Machines = machines
		s.add("Cluster", Pass, fmt.Sprintf("%s is on KubeVirt, and is read as %s", machines.Cluster, machines.API().GroupVersion), "")
		s.managementPauses(ctx, machines)
	}
	return s
}

func (s *Section) managementPauses(ctx context.Context, machines *connect.Machines) {
	pauses, err := pause.InManagement(ctx, machines)
	switch {
	case err != nil:
		s.unreadable("Pauses", err)
	case len(pauses) == 0:
		s.add("Pauses", Pass, "Cluster API has paused nothing", "")
	}
	for _, message := range pauses {
		s.add("Pauses", Warn, message, "")
	}
}

// clusterOnInfra is one of Cluster API's clusters, as its VMs show it.
type clusterOnInfra struct {
	infraNamespace string
	cluster        types.NamespacedName
}

// clusterAPI checks the clusters of Cluster API that have VMs, and says nothing if there are none. The tenant may be nil.
func (s *Section) clusterAPI(ctx context.Context, infra *connect.Infra, tenant *connect.Tenant) {
	vmis, err := infra.ListVMIs(ctx)
	if err != nil {
		return // The checks of the rights report that.
	}
	byCluster := map[clusterOnInfra][]*vmi.VMI{}
	for v := range host.Each(vmis) {
		if key := (clusterOnInfra{v.Namespace, types.NamespacedName{Namespace: v.ManagementNamespace, Name: v.ClusterName}}); v.ClusterAPI && !v.Ended() {
			byCluster[key] = append(byCluster[key], v)
		}
	}
	movers, err := host.ReadMovers(ctx, infra.Clientset, "", host.Each(vmis))
	if err != nil {
		s.add("Cluster API", Fail, err.Error(), "")
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(byCluster), func(a, b clusterOnInfra) int {
		return cmp.Or(cmp.Compare(a.infraNamespace, b.infraNamespace), cmp.Compare(a.cluster.String(), b.cluster.String()))
	}) {
		own := tenant != nil && tenant.Machines.Cluster == key.cluster
		if own && s.forManager {
			s.managerMay("Manager's Lease", preflight.Served(ctx, infra.Config, key.infraNamespace, key.cluster.Name))
		}
		if !s.served(key, byCluster[key], movers, own) {
			continue
		}
		s.strategies(key, byCluster[key])
		if !own {
			s.clusterPause(ctx, &connect.Management{Endpoint: infra.Endpoint, Cluster: key.cluster})
		}
	}
}

// served fails only for the caller's own cluster. Other tenants need not want Evacuator.
func (s *Section) served(key clusterOnInfra, vmis []*vmi.VMI, movers host.Movers, own bool) bool {
	const name = "Cluster API"
	switch {
	case movers.Served.Include(vmis[0]):
		s.add(name, Pass, fmt.Sprintf("Evacuator serves Cluster %s, so a drain requests its %s", key.cluster, output.Count(len(vmis), "VM")), "")
		return true
	case movers.ServedUnknown:
		s.add(name, Warn, fmt.Sprintf("you may not read whether Evacuator serves Cluster %s, so your drains leave its VMs to the provider", key.cluster),
			"ask for this release's ClusterRole "+connect.InfraViewer+" from config/rbac/plugin")
	default:
		result := Warn
		if own {
			result = Fail
		}
		s.add(name, result, fmt.Sprintf("Evacuator does not serve Cluster %s: it has no Lease %s/%s. A drain leaves its VMs to the provider, which keeps no budget",
			key.cluster, key.infraNamespace, served.LeaseName(key.cluster.Name)),
			"run its manager with --management-kubeconfig and without --dry-run, or give the hub a UserCluster with spec.clusterAPI")
	}
	return false
}

func (s *Section) strategies(key clusterOnInfra, vmis []*vmi.VMI) {
	var others []string
	for _, v := range vmis {
		if v.EvictionStrategy != kubevirtv1.EvictionStrategyExternal {
			others = append(others, v.Name)
		}
	}
	if len(others) > 0 {
		s.add("Cluster API", Warn, fmt.Sprintf("Cluster %s has VMs that are not External, which a drain migrates or shuts down outside its policies: %s", key.cluster, phrase.Names(others)),
			"set evictionStrategy: External in a new KubevirtMachineTemplate, and roll the pool out")
	}
}

// clusterPause says nothing unless the infra cluster is the management cluster, and the caller may read the Cluster.
func (s *Section) clusterPause(ctx context.Context, management *connect.Management) {
	if machines, err := management.Machines(ctx); err == nil {
		if state := machines.ClusterPause(ctx, machines.Client, time.Now()); state.Holds() {
			s.add("Cluster API", Warn, state.Message, "")
		}
	}
}
