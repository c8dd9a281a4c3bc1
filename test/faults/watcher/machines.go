package watcher

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// MachineAPI is the objects of either Machine API at one moment.
type MachineAPI struct {
	Machines, KubevirtMachines map[string]*Machine
	// A pool's deployment is named after it. So is its set, if it has no deployment.
	Deployments, Sets map[string]*MachineOwner
	// Clusters has the tenant's Cluster, with Cluster API.
	Clusters map[string]*MachineOwner
}

// Machine has the fields of a Machine or a KubevirtMachine that the watcher reads.
type Machine struct {
	metav1.ObjectMeta `json:"metadata"`

	Status struct{ Conditions []struct{ Type string } }
}

// DeepCopy returns a copy that may be changed.
func (m *Machine) DeepCopy() *Machine {
	copied := &Machine{ObjectMeta: *m.ObjectMeta.DeepCopy()}
	copied.Status.Conditions = slices.Clone(m.Status.Conditions)
	return copied
}

// MachineOwner has the fields of a MachineSet, a MachineDeployment or a Cluster that the watcher reads.
type MachineOwner struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Replicas int
		Paused   bool
		Selector metav1.LabelSelector
	}
}

// scaler returns the object whose replicas are the pool's size, or nil.
func (m MachineAPI) scaler(pool string) *MachineOwner {
	return cmp.Or(m.Deployments[pool], m.Sets[pool])
}

// pools returns the names of those that have a scaler.
func (m MachineAPI) pools() []string {
	pools := slices.Collect(maps.Keys(m.Deployments))
	for name, set := range m.Sets {
		if metav1.GetControllerOf(set) == nil {
			pools = append(pools, name)
		}
	}
	return pools
}

// setOf returns nil unless the VMI has a Machine that a set owns.
func (m MachineAPI) setOf(vmi string) *MachineOwner {
	if machine := m.Machines[vmi]; machine != nil {
		if owner := metav1.GetControllerOf(machine); owner != nil {
			return m.Sets[owner.Name]
		}
	}
	return nil
}

// detached reports whether a VMI's Machine has a set that does not select it.
func (m MachineAPI) detached(vmi string) bool {
	set := m.setOf(vmi)
	return set != nil && !labels.SelectorFromSet(set.Spec.Selector.MatchLabels).Matches(labels.Set(m.Machines[vmi].Labels))
}

// paused reports whether any form of pause applies to a VMI, Evacuator's own or Cluster API's.
func (u User) paused(pool, vmi string) bool {
	const ours, theirs = PausedAnnotation, clusterv1.PausedAnnotation
	// A set also has its deployment's annotations, and loses them only later. So ours counts only on a set that has no deployment.
	for _, owner := range append(slices.Collect(maps.Values(u.Clusters)), u.scaler(pool)) {
		if annotated(owner, ours, theirs) || owner != nil && owner.Spec.Paused {
			return true
		}
	}
	return annotated(u.Namespaces[metav1.NamespaceSystem], ours) || annotated(u.NodeOf(vmi), ours) ||
		annotated(u.setOf(vmi), theirs) || annotated(u.Machines[vmi], ours, theirs) || annotated(u.KubevirtMachines[vmi], theirs)
}

// annotated reports whether the object exists and has one of the annotations.
func annotated[T any, P interface {
	*T
	metav1.Object
}](object P, keys ...string) bool {
	return object != nil && slices.ContainsFunc(keys, func(key string) bool {
		_, has := object.GetAnnotations()[key]
		return has
	})
}
