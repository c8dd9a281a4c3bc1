package order

import (
	"cmp"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// candidate is a host with the numbers that rank it. For each but slow, fewer is better.
type candidate struct {
	name string
	// skips puts a host that was skipped after the others.
	skips int32
	// queued and shared count its VMs that would wait for their pool's budget, or whose pool is losing nodes on another host.
	queued, shared int
	// slow counts its VMs of slow tenants that could leave now, less those that could not. Left to
	// the end, they would leave one after another, with no other host to work on meanwhile.
	slow int
	// vms puts the emptiest first, because the VMs of the first hosts have to move twice.
	vms int
}

func (c *chooser) rank(h *v1alpha1.HostStatus) candidate {
	vms := c.Cluster.VMsOn(h.Name)
	ranked := candidate{name: h.Name, vms: len(vms)}
	if h.Skipped != nil {
		ranked.skips = h.Skipped.Count
	}
	if c.leaving.Len() > 0 {
		ranked.queued, ranked.shared = countIn(c.queued, vms), countIn(c.leaving, vms)
	}
	for _, vm := range vms {
		switch p, inPool := poolOf(vm); {
		case !inPool || !c.slow.Has(p.namespace):
		case c.leaving.Has(p):
			ranked.queued++
			ranked.slow--
		default:
			ranked.slow++
		}
	}
	return ranked
}

func (a candidate) compare(b candidate) int {
	return cmp.Or(cmp.Compare(a.skips, b.skips), cmp.Compare(min(a.queued, 1), min(b.queued, 1)), cmp.Compare(b.slow, a.slow),
		cmp.Compare(min(a.shared, 1), min(b.shared, 1)), cmp.Compare(a.vms, b.vms), cmp.Compare(a.name, b.name))
}
