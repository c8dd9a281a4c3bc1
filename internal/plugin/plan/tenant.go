package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// tenant is a user cluster as its manager sees it.
type tenant struct {
	observer  *observe.Observer
	inventory budget.Inventory
	// records has the finished ones too.
	records []v1alpha1.Evacuation
	hooks   policy.Hooks
	// gaps say why a forecast of its workloads may be wrong.
	gaps []string
}

// newObserver starts the caches that a manager would have. They run until ctx ends.
func (p *planner) newObserver(ctx context.Context, connection *connect.Tenant) (*observe.Observer, error) {
	machines := connection.Machines
	err := connection.Require(ctx, connection.Needs(), "plan")
	if err == nil && machines.Managed() {
		err = machines.Require(ctx, machines.Needs(), "plan")
	}
	if err != nil {
		return nil, err
	}
	observer := &observe.Observer{
		Settings: p.Settings, MachineNamespace: connection.MachineNamespace, Machines: machines.Provider, MachinesCached: machines.Installed,
		Live: observe.Readers{User: connection.Client, Machines: machines.Client},
	}
	observer.ClusterName, observer.ManagementNamespace = cmp.Or(machines.Cluster.Name, p.flags.ClusterName), machines.Cluster.Namespace

	options := observe.CacheOptions(connection.MachineNamespace)
	options.Scheme, options.Mapper = connection.Client.Scheme(), connection.Client.RESTMapper()
	userKinds, _ := observer.SharedKinds()
	if observer.Cached.User, err = connection.StartCache(ctx, options, userKinds, func(c cache.Cache) error { return observer.IndexUser(ctx, c) }); err != nil {
		return nil, fmt.Errorf("reading the user cluster: %w", err)
	}
	observer.Cached.Machines = observer.Cached.User
	if machines.Installed {
		if observer.Cached.Machines, err = machines.Cache(ctx, func(c cache.Cache) error { return observer.IndexMachines(ctx, c) }); err != nil {
			return nil, fmt.Errorf("reading the Machines: %w", err)
		}
	}
	return observer, nil
}

func (p *planner) observe(ctx context.Context, connection *connect.Tenant) (*tenant, error) {
	observer, err := p.newObserver(ctx, connection)
	if err != nil {
		return nil, err
	}
	if connection.Unmanaged != nil {
		p.report.note(connection.UnmanagedNote())
	}
	cached := observer.Cached.User
	var nodes corev1.NodeList
	var machines []machine.Machine
	var records v1alpha1.EvacuationList
	err = errors.Join(cached.List(ctx, &nodes), cached.List(ctx, &records))
	if err == nil && observer.MachinesCached {
		machines, err = observer.Machines.ListMachines(ctx, observer.Cached.Machines)
	}
	if leader, err := connection.Leader(ctx, p.report.now); leader == "" && client.IgnoreNotFound(err) == nil {
		p.report.note("No manager holds the lease in the cluster of " + connection.Name + ". Unless one runs without it, none of this will happen.")
	}
	gaps, gapsErr := forecastGaps(ctx, connection, records.Items)
	hooks, hooksErr := observer.ListHooks(ctx, connection.Client)
	return &tenant{
		hooks:     hooks,
		gaps:      gaps,
		inventory: budget.Inventory{Nodes: nodes.Items, Machines: machines},
		records:   records.Items,
		observer:  observer,
	}, cmp.Or(err, gapsErr, hooksErr)
}

// observeOwn is observe for kubectl's cluster, whose Machines the flags locate.
func (p *planner) observeOwn(ctx context.Context, connection *connect.Tenant) (*tenant, error) {
	if err := p.flags.FindMachines(ctx, connection); err != nil {
		return nil, err
	}
	return p.observe(ctx, connection)
}

// forecastGaps names the optional rights that the caller lacks, and those that the manager last said it lacks.
func forecastGaps(ctx context.Context, connection *connect.Tenant, records []v1alpha1.Evacuation) ([]string, error) {
	var gaps []string
	missing, err := connection.Rights.Missing(ctx, access.UserChecks())
	if len(missing) > 0 {
		gaps = append(gaps, fmt.Sprintf("With %s you may not %s, so the plan may miss local volumes, replica counts or surges; ask for this release's ClusterRole %s.",
			connection.Name, access.Describe(missing), connect.TenantViewer))
	}
	if latest := progress.LatestUnderPolicy(records); latest != nil {
		if unchecked := meta.FindStatusCondition(latest.Status.Conditions, v1alpha1.ConditionUnchecked); unchecked != nil {
			gaps = append(gaps, fmt.Sprintf("The manager may protect less than this plan assumes. Evacuation %s reports: %s.", latest.Name, unchecked.Message))
		}
	}
	return gaps, err
}

