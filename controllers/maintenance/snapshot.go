package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// snapshot is what one reconcile starts from. The Nodes and VMIs share memory with the cache, and must not be changed.
type snapshot struct {
	nodes map[string]*corev1.Node
	vmis  map[types.NamespacedName]*vmi.VMI
	// onHost has the VMIs that occupy each host.
	onHost map[string][]*vmi.VMI
	// maintenances are those of all shards, oldest first.
	maintenances []*v1alpha1.HostMaintenance
	uses         map[string][]claim.Use
}

// read takes Nodes and VMIs from the cache, and then the maintenances from the API server. In that order,
// whatever a Node or VMI shows of a maintenance is no newer than the status by which it is judged.
func (r *reconciler) read(ctx context.Context) (*snapshot, error) {
	var nodes corev1.NodeList
	var vmis vmi.List
	var cached v1alpha1.HostMaintenanceList
	err := errors.Join(
		r.cache.List(ctx, &nodes, client.UnsafeDisableDeepCopy),
		r.cache.List(ctx, &vmis, client.UnsafeDisableDeepCopy),
		r.cache.List(ctx, &cached, client.UnsafeDisableDeepCopy),
	)
	if err != nil {
		return nil, fmt.Errorf("reading the cache: %w", err)
	}
	s := &snapshot{nodes: map[string]*corev1.Node{}, vmis: map[types.NamespacedName]*vmi.VMI{}, onHost: map[string][]*vmi.VMI{}}
	open := sets.New[string]()
	for i := range nodes.Items {
		n := &nodes.Items[i]
		s.nodes[n.Name] = n
		// The cache may not have another shard's newest maintenance yet.
		if c := claim.Of(n); c != nil && c.Name != "" {
			open.Insert(c.Name)
		}
	}
	for i := range vmis.Items {
		v := &vmis.Items[i]
		s.vmis[client.ObjectKeyFromObject(v)] = v
		if host.Occupies(v, v.Host) {
			s.onHost[v.Host] = append(s.onHost[v.Host], v)
		}
	}
	for i := range cached.Items {
		if m := &cached.Items[i]; !atRest(m) || open.Has(m.Name) {
			open.Insert(m.Name)
		} else {
			s.maintenances = append(s.maintenances, m)
		}
	}
	for name := range open {
		m, err := lookup.Find[v1alpha1.HostMaintenance](ctx, r.live, client.ObjectKey{Name: name})
		if err != nil {
			return nil, fmt.Errorf("reading HostMaintenance %s: %w", name, err)
		}
		if m != nil {
			s.maintenances = append(s.maintenances, m)
		}
	}
	slices.SortFunc(s.maintenances, func(a, b *v1alpha1.HostMaintenance) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	s.indexUses()
	return s, nil
}

// atRest reports whether the maintenance has succeeded and needs no further write.
func atRest(m *v1alpha1.HostMaintenance) bool {
	return m.Status.Phase == v1alpha1.MaintenanceSucceeded && m.Status.ObservedGeneration == m.Generation && m.DeletionTimestamp == nil
}

func (s *snapshot) findVMI(key types.NamespacedName) *vmi.VMI { return s.vmis[key] }

func (s *snapshot) indexUses() { s.uses = claim.Uses(s.maintenances) }

// showsAnythingOf reports whether a host or VMI still has something that the maintenance has to take back.
func (s *snapshot) showsAnythingOf(m *v1alpha1.HostMaintenance) bool {
	for i := range m.Status.Hosts {
		name := m.Status.Hosts[i].Name
		if n := s.nodes[name]; n != nil && (claim.HeldBy(n, m) || !claim.Settled(n, s.uses[name])) {
			return true
		}
	}
	for _, v := range s.vmis {
		if planned := annotation.Planned(v); planned != nil && planned.Maintenance == m.Name || annotation.RequestOf(v, requestOwner(m)) != nil {
			return true
		}
	}
	return false
}
