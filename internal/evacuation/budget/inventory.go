package budget

import (
	"slices"
	"strings"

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

	// members is set in a copy that Joined has made.
	members []Member
}

// Joined returns a copy whose Members are worked out only once, since that takes milliseconds in a large cluster.
func (inv *Inventory) Joined() *Inventory {
	joined := *inv
	joined.members = slices.Clip(inv.Members())
	return &joined
}

// Members joins Machines, Nodes and records by VMI, in order of name. The result must not be changed.
func (inv *Inventory) Members() []Member {
	if inv.members != nil {
		return inv.members
	}
	size := max(len(inv.Machines), len(inv.Nodes)) + len(inv.Records)
	members, indexOf, vmiOfNode := make([]Member, 0, size), make(map[string]int, size), make(map[string]string, size)
	named := func(name string) *Member {
		i, found := indexOf[name]
		if !found {
			i, indexOf[name] = len(members), len(members)
			members = append(members, Member{Name: name})
		}
		return &members[i]
	}
	for i := range inv.Records {
		record := &inv.Records[i]
		named(record.Spec.VMI.Name).Record = record
		if record.Status.Node != nil {
			vmiOfNode[record.Status.Node.Name] = record.Spec.VMI.Name
		}
	}
	for i := range inv.Machines {
		m := &inv.Machines[i]
		named(m.VMIName).Machine, vmiOfNode[m.NodeName] = m, m.VMIName
	}
	for i := range inv.Nodes {
		n := &inv.Nodes[i]
		name := vmiOfNode[n.Name]
		if name == "" {
			name = node.VMIName(n)
		}
		member := named(name)
		if m := member.Machine; m != nil && m.NodeName != "" && m.NodeName != n.Name {
			// It only shares its name with a Machine that has another Node.
			member = named("node/" + n.Name)
		}
		member.Node = n
		if instance, read := inv.VMIs[member.Name]; read {
			member.OutlivesVM = outlives(n, instance)
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return members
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
	deployments := make(map[types.UID]types.UID, len(inv.Sets))
	for i := range inv.Sets {
		deployments[inv.Sets[i].UID] = inv.Sets[i].DeploymentUID
	}
	return deployments
}

// SchedulableNodes returns the nodes that take pods, but for the named one. Those that stay
// have no evacuation. The newest come first, since they tend to be the emptiest.
func (inv *Inventory) SchedulableNodes(except string) (staying, queued []*corev1.Node) {
	members := slices.DeleteFunc(slices.Clone(inv.Members()), func(m Member) bool { return !m.Serves() || m.Node.Name == except })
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
