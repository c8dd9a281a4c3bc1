package room

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evacuator/evacuator/internal/maintenance/host"
)

const (
	noSuitableHost = "No other host that is Ready and uncordoned suits its node affinity and tolerations"
	noSuitableCPU  = "No other suitable host has the CPU that it needs for a live migration"
	noResources    = "No other host has enough free resources for it or its replacement"
	noResourcesCPU = "The other hosts that have the CPU that it needs for a live migration lack the free resources"
)

// Targets narrows where VMs may go. The zero value allows each host that is Ready and uncordoned.
type Targets struct {
	// Excluded hosts take no VM.
	Excluded sets.Set[string]
	// Avoided hosts take a VM only if no other can, as if they had a PreferNoSchedule taint.
	Avoided sets.Set[string]
}

// Estimate says how the VMs would fit on the other hosts.
type Estimate struct {
	// Hosts and Free count only the hosts on which at least one of the VMs may be scheduled.
	Hosts    int  `json:"hosts"`
	Free     Size `json:"free"`
	Needed   Size `json:"needed"`
	Unplaced int  `json:"unplaced"`

	// VMs lacks those that have no launcher pod on the host.
	VMs map[types.NamespacedName]Fit `json:"-"`
}

// Fit says whether one VM would find room.
type Fit struct {
	Size Size
	// Target is the host that it would go to. If that is empty, Problem says why.
	Target, Problem string
	// MigrationProblem says why Target would do only for a replacement or a restart,
	// although the VM is one that can live-migrate.
	MigrationProblem string
}

// Estimate says whether the VMs of a host would fit on the other hosts.
func (c *Cluster) Estimate(hostName string, targets Targets) *Estimate {
	return c.place(hostName, targets, c.free.clone())
}

// place takes the largest VM first, and subtracts what it needs from what its target has free.
func (c *Cluster) place(hostName string, targets Targets, free table) *Estimate {
	leaving := slices.SortedFunc(slices.Values(c.VMsOn(hostName)), func(a, b *VM) int {
		return cmp.Or(b.Size.compare(a.Size), cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
	})
	p := placer{allowed: c.allowed(hostName, targets), free: free}
	estimate := &Estimate{VMs: make(map[types.NamespacedName]Fit, len(leaving))}
	estimate.Hosts, estimate.Free = p.capacityFor(leaving)
	for _, vm := range leaving {
		fit := Fit{Target: vm.migratingTo}
		// The target pod of a migration that is under way has its room already.
		if fit.Target == "" {
			var target int
			if target, fit = p.find(vm); target >= 0 {
				fit.Target = c.hosts[target].Name
				free.row(target).subtract(vm.requests)
			} else {
				estimate.Unplaced++
			}
		}
		fit.Size = vm.Size
		estimate.Needed.Add(vm.Size)
		estimate.VMs[vm.Key] = fit
	}
	return estimate
}

// allowed rates the hosts by what holds for all VMs alike.
func (c *Cluster) allowed(source string, targets Targets) []rating {
	allowed := make([]rating, len(c.hosts))
	for i := range c.hosts {
		switch name := c.hosts[i].Name; {
		case !c.open[i] || name == source || targets.Excluded.Has(name):
			allowed[i] = unsuitable
		case targets.Avoided.Has(name):
			allowed[i] = avoided
		default:
			allowed[i] = suitable
		}
	}
	return allowed
}

// placer chooses hosts for the VMs of one estimate.
type placer struct {
	allowed []rating
	free    table
}

// capacityFor counts the hosts that suit at least one of the VMs, and what they have free.
func (p placer) capacityFor(vms []*VM) (hosts int, free Size) {
	var rated [][]rating
	for _, vm := range vms {
		if vm.mustMigrate() {
			rated = append(rated, vm.asMigrated())
		} else {
			rated = append(rated, vm.asNew())
		}
	}
	sum := make(amounts, p.free.width)
	for i, allowed := range p.allowed {
		if allowed != unsuitable && slices.ContainsFunc(rated, func(r []rating) bool { return r[i] != unsuitable }) {
			hosts++
			sum.add(p.free.row(i))
		}
	}
	return hosts, sum.size()
}

// mustMigrate is false for a VM whose tenant may replace or restart it instead.
func (vm *VM) mustMigrate() bool { return vm.Mover == host.KubeVirt }

// find returns the index of the VM's target, or -1, and a Fit that has only the problems.
func (p placer) find(vm *VM) (int, Fit) {
	var migrationProblem string
	if vm.asMigrated != nil {
		target, anySuits := p.best(vm.requests, vm.asMigrated())
		if target >= 0 {
			return target, Fit{}
		}
		if migrationProblem = noSuitableCPU; anySuits {
			migrationProblem = noResourcesCPU
		}
	}
	switch target, anySuits := p.best(vm.requests, vm.asNew()); {
	case !anySuits:
		return -1, Fit{Problem: noSuitableHost}
	case target < 0:
		return -1, Fit{Problem: noResources}
	case vm.mustMigrate():
		return -1, Fit{Problem: migrationProblem}
	default:
		return target, Fit{MigrationProblem: migrationProblem}
	}
}

// best returns the emptiest of the best rated hosts that have room, as the scheduler tends to, or -1.
func (p placer) best(requests amounts, rated []rating) (best int, anySuits bool) {
	best, bestRating := -1, unsuitable
	for i := range rated {
		r := min(rated[i], p.allowed[i])
		if r == unsuitable {
			continue
		}
		anySuits = true
		free := p.free.row(i)
		better := r > bestRating || r == bestRating && free.compare(p.free.row(best)) > 0
		if better && requests != nil && free.covers(requests) {
			best, bestRating = i, r
		}
	}
	return best, anySuits
}
