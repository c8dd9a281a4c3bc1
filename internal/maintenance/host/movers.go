package host

import (
	"context"
	"fmt"
	"iter"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Movers is MoverOf with the knowledge of which Cluster API clusters Evacuator serves.
type Movers struct {
	// DefaultStrategy is the eviction strategy of VMs that name none.
	DefaultStrategy kubevirtv1.EvictionStrategy
	Served          served.Clusters
	// ServedUnknown is true if the caller may not read the Lease of some cluster, which then does not count as served.
	ServedUnknown bool
}

// Of says who moves the VM. A served VM stays Evacuator's even while it has a mark, which may yet be cleared.
func (m Movers) Of(v *vmi.VMI) Mover {
	mover := MoverOf(v, m.DefaultStrategy)
	if mover == ClusterAPI && m.Served.Include(v) {
		return Evacuator
	}
	return mover
}

// ReadMovers returns the Movers for these VMs. It makes no request unless one of them is Cluster API's.
func ReadMovers(ctx context.Context, infra kubernetes.Interface, infraDefault kubevirtv1.EvictionStrategy, vmis iter.Seq[*vmi.VMI]) (Movers, error) {
	movers, namespaces, leases := Movers{DefaultStrategy: infraDefault}, sets.New[string](), sets.New[types.NamespacedName]()
	for v := range vmis {
		if v != nil && v.ClusterAPI {
			namespaces.Insert(v.Namespace)
			leases.Insert(types.NamespacedName{Namespace: v.Namespace, Name: served.LeaseName(v.ClusterName)})
		}
	}
	namespace, found := namespaces.PopAny()
	if !found {
		return movers, nil
	}
	if namespaces.Len() > 0 {
		namespace = metav1.NamespaceAll
	}
	var err error
	if movers.Served, err = served.List(ctx, infra, namespace); apierrors.IsForbidden(err) {
		err = movers.getEach(ctx, infra, leases)
	}
	return movers, err
}

// getEach is for a tenant's credentials, which may get only the Lease of their own cluster.
func (m *Movers) getEach(ctx context.Context, infra kubernetes.Interface, keys sets.Set[types.NamespacedName]) error {
	var leases []coordinationv1.Lease
	for key := range keys {
		switch lease, err := infra.CoordinationV1().Leases(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{}); {
		case apierrors.IsForbidden(err):
			m.ServedUnknown = true
		case apierrors.IsNotFound(err):
		case err != nil:
			return fmt.Errorf("reading Lease %s: %w", key, err)
		case lease.Labels[served.Label] == "true":
			leases = append(leases, *lease)
		}
	}
	m.Served = served.Of(leases)
	return nil
}

// Each yields a list's VMIs, for ReadMovers.
func Each(vmis []vmi.VMI) iter.Seq[*vmi.VMI] {
	return func(yield func(*vmi.VMI) bool) {
		for i := range vmis {
			if !yield(&vmis[i]) {
				return
			}
		}
	}
}
