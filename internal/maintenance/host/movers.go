package host

import (
	"context"
	"iter"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// ServedUnknown is true if the caller may not list the Leases that say so. No cluster then counts as served.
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
	movers, namespaces := Movers{DefaultStrategy: infraDefault}, sets.New[string]()
	for v := range vmis {
		if v != nil && v.ClusterAPI {
			namespaces.Insert(v.Namespace)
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
		return Movers{DefaultStrategy: infraDefault, ServedUnknown: true}, nil
	}
	return movers, err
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
