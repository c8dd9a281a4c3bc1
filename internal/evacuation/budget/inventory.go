package budget

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Inventory is what a user cluster has. It may share memory with a cache, so nothing changes it.
type Inventory struct {
	// Records are the open Evacuations.
	Records  []v1alpha1.Evacuation
	Machines []machine.Machine
	Sets     []machine.Set
	Nodes    []corev1.Node
	// VMIs has the VMIs of some members by name, with nil for one that is known to be missing. It is nil until they are read.
	VMIs map[string]*vmi.VMI
}

// Members joins Machines, Nodes and records by VMI, in order of name.
func (inv *Inventory) Members() []Member {
	members, vmiOfNode := map[string]Member{}, map[string]string{}
	for i := range inv.Records {
		record := &inv.Records[i]
		members[record.Spec.VMI.Name] = Member{Name: record.Spec.VMI.Name, Record: record}
		if record.Status.Node != nil {
			vmiOfNode[record.Status.Node.Name] = record.Spec.VMI.Name
		}
	}
	for i := range inv.Machines {
		m := &inv.Machines[i]
		members[m.VMIName] = Member{Name: m.VMIName, Machine: m, Record: members[m.VMIName].Record}
		vmiOfNode[m.NodeName] = m.VMIName
	}
	for i := range inv.Nodes {
		n := &inv.Nodes[i]
		name := cmp.Or(vmiOfNode[n.Name], node.VMIName(n))
		if m := members[name].Machine; m != nil && m.NodeName != "" && m.NodeName != n.Name {
			// It only shares its name with a Machine that has another Node.
			name = "node/" + n.Name
		}
		member := members[name]
		member.Name, member.Node = name, n
		if instance, read := inv.VMIs[name]; read {
			member.OutlivesVM = outlives(n, instance)
		}
		members[name] = member
	}
	return slices.SortedFunc(maps.Values(members), func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
}

// outlives reports whether a Node's status comes from a guest that no longer runs. It takes nil for a missing VMI.
func outlives(n *corev1.Node, instance *vmi.VMI) bool {
	if instance == nil || instance.Ended() || instance.DeletionTimestamp != nil {
		return true
	}
	// A heartbeat is by the guest's clock, so it is judged only if the Node is older than the VMI.
	ready, started := node.Condition(n, corev1.NodeReady), &instance.CreationTimestamp
	return n.CreationTimestamp.Before(started) && ready != nil && !ready.LastHeartbeatTime.IsZero() && ready.LastHeartbeatTime.Before(started)
}

func (inv *Inventory) deploymentsBySet() map[types.UID]types.UID {
	deployments := map[types.UID]types.UID{}
	for i := range inv.Sets {
		deployments[inv.Sets[i].UID] = inv.Sets[i].DeploymentUID
	}
	return deployments
}

// SchedulableNodes returns the nodes that take pods, but for the named one. Those that stay
// have no evacuation. The newest come first, since they tend to be the emptiest.
func (inv *Inventory) SchedulableNodes(except string) (staying, queued []*corev1.Node) {
	members := Filter(inv.Members(), func(m Member) bool { return m.Serves() && m.Node.Name != except })
	slices.SortStableFunc(members, func(a, b Member) int { return b.Node.CreationTimestamp.Compare(a.Node.CreationTimestamp.Time) })
	for _, m := range members {
		if m.Record == nil {
			staying = append(staying, m.Node)
		} else {
			queued = append(queued, m.Node)
		}
	}
	return staying, queued
}
