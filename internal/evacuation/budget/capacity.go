package budget

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/evacuation/node"
)

// Available reports whether another member of the pool is capacity that Self's evacuation may rely on.
func (p *Pool) Available(m Member, now time.Time) bool {
	return p.runsPods(m) && p.WhyUnavailable(m, now) == ""
}

// runsPods counts a node that the tenant has cordoned only towards the budget of another such node.
// Both still run their pods, and otherwise each would wait for the other for ever.
func (p *Pool) runsPods(m Member) bool {
	if p.Self.Node != nil && p.Self.Node.Spec.Unschedulable && m.Node != nil && m.Node.Spec.Unschedulable {
		uncordoned := *m.Node
		uncordoned.Spec.Unschedulable = false
		m.Node = &uncordoned
	}
	return m.Serves()
}

// WhyUnavailable says why a Ready node is no capacity yet, as a phrase that follows its name, or returns "".
func (p *Pool) WhyUnavailable(m Member, now time.Time) string {
	if !node.Ready(m.Node) {
		return ""
	}
	if m.OutlivesVM {
		return "shows Ready, but its VM is gone or is starting again"
	}
	if i := slices.IndexFunc(m.Node.Spec.Taints, func(taint corev1.Taint) bool { return p.unexpected(m, taint) }); i >= 0 {
		return "has the taint " + m.Node.Spec.Taints[i].ToString()
	}
	if now.Before(p.AvailableAt(m)) {
		return fmt.Sprintf("has been Ready for less than minReadySeconds (%s)", p.deployment.MinReady)
	}
	return ""
}

// unexpected reports whether a taint, such as a network agent's start-up taint, keeps the pool's usual pods off the member.
// A taint that Self's node has too, or that the member's Machine asks for, is part of what the pool is.
func (p *Pool) unexpected(m Member, taint corev1.Taint) bool {
	same := func(other corev1.Taint) bool { return other.MatchTaint(&taint) }
	return node.KeepsPodsOff(taint) && taint.Key != corev1.TaintNodeUnschedulable &&
		(m.Machine == nil || !slices.ContainsFunc(m.Machine.NodeTaints, same)) &&
		(p.Self.Node == nil || !slices.ContainsFunc(p.Self.Node.Spec.Taints, same))
}

// AvailableAt returns when a Ready member has been so for the MachineDeployment's minReadySeconds, or zero if that is not set.
func (p *Pool) AvailableAt(m Member) time.Time {
	if p.deployment == nil || p.deployment.MinReady == 0 || !node.Ready(m.Node) {
		return time.Time{}
	}
	return node.ReadinessSince(m.Node).Add(p.deployment.MinReady)
}
