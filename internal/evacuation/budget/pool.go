package budget

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/machine"
)

// Pool is the nodes that share a budget, as one of them sees it.
type Pool struct {
	Name string
	// Size is a MachineDeployment's replicas, or else the number of members.
	Size int
	Self Member
	// Others are the pool's other members.
	Others []Member
	// Everyone is every other member of the cluster, whatever its pool.
	Everyone []Member
	// Sets are the MachineDeployment's sets.
	Sets []*machine.Set

	deployment *machine.Deployment
	// deployments maps the UID of each MachineSet to that of its MachineDeployment.
	deployments map[types.UID]types.UID
}

// NewPool returns the pool of self. That is its MachineDeployment if it has one, and otherwise the nodes
// that have the same policy and no MachineDeployment. Control-plane nodes form a pool of their own.
func NewPool(inventory *Inventory, self Member, deployment *machine.Deployment, policies policy.Set) *Pool {
	pool := &Pool{Self: self, deployment: deployment, deployments: inventory.deploymentsBySet()}
	pool.Everyone = slices.DeleteFunc(slices.Clone(inventory.Members()), func(m Member) bool {
		return m.Name == self.Name || m.Node != nil && self.Node != nil && m.Node.Name == self.Node.Name
	})
	if deployment == nil {
		pool.Name = nameByPolicy(self, policies)
		pool.Others = Filter(pool.Everyone, func(m Member) bool {
			return pool.Name != "" && pool.deploymentOf(m) == "" && nameByPolicy(m, policies) == pool.Name
		})
		pool.Size = len(pool.Others) + 1
		return pool
	}
	pool.Name, pool.Size = PoolName(deployment), deployment.Replicas
	pool.Others = Filter(pool.Everyone, func(m Member) bool { return pool.deploymentOf(m) == deployment.UID })
	for i := range inventory.Sets {
		if pool.deployments[inventory.Sets[i].UID] == deployment.UID {
			pool.Sets = append(pool.Sets, &inventory.Sets[i])
		}
	}
	return pool
}

// PoolName returns the name of a MachineDeployment's pool.
func PoolName(deployment *machine.Deployment) string {
	return deployment.Kind() + "/" + deployment.Name
}

func (p *Pool) deploymentOf(m Member) types.UID {
	if m.Machine == nil {
		return ""
	}
	return p.deployments[m.Machine.MachineSetUID]
}

// CountsOn returns the pool's other members that serve. For a control-plane node it adds the serving
// control-plane nodes of every pool, so a member can appear twice.
func (p *Pool) CountsOn() []Member {
	members := p.Others
	if p.Self.controlPlane() {
		members = slices.Concat(members, p.otherControlPlane())
	}
	return Filter(members, Member.Serves)
}

// SameOwner reports whether a member's Machine and Self's belong to one MachineDeployment, or else
// have the same controller, such as a KubeadmControlPlane.
func (p *Pool) SameOwner(m Member) bool {
	if p.deployment != nil {
		return p.deploymentOf(m) == p.deployment.UID
	}
	if m.Machine == nil || p.Self.Machine == nil {
		return false
	}
	own, other := metav1.GetControllerOfNoCopy(p.Self.Machine), metav1.GetControllerOfNoCopy(m.Machine)
	return own != nil && other != nil && own.UID == other.UID
}

// InSameDeployment returns the members of another member's MachineDeployment. It is for when Self's Machine, and so
// its pool, is gone.
func (p *Pool) InSameDeployment(member Member) []Member {
	return Filter(p.Everyone, func(m Member) bool { return p.deploymentOf(m) == p.deploymentOf(member) })
}

// nameByPolicy names the pool of a node that has no MachineDeployment. A restarting member stays in its
// pool even while the cloud controller has deleted its Node, or the pool would seem complete.
func nameByPolicy(m Member, policies policy.Set) string {
	if m.Node == nil {
		if m.Claimed() {
			return m.Record.Status.Pool
		}
		return ""
	}
	governing := policies.For(m.Labels())
	switch {
	case governing == nil:
		return ""
	case m.controlPlane():
		return "EvacuationPolicy/" + governing.Name + "/control-plane"
	default:
		return "EvacuationPolicy/" + governing.Name
	}
}

