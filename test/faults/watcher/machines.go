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
	var objects []metav1.ObjectMeta
	owners := []*MachineOwner{u.Deployments[pool], u.setOf(vmi)}
	for _, cluster := range u.Clusters {
		owners = append(owners, cluster)
	}
	for _, owner := range owners {
		if owner == nil {
			continue
		}
		if objects = append(objects, owner.ObjectMeta); owner.Spec.Paused {
			return true
		}
	}
	if namespace := u.Namespaces[metav1.NamespaceSystem]; namespace != nil {
		objects = append(objects, namespace.ObjectMeta)
	}
	if node := u.NodeOf(vmi); node != nil {
		objects = append(objects, node.ObjectMeta)
	}
	for _, machine := range []*Machine{u.Machines[vmi], u.KubevirtMachines[vmi]} {
		if machine != nil {
			objects = append(objects, machine.ObjectMeta)
		}
	}
	return slices.ContainsFunc(objects, func(object metav1.ObjectMeta) bool {
		return metav1.HasAnnotation(object, PausedAnnotation) || metav1.HasAnnotation(object, clusterv1.PausedAnnotation)
	})
}