// planTenants fills in the VMs of each user cluster that can be read. Its error does not keep the rest of the plan from being printed.
func (p *planner) planTenants(ctx context.Context, clusters connect.Clusters) error {
	err := cmp.Or(p.planFleet(ctx), clusters.Failure())
	if clusters.Tenant != nil {
		err = cmp.Or(err, p.planTenant(ctx, clusters.Tenant))
	}
	return err
}

// planTenant fills in the VMs of the host that are this tenant's.
func (p *planner) planTenant(ctx context.Context, connection *connect.Tenant) error {
	t, err := p.observeOwn(ctx, connection)
	if err != nil {
		return err
	}
	namespace, err := namespaceOf(&t.inventory, t.records, p.vmis)
	if err == nil && t.observer.ClusterName == "" {
		t.observer.ClusterName, err = clusterNameOf(&t.inventory, p.vmis, namespace)
	}
	if err != nil {
		return err
	}
	t.observer.InfraNamespace = namespace
	candidates := slices.DeleteFunc(slices.Clone(p.report.VMs), func(vm *VM) bool {
		return vm.Namespace != namespace || vm.Mover != host.Evacuator || vm.Tenant != "" || vm.Reason == v1alpha1.ReasonUserClusterUnreachable && vm.userCluster != nil ||
			vm.vmi.ClusterAPI && !connection.Machines.Managed()
	})
	p.noteUnserved(t, connection.Machines)
	for _, vm := range candidates {
		if h := vm.userCluster; h != nil && cmp.Or(t.observer.ClusterName, h.cluster.ClusterName()) == h.cluster.ClusterName() {
			h.govern(t.observer)
		}
	}
	return p.preview(ctx, t, connection.Name, candidates)
}

// noteUnserved explains why a tenant of Cluster API sees none of its policies in the plan.
func (p *planner) noteUnserved(t *tenant, machines *connect.Machines) {
	unserved := func(vm *VM) bool { return vm.Mover == host.ClusterAPI && !t.observer.Excludes(vm.vmi) }
	if machines.Managed() && !p.movers.ServedUnknown && slices.ContainsFunc(p.report.VMs, unserved) {
		p.report.note(fmt.Sprintf("Evacuator does not serve Cluster %s, so none of its policies would apply; kubectl evacuator doctor says what is missing.", machines.Cluster))
	}
}

// planNodes assumes a VMI for each node, of the kind that the cluster's Machine API makes.
func (p *planner) planNodes(ctx context.Context, connection *connect.Tenant) error {
	t, err := p.observeOwn(ctx, connection)
	if err != nil {
		return err
	}
	// Open records use up budget, and count only under their own namespace.
	if i := slices.IndexFunc(t.records, func(e v1alpha1.Evacuation) bool { return !e.Status.Phase.Finished() }); i >= 0 {
		t.observer.InfraNamespace = t.records[i].Spec.VMI.Namespace
	}
	members, cluster := t.inventory.Members(), connection.Machines.Cluster
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.nodes))) {
		i := slices.IndexFunc(members, func(m budget.Member) bool { return m.Node != nil && m.Node.Name == name })
		if i < 0 {
			return fmt.Errorf("the cluster of %s has no node %s; kubectl get nodes lists them", connection.Name, name)
		}
		p.report.VMs = append(p.report.VMs, &VM{VMI: members[i].Name, Mover: host.Evacuator, vmi: &vmi.VMI{
			ObjectMeta:       metav1.ObjectMeta{Namespace: t.observer.InfraNamespace, Name: members[i].Name, UID: types.UID(name)},
			EvictionStrategy: kubevirtv1.EvictionStrategyExternal, Phase: kubevirtv1.Running, Host: "(unknown)", HasVM: true,
			ClusterAPI: cluster.Name != "", ClusterName: cluster.Name, ManagementNamespace: cluster.Namespace,
		}})
	}
	p.report.note("The VMs cannot be seen from here. This plan assumes that they are External and cannot live-migrate, and that other hosts have room.")
	return p.preview(ctx, t, connection.Name, p.report.VMs)
}