// Scale turns a number or a percentage into a number of nodes, rounding up. A malformed value gives zero.
func (p *Pool) Scale(value intstr.IntOrString) int {
	scaled, err := intstr.GetScaledValueFromIntOrPercent(&value, p.Size, true)
	if err != nil {
		return 0
	}
	return scaled
}

// Remaining returns how many nodes would serve without Self. A detached node
// whose replacement serves is left out, since it may go at any moment.
func (p *Pool) Remaining(now time.Time) int {
	replacements := p.replacements(now)
	return len(Filter(p.Others, func(m Member) bool {
		replacement, has := replacements[m.Name]
		return p.Available(m, now) && (!has || !p.Available(replacement, now))
	}))
}

// Ahead returns the serving members that are queued before Self with one of the strategies.
func (p *Pool) Ahead(now time.Time, strategies ...v1alpha1.Strategy) []Member {
	return Filter(p.Others, func(m Member) bool { return p.Available(m, now) && m.uses(strategies...) && p.before(m, now) })
}

func (p *Pool) before(m Member, now time.Time) bool {
	return m.Queued(now) && Compare(m.Record, p.Self.Record) < 0
}

// Booting returns the other members that have a claim on the surge.
func (p *Pool) Booting() []Member {
	return Filter(p.Others, func(m Member) bool { return m.Record != nil && m.Record.Status.SurgeClaimed })
}

// Starting returns the other members whose VM has yet to bring up its Node: new Machines, and VMs that were
// restarted. The newest come first, since they are the likeliest to have found no room.
func (p *Pool) Starting() []Member {
	starting := Filter(p.Others, func(m Member) bool {
		return m.Machine.Alive() && m.Node == nil || m.Record != nil && m.Record.Status.Phase == v1alpha1.PhaseRestarting && m.Record.Status.Reached(v1alpha1.StepLeftHost)
	})
	startedAt := func(m Member) time.Time {
		if m.Record != nil {
			return m.Record.Spec.StartedAt.Time
		}
		return m.Machine.CreationTimestamp.Time
	}
	slices.SortStableFunc(starting, func(a, b Member) int { return startedAt(b).Compare(startedAt(a)) })
	return starting
}

// AheadForSurge returns the members that will start a replacement before Self.
func (p *Pool) AheadForSurge(now time.Time) []Member {
	return Filter(p.Others, func(m Member) bool {
		return m.uses(v1alpha1.StrategyReplace) && p.before(m, now) && !m.Claimed() &&
			!m.Record.Status.SurgeClaimed && !m.Record.Status.Reached(v1alpha1.StepDetached)
	})
}

// ControlPlaneDown returns the other control-plane nodes that do not serve, in any pool.
func (p *Pool) ControlPlaneDown() []Member {
	return Filter(p.otherControlPlane(), func(m Member) bool { return !m.Serves() })
}

// ControlPlaneAhead returns the control-plane nodes that are queued before Self.
func (p *Pool) ControlPlaneAhead(now time.Time) []Member {
	return Filter(p.otherControlPlane(), func(m Member) bool {
		// One that waits for its pool's budget or its replacement may wait for ever. Going first is safe,
		// since the guard then holds it.
		blocker := func() *v1alpha1.Blocker { return m.Record.Status.Blocker }
		return p.before(m, now) && (blocker() == nil || blocker().Reason == v1alpha1.ReasonControlPlaneGuard)
	})
}

// otherControlPlane includes the Machines of Self's deployment that have no Node yet, or an unlabelled one.
func (p *Pool) otherControlPlane() []Member {
	joining := Filter(p.Others, func(m Member) bool {
		return p.deployment != nil && (m.Node == nil || m.AwaitsLabels() && !m.controlPlane())
	})
	return slices.Concat(Filter(p.Everyone, Member.controlPlane), joining)
}
