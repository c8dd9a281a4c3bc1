package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/pkg/pause"
)

// hubTenant is a UserCluster with VMs on the host.
type hubTenant struct {
	cluster    *v1alpha1.UserCluster
	neighbours tenancy.Neighbours
	vms        []*VM
	// connection is nil if the cluster cannot be read, and err then says why.
	connection *connect.Tenant
	err        error
}

func (h *hubTenant) name() string {
	return "UserCluster " + client.ObjectKeyFromObject(h.cluster).String()
}

// planFleet fills in the VMs of the hub's clusters, with the kubeconfigs that the hub uses.
// If one cluster cannot be read, the others are still planned.
func (p *planner) planFleet(ctx context.Context) error {
	infra, err := client.New(p.infra.Config, client.Options{Scheme: observe.NewScheme()})
	if err != nil {
		return err
	}
	tenants, err := p.hubTenants(ctx, infra)
	switch {
	case meta.IsNoMatchError(err):
		return nil
	case apierrors.IsForbidden(err):
		p.report.note("The hub's clusters were not read: that needs the right to list UserClusters, as in the ClusterRole " + connect.InfraViewer + ".")
		return nil
	case err != nil:
		return err
	}
	var connecting sync.WaitGroup
	for _, h := range tenants {
		connecting.Go(func() { h.connection, h.err = p.connectTo(ctx, infra, h) })
	}
	connecting.Wait()
	for _, h := range tenants {
		if h.connection != nil {
			h.err = p.planHubTenant(ctx, h)
		}
		p.addClusterState(h)
	}
	return nil
}

func (p *planner) hubTenants(ctx context.Context, infra client.Reader) ([]*hubTenant, error) {
	var tenants []*hubTenant
	byNamespace := map[string]tenancy.Neighbours{}
	for _, vm := range p.report.VMs {
		if vm.Mover != host.Evacuator {
			continue
		}
		neighbours, known := byNamespace[vm.Namespace]
		if !known {
			var err error
			if neighbours, err = tenancy.In(ctx, infra, vm.Namespace); err != nil {
				return nil, err
			}
			byNamespace[vm.Namespace] = neighbours
		}
		if cluster := neighbours.Of(vm.vmi); cluster != nil {
			i := slices.IndexFunc(tenants, func(h *hubTenant) bool { return h.cluster == cluster })
			if i < 0 {
				i, tenants = len(tenants), append(tenants, &hubTenant{cluster: cluster, neighbours: neighbours})
			}
			tenants[i].vms = append(tenants[i].vms, vm)
		}
	}
	return tenants, nil
}

// connectTo returns neither a connection nor an error if the hub already reports the cluster as unreachable.
func (p *planner) connectTo(ctx context.Context, infra client.Reader, h *hubTenant) (*connect.Tenant, error) {
	switch {
	case h.cluster.KubeconfigSecret() == nil:
		return nil, errors.New("it has a delivered manager, and no kubeconfig")
	case meta.IsStatusConditionFalse(h.cluster.Status.Conditions, v1alpha1.ConditionConnected):
		return nil, nil
	}
	data, err := tenancy.Secret(ctx, infra, h.cluster)
	if err != nil {
		return nil, err
	}
	loaded, err := kubeconfig.Untrusted(data)
	if err != nil {
		return nil, fmt.Errorf("its kubeconfig %w", err)
	}
	loaded.Config.Timeout, loaded.Config.UserAgent = p.infra.Config.Timeout, p.infra.Config.UserAgent
	loaded.Config.WarningHandlerWithContext = rest.NoWarnings{}
	endpoint := &connect.Endpoint{Name: h.name(), Config: loaded.Config}
	if h.cluster.Spec.ClusterAPI == nil {
		return connect.NewTenant(ctx, endpoint, string(h.cluster.Spec.MachineNamespace))
	}
	connection, err := connect.NewTenant(ctx, endpoint, metav1.NamespaceSystem)
	if err != nil {
		return nil, err
	}
	management := connect.Management{Endpoint: p.infra.Endpoint, Cluster: client.ObjectKey{Namespace: h.cluster.Namespace, Name: h.cluster.ClusterName()}}
	if connection.Machines, err = management.Machines(ctx); err != nil {
		return nil, err
	}
	return connection, nil
}

func (p *planner) planHubTenant(ctx context.Context, h *hubTenant) error {
	ctx, stopCaches := context.WithCancel(ctx)
	defer stopCaches()
	t, err := p.observe(ctx, h.connection)
	if err != nil {
		return err
	}
	h.govern(t.observer)
	return p.preview(ctx, t, h.name(), h.vms)
}

// govern gives the observer the settings and the pause that the hub would.
// It leaves out WindDown, under which the plan would show no VM to evacuate.
func (h *hubTenant) govern(observer *observe.Observer) {
	settings := h.neighbours.Settings(h.cluster)
	observer.InfraNamespace, observer.ClusterName = h.cluster.Namespace, settings.ClusterName
	observer.RequireClusterLabel, observer.ExpectedPolicies = settings.RequireClusterLabel, settings.ExpectedPolicies
	observer.PauseSources = []pause.Source{pause.Fixed(tenancy.Pause(h.cluster))}
}

// addClusterState adds an outage or a pause that the UserCluster reports.
func (p *planner) addClusterState(h *hubTenant) {
	outage, paused := tenancy.Outage(h.cluster), tenancy.Pause(h.cluster)
	for _, vm := range h.vms {
		vm.userCluster = h
		switch {
		case outage != nil:
			vm.Reason, vm.NeedsPerson = tenancy.OutageReason(h.cluster), true
			vm.Message = fmt.Sprintf("Nothing evacuates the cluster of %s: %s", h.name(), outage.Message)
		case paused.Holds() && vm.Tenant == "":
			vm.Reason, vm.Message, vm.NeedsPerson = paused.Reason, paused.Message, paused.Reason.NeedsPerson()
		}
	}
	if h.err != nil {
		p.report.note(fmt.Sprintf("%s was not read: %v.", h.name(), h.err))
	}
}
