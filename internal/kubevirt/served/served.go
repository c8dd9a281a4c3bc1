// Package served tells the infra cluster which of Cluster API's clusters Evacuator serves.
//
// Whoever empties a host must know that. A served cluster's VMs get a request, and must never be marked,
// since the KubeVirt provider acts on every mark. The VMs of any other cluster are left to that provider.
//
// The sign is a Lease in the VMs' namespace. It is never renewed and does not expire: while a manager is
// down, a drain should wait for it, and not hand the cluster to a provider that keeps no budget.
package served

import (
	"context"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Label is on each such Lease, with the value "true".
const Label = "evacuator.dev/serves-cluster-api"

// LeaseName returns the name of a Cluster's Lease. Its holder is the Cluster's namespace and name.
func LeaseName(clusterName string) string { return "evacuator-" + clusterName }

// Announce creates the Cluster's Lease, unless it exists.
func Announce(ctx context.Context, infra client.Client, infraNamespace string, cluster types.NamespacedName) error {
	lease, err := find(ctx, infra, infraNamespace, cluster)
	switch {
	case err != nil:
		return err
	case lease != nil && !heldFor(lease, cluster):
		return fmt.Errorf("the Lease %s/%s is not that of Cluster %s; delete it if it is left over, or give the two clusters' VMs separate namespaces", lease.Namespace, lease.Name, cluster)
	case lease != nil:
		return nil
	}
	lease = &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: infraNamespace, Name: LeaseName(cluster.Name), Labels: map[string]string{Label: "true"}},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new(cluster.String())},
	}
	if err := infra.Create(ctx, lease); err != nil {
		return fmt.Errorf("creating Lease %s/%s: %w", lease.Namespace, lease.Name, err)
	}
	return nil
}

// Withdraw deletes the Cluster's Lease, if it exists.
func Withdraw(ctx context.Context, infra client.Client, infraNamespace string, cluster types.NamespacedName) error {
	lease, err := find(ctx, infra, infraNamespace, cluster)
	if lease == nil || !heldFor(lease, cluster) {
		return err
	}
	if err := infra.Delete(ctx, lease, client.Preconditions{UID: &lease.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Lease %s/%s: %w", lease.Namespace, lease.Name, err)
	}
	return nil
}

func find(ctx context.Context, infra client.Reader, infraNamespace string, cluster types.NamespacedName) (*coordinationv1.Lease, error) {
	key := client.ObjectKey{Namespace: infraNamespace, Name: LeaseName(cluster.Name)}
	lease, err := lookup.Find[coordinationv1.Lease](ctx, infra, key)
	if err != nil {
		return nil, fmt.Errorf("reading Lease %s: %w", key, err)
	}
	return lease, nil
}

func heldFor(lease *coordinationv1.Lease, cluster types.NamespacedName) bool {
	return lease.Labels[Label] == "true" && ptr.Deref(lease.Spec.HolderIdentity, "") == cluster.String()
}

// Clusters are those that Evacuator serves. The zero value has none.
type Clusters struct{ held sets.Set[holding] }

type holding struct{ infraNamespace, cluster string }

// List returns the served clusters that have VMs in the namespace, or in any namespace if it is empty.
func List(ctx context.Context, infra kubernetes.Interface, namespace string) (Clusters, error) {
	leases, err := infra.CoordinationV1().Leases(namespace).List(ctx, metav1.ListOptions{LabelSelector: Label + "=true"})
	if err != nil {
		return Clusters{}, fmt.Errorf("listing the Leases of the Cluster API clusters that Evacuator serves: %w", err)
	}
	return Of(leases.Items), nil
}

// Of returns the clusters of Leases that have the Label.
func Of(leases []coordinationv1.Lease) Clusters {
	clusters := Clusters{sets.New[holding]()}
	for i := range leases {
		clusters.held.Insert(holding{leases[i].Namespace, ptr.Deref(leases[i].Spec.HolderIdentity, "")})
	}
	return clusters
}

// Include reports whether the VMI is Cluster API's, and belongs to one of the clusters.
func (c Clusters) Include(v *vmi.VMI) bool {
	return v.ClusterAPI && c.held.Has(holding{v.Namespace, types.NamespacedName{Namespace: v.ManagementNamespace, Name: v.ClusterName}.String()})
}
