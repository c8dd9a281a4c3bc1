// Package order chooses which hosts of a maintenance begin next.
//
// The choice is a pure function of one look at the infra cluster, so the hub,
// `kubectl evacuator plan` and the simulations all get the same result.
package order

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/maintenance/room"
)

// maxDraining bounds the hosts that drain at once, because the HostMaintenance stores the state
// of each drain. KubeVirt runs only five migrations at once, so more would gain little.
const maxDraining = 20

// SteeringTaints are the taints that Next and Forecast account for themselves. Read the room with them ignored.
var SteeringTaints = []string{v1alpha1.MaintenancePendingTaint}

// Input is what the choice is made from.
type Input struct {
	Cluster *room.Cluster
	// Hosts are those of the maintenance, with how far each has come.
	Hosts []v1alpha1.HostStatus
	// MaxUnavailable is a number of hosts.
	MaxUnavailable int
	// Obstacles has the hosts that the caller knows cannot begin.
	Obstacles map[string]Obstacle
	// DrainedByOthers are the hosts that other maintenances have begun. Their VMs need room too.
	DrainedByOthers []string
	Now             time.Time
}

// Choice is the result of Next.
type Choice struct {
	// Begin has the hosts to begin now, in order.
	Begin []string
	// Obstacles has an entry for each host that was looked at and cannot begin.
	// The hosts after the last one that may begin are not looked at.
	Obstacles map[string]Obstacle
}

// MaxUnavailable turns the spec's value into a number of hosts. A percentage rounds up, so that some host can always go.
func MaxUnavailable(value *intstr.IntOrString, hosts int) int {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(value, hosts, true) // Nil or malformed counts as 0.
	return max(scaled, 1)
}

// Unavailable returns the hosts that are out of service, for this maintenance or for any other reason.
// A host whose Node is gone is not among them, since it would use up maxUnavailable for good.
func Unavailable(hosts []v1alpha1.HostStatus, nodes map[string]*corev1.Node) sets.Set[string] {
	out := sets.New[string]()
	for i := range hosts {
		if n := nodes[hosts[i].Name]; hosts[i].Phase.Active() || n != nil && !node.TakesPods(n) {
			out.Insert(hosts[i].Name)
		}
	}
	return out
}

// Vacancies returns how many more hosts may begin, if there were no hosts that are out for other reasons.
func Vacancies(hosts []v1alpha1.HostStatus, maxUnavailable int) int {
	active, draining := 0, 0
	for i := range hosts {
		if hosts[i].Phase.Active() {
			active++
		}
		if hosts[i].Phase == v1alpha1.HostDraining {
			draining++
		}
	}
	return min(maxUnavailable-active, maxDraining-draining)
}

// MayBegin reports whether the budget and the host's own history let it begin. A host that
// is out of service already takes no further one out, and so needs none of the budget.
func MayBegin(h *v1alpha1.HostStatus, unavailable sets.Set[string], maxUnavailable int, now time.Time) bool {
	if h.Phase != v1alpha1.HostPending || h.Skipped != nil && h.Skipped.RetryAt != nil && now.Before(h.Skipped.RetryAt.Time) {
		return false
	}
	return unavailable.Len() < maxUnavailable || unavailable.Has(h.Name)
}

// Next returns the hosts to begin now. It changes nothing in its input.
func Next(in Input) Choice {
	return newChooser(in, nodesOf(in.Cluster)).choose()
}

func nodesOf(cluster *room.Cluster) map[string]*corev1.Node {
	hosts, nodes := cluster.Hosts(), map[string]*corev1.Node{}
	for i := range hosts {
		nodes[hosts[i].Name] = &hosts[i]
	}
	return nodes
}

// chooser makes one choice.
type chooser struct {
	Input
	// after is the cluster as it will be once the hosts that drain are empty. It says
	// whether there is room. Hosts are ranked by the VMs that they have now.
	after       *room.Cluster
	nodes       map[string]*corev1.Node
	unavailable sets.Set[string]
	targets     room.Targets
	// leaving has the pools with a VM on a host that drains, and queued those of them that can spare no further node.
	leaving, queued sets.Set[pool]
	// slow has the namespaces whose nodes are known to leave a few at a time.
	slow sets.Set[string]
	// neverQueued turns off the obstacle PoolBusy.
	neverQueued bool
}

func newChooser(in Input, nodes map[string]*corev1.Node) *chooser {
	c := &chooser{
		Input: in, after: in.Cluster.Clone(), nodes: nodes, unavailable: Unavailable(in.Hosts, nodes),
		targets: room.Targets{Excluded: sets.New[string](), Avoided: sets.New[string]()},
		leaving: sets.New[pool](), queued: sets.New[pool](),
	}
	// With one host at a time, no order is faster than another.
	if in.MaxUnavailable > 1 {
		c.slow = slowTenants(in.Hosts)
	}
	for i := range in.Hosts {
		switch h := &in.Hosts[i]; {
		case h.Phase.Active():
			c.targets.Excluded.Insert(h.Name)
		case h.Phase != v1alpha1.HostDone:
			c.targets.Avoided.Insert(h.Name)
		}
	}
	c.targets.Excluded.Insert(in.DrainedByOthers...)
	for _, name := range in.DrainedByOthers {
		c.drain(name)
	}
	for i := range in.Hosts {
		if in.Hosts[i].Phase == v1alpha1.HostDraining {
			c.drain(in.Hosts[i].Name)
		}
	}
	return c
}

// drain accounts for a host whose VMs are leaving or are about to.
func (c *chooser) drain(name string) {
	for _, vm := range c.Cluster.VMsOn(name) {
		if p, inPool := poolOf(vm); inPool {
			c.leaving.Insert(p)
			if mayBeQueued(vm, c.Now) {
				c.queued.Insert(p)
			}
		}
	}
	c.targets.Excluded.Insert(name)
	c.after.Move(name, c.targets)
}

func (c *chooser) choose() Choice {
	choice := Choice{Obstacles: map[string]Obstacle{}}
	for range Vacancies(c.Hosts, c.MaxUnavailable) {
		name, found := c.best(&choice)
		if !found {
			break
		}
		choice.Begin = append(choice.Begin, name)
		c.unavailable.Insert(name)
		c.drain(name)
	}
	return choice
}

// best returns the first host in the order of preference that has no obstacle, and notes the obstacles of those before it.
func (c *chooser) best(choice *Choice) (string, bool) {
	var candidates []candidate
	for i := range c.Hosts {
		h := &c.Hosts[i]
		_, refused := choice.Obstacles[h.Name]
		if !refused && c.nodes[h.Name] != nil && !slices.Contains(choice.Begin, h.Name) && MayBegin(h, c.unavailable, c.MaxUnavailable, c.Now) {
			candidates = append(candidates, c.rank(h))
		}
	}
	slices.SortFunc(candidates, candidate.compare)
	for _, next := range candidates {
		obstacle, found := c.obstacle(next.name)
		if !found {
			return next.name, true
		}
		choice.Obstacles[next.name] = obstacle
	}
	return "", false
}
