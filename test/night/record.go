package night

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// Outage is one time that a host was out of service.
type Outage struct {
	Host string
	// DownAt is when it turned NotReady, and BackAt when it was Ready and uncordoned.
	CordonedAt, DownAt, BackAt time.Time
	// Rebooted is true if it went down after its cordon, and came back with a new boot ID.
	Rebooted bool

	bootID string
}

// Move is one VMI that left a host, by migrating or by ending.
type Move struct {
	Tenant *Tenant
	// Node is the guest's name in the tenant's cluster.
	Node, From string
	At         time.Time
	// First is true if the VMI had been on that host since before the night.
	First bool
}

type hostRecorder struct {
	outages []*Outage
	mostOut int
}

func (r *hostRecorder) see(hosts []*corev1.Node) {
	r.mostOut = max(r.mostOut, len(hosts)-harness.Count(hosts, harness.Serves))
	for _, host := range hosts {
		i := slices.IndexFunc(r.outages, func(o *Outage) bool { return o.Host == host.Name && o.BackAt.IsZero() })
		switch bootID := host.Status.NodeInfo.BootID; {
		case i < 0:
			if host.Spec.Unschedulable && kubelet.NodeReady(host) {
				r.outages = append(r.outages, &Outage{Host: host.Name, CordonedAt: time.Now(), bootID: bootID})
			}
		case harness.Serves(host):
			r.outages[i].BackAt, r.outages[i].Rebooted = time.Now(), bootID != r.outages[i].bootID
		case !kubelet.NodeReady(host) && r.outages[i].DownAt.IsZero():
			r.outages[i].DownAt = time.Now()
		}
	}
}

type moveRecorder struct {
	tenants []*Tenant
	moves   []Move
	// next has the move that each VMI on a host would make if it left.
	next map[types.UID]Move
}

func (r *moveRecorder) see(vmis []*kubevirtv1.VirtualMachineInstance) {
	next := map[types.UID]Move{}
	for _, vmi := range vmis {
		i := slices.IndexFunc(r.tenants, func(t *Tenant) bool { return t.Name == vmi.Labels[fixture.ScenarioLabel] })
		if host := vmi.Status.NodeName; i >= 0 && host != "" && !vmi.IsFinal() {
			before := r.next[vmi.UID]
			next[vmi.UID] = Move{Tenant: r.tenants[i], Node: knob.NodeName(vmi), From: host, First: r.next == nil || before.First && before.From == host}
		}
	}
	for uid, move := range r.next {
		if next[uid].From != move.From {
			move.At = time.Now()
			r.moves = append(r.moves, move)
		}
	}
	r.next = next
}
