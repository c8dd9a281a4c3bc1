package usercluster

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// machineSample is how many Machines are read to see whether a Cluster has any nodes.
const machineSample = 50

// clusterKey names the Cluster of a UserCluster that has spec.clusterAPI.
func clusterKey(cluster *v1alpha1.UserCluster) types.NamespacedName {
	return types.NamespacedName{Namespace: cluster.Namespace, Name: cluster.ClusterName()}
}

// checkCluster says what keeps the hub from serving the Cluster of spec.clusterAPI, if there is one.
func (s *scope) checkCluster(ctx context.Context) (fault *fleet.State, err error) {
	// Offboarding goes ahead without the Cluster, since there is still a user cluster to clean up.
	if s.cluster.Spec.ClusterAPI == nil || s.cluster.DeletionTimestamp != nil {
		return nil, nil
	}
	unavailable := func(format string, args ...any) (*fleet.State, error) {
		return new(fleet.Statef(v1alpha1.UserClusterClusterUnavailable, format, args...)), nil
	}
	key := clusterKey(s.cluster)
	cluster, api, err := s.management.findCluster(ctx, key)
	switch {
	case errors.Is(err, clusterapi.ErrNotInstalled):
		return unavailable("The infra cluster serves no Cluster API of version v1beta2 or v1beta1; install it, or if it runs in another cluster, %s", runAManager)
	case apierrors.IsForbidden(err):
		return unavailable("The hub may not read Cluster %s; %s", key, fleet.GrantClusterAPI)
	case err != nil:
		return nil, err
	case cluster == nil:
		return unavailable("Cluster %s does not exist; the UserCluster belongs in the Cluster's namespace, and with HyperShift the name is the infra ID", key)
	case !cluster.OnKubeVirt():
		return unavailable("%s", notOnKubeVirt(cluster))
	}
	if s.memory.clusterAPI != nil && s.memory.clusterAPI.version != api.version {
		s.remote().Stop() // The controllers watch the old version.
	}
	s.memory.clusterAPI = api
	return nil, nil
}

const runAManager = "serve the cluster with a manager that has --management-kubeconfig, and not with the hub"

func notOnKubeVirt(cluster *clusterapi.Cluster) string {
	return "Cluster " + cluster.Name + " is not on KubeVirt: the kind of its infrastructureRef is " + phrase.Quote(cluster.Spec.InfrastructureRef.Kind) + ", and not KubevirtCluster"
}

// checkVMs keeps a Cluster whose VMs run out of the hub's reach from counting as available. It goes by the
// VMIs, because the provider takes their place from Secrets and templates that the hub does not read.
// The controllers keep running, since the only VM of a Cluster may just be restarting.
func (s *scope) checkVMs(ctx context.Context) error {
	if s.cluster.Spec.ClusterAPI == nil || !s.conditions.available.Good() {
		return nil
	}
	var vmis vmi.List
	if err := s.infra.List(ctx, &vmis, client.InNamespace(s.cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	if settings := s.neighbours.Settings(s.cluster); slices.ContainsFunc(vmis.Items, func(v vmi.VMI) bool { return !settings.Excludes(&v) }) {
		return nil
	}
	machines, err := clusterapi.Provider{Cluster: clusterKey(s.cluster)}.ListMachines(ctx, s.memory.clusterAPI, client.Limit(machineSample))
	if slices.ContainsFunc(machines, func(m machine.Machine) bool { return m.NodeName != "" && m.DeletionTimestamp == nil }) {
		s.conditions.available = fleet.Statef(v1alpha1.UserClusterVMsNotFound,
			"Cluster %s has nodes, but no VMI in namespace %s; if its VMs run in another namespace or infra cluster, %s", s.cluster.ClusterName(), s.cluster.Namespace, runAManager)
	}
	return err
}

// withdrawLease lets drains leave the cluster's VMs to their provider again. The controllers do that as they
// wind down, but only if they run.
func (s *scope) withdrawLease(ctx context.Context) error {
	neverRan := len(s.cluster.Status.Inventory) == 0
	if s.cluster.Spec.ClusterAPI == nil || neverRan || s.Evacuation.DryRun || s.neighbours.OlderDuplicate(s.cluster) != nil {
		return nil
	}
	return served.Withdraw(ctx, liveClient{s.infra, s.live}, s.cluster.Namespace, clusterKey(s.cluster))
}

func leaseFault(err error) fleet.State {
	if apierrors.IsForbidden(err) {
		return fleet.Statef(v1alpha1.UserClusterAccessDenied, "The hub may not delete the cluster's Lease; %s", fleet.GrantClusterAPI)
	}
	return fleet.Statef(v1alpha1.UserClusterApplyFailed, "Cannot delete the cluster's Lease: %v", err)
}

// liveClient reads past the cache, which would begin to watch a kind that the hub may only get.
type liveClient struct {
	client.Client
	live client.Reader
}

func (c liveClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	return c.live.Get(ctx, key, object, options...)
}
