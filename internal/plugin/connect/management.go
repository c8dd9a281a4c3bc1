package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/machine/clusterapi"
)

const (
	pointAtManagement = "pass the kubeconfig of Cluster API's management cluster with --management-kubeconfig"

	// nodesToAsk is more than one, since a Node that has just joined does not name its Cluster yet.
	nodesToAsk = 20
)

// FindMachines points the tenant at its Machines in a management cluster, if it has one. Unless a flag
// asks for that cluster, a failure to use it only sets Tenant.Unmanaged, since much works without Machines.
func (f *Flags) FindMachines(ctx context.Context, t *Tenant) error {
	management, err := f.Management(ctx, t)
	if management != nil {
		var machines *Machines
		if machines, err = management.Machines(ctx); err == nil {
			t.Machines = machines
		}
	}
	if err != nil && !f.NamesManagement() && ctx.Err() == nil {
		t.Unmanaged, err = err, nil
	}
	return err
}

// NamesManagement reports whether the command line says that the tenant is one of Cluster API.
func (f *Flags) NamesManagement() bool {
	return f.ManagementKubeconfig != "" || f.ManagementNamespace != ""
}

// Management says where the tenant's Cluster should be, or returns nil if the tenant is not Cluster API's.
// What the flags leave out is taken from the tenant's Nodes, and the infra cluster stands in for a management cluster.
func (f *Flags) Management(ctx context.Context, t *Tenant) (*Management, error) {
	if t.Machines.Installed && !f.NamesManagement() {
		return nil, nil
	}
	noted, err := t.clusterOfNodes(ctx)
	if err != nil || noted.Name == "" && !f.NamesManagement() {
		return nil, err
	}
	var endpoint *Endpoint
	switch {
	case f.ManagementKubeconfig != "":
		endpoint, err = f.loadFile("management", f.ManagementKubeconfig)
	case f.InfraKubeconfig != "":
		endpoint, err = f.loadInfra()
	default:
		return nil, errors.New("the nodes are Cluster API's; " + pointAtManagement)
	}
	if err != nil {
		return nil, err
	}
	cluster := types.NamespacedName{Namespace: cmp.Or(f.ManagementNamespace, noted.Namespace, endpoint.ContextNamespace), Name: cmp.Or(f.ClusterName, noted.Name)}
	switch {
	case cluster.Namespace == "" || cluster.Name == "":
		return nil, fmt.Errorf("no node of %s says which Cluster it belongs to; name that with --management-namespace and --cluster-name", t.Name)
	case noted.Name != "" && cluster.Name != noted.Name:
		return nil, fmt.Errorf("the nodes of %s belong to Cluster %s, not %s; correct --cluster-name, or leave it out", t.Name, noted.Name, cluster.Name)
	}
	return &Management{endpoint, cluster}, endpoint.dial()
}

// clusterOfNodes returns the zero value if no Node names a Cluster, or the caller may not list them.
func (t *Tenant) clusterOfNodes(ctx context.Context) (types.NamespacedName, error) {
	nodes := &metav1.PartialObjectMetadataList{}
	nodes.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	if err := t.Client.List(ctx, nodes, client.Limit(nodesToAsk)); err != nil && !apierrors.IsForbidden(err) {
		return types.NamespacedName{}, fmt.Errorf("listing nodes: %w", err)
	}
	for i := range nodes.Items {
		if cluster := clusterapi.ClusterOfNode(&nodes.Items[i]); cluster.Name != "" {
			return cluster, nil
		}
	}
	return types.NamespacedName{}, nil
}
