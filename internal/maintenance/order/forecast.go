package order

import (
	"cmp"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/room"
)

// Step is one host of a forecast.
type Step struct {
	Host string
	// Round counts from 1. The hosts of one round are out of service together. It is 0 for a host that would never begin.
	Round int
	// Moves has the VMs that the host would have by then, and where each would go.
	Moves *room.Estimate
	// Obstacle says why a host would never begin.
	Obstacle Obstacle
}

// Forecast plays a maintenance to its end, and returns the hosts that are still to do in their order. It supposes
// that every host takes as long as any other, that no tenant delays one, and that VMs land where room estimates.
func Forecast(in Input) []Step {
	in.Cluster, in.Hosts = in.Cluster.Clone(), slices.Clone(in.Hosts)
	nodes, hosts := nodesOf(in.Cluster), map[string]*v1alpha1.HostStatus{}
	for i := range in.Hosts {
		hosts[in.Hosts[i].Name] = &in.Hosts[i]
		if skipped := in.Hosts[i].Skipped; skipped != nil {
			in.Hosts[i].Skipped = &v1alpha1.SkippedAttempts{Count: skipped.Count}
		}
	}

	var steps []Step
	for round := 1; ; round++ {
		c := newChooser(in, nodes)
		// Without the tenants' budgets there is no telling whose VMs would queue.
		c.neverQueued = true
		choice := c.choose()
		var out []string
		for i := range in.Hosts {
			if in.Hosts[i].Phase.Active() {
				out = append(out, in.Hosts[i].Name)
			}
		}
		if out = append(out, choice.Begin...); len(out) == 0 {
			return append(steps, neverBegun(in.Hosts, choice)...)
		}
		for _, name := range out {
			steps = append(steps, Step{Host: name, Round: round, Moves: in.Cluster.Move(name, c.targets)})
		}
		for _, name := range out {
			// The maintenance lifts only its own cordons, and is taken to have made those of the hosts that have begun.
			if n := nodes[name]; n != nil && hosts[name].Phase.Active() {
				in.Cluster.Uncordon(name)
				uncordoned := *n
				uncordoned.Spec.Unschedulable = false
				nodes[name] = &uncordoned
			}
			hosts[name].Phase = v1alpha1.HostDone
		}
	}
}

func neverBegun(hosts []v1alpha1.HostStatus, last Choice) []Step {
	overBudget := Obstacle{v1alpha1.MaintenanceReasonHostsUnavailable, "Hosts that are cordoned or not Ready for other reasons use up maxUnavailable"}
	var steps []Step
	for i := range hosts {
		if name := hosts[i].Name; hosts[i].Phase == v1alpha1.HostPending {
			steps = append(steps, Step{Host: name, Obstacle: cmp.Or(last.Obstacles[name], overBudget)})
		}
	}
	return steps
}
