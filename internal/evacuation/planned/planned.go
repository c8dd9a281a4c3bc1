// Package planned works out how a user cluster's Nodes show a host maintenance that is still to come:
// a condition tells the tenant, and a taint steers pods to the nodes that stay. It does no I/O.
package planned

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Cluster is one user cluster.
type Cluster struct {
	InfraNamespace string
	Members        []budget.Member
	Policies       policy.Set
	// Notices has the valid annotation of each of the cluster's VMIs that has one, by the VMI's name.
	Notices map[string]*v1alpha1.Planned
}

// Change is what one Node needs.
type Change struct {
	Node *corev1.Node
	// Taints are the Node's new taints, if SetTaints is true.
	SetTaints bool
	Taints    []corev1.Taint
	// Condition is the Node's new condition, if SetCondition is true. Nil removes it.
	SetCondition bool
	Condition    *corev1.NodeCondition
}

// Changes returns what it takes for the Nodes to show the notices, and no earlier ones.
func (c *Cluster) Changes(now time.Time) []Change {
	steering := slices.ContainsFunc(c.Members, func(m budget.Member) bool { return c.toAvoid(m, now) })
	var changes []Change
	for _, m := range c.Members {
		if m.Node == nil {
			continue
		}
		change := Change{Node: m.Node}
		// The scheduler prefers the node with the fewest such taints. So a node that is being evacuated for
		// another cause gets this one as well, or it would look no worse than one that is only planned.
		change.Taints, change.SetTaints = c.taints(m.Node, c.toAvoid(m, now) || steering && c.evacuating(m))
		change.Condition, change.SetCondition = c.condition(m, now)
		if change.SetTaints || change.SetCondition {
			changes = append(changes, change)
		}
	}
	return changes
}

// toAvoid reports whether pods should stay off the member's Node, because its maintenance may begin.
func (c *Cluster) toAvoid(m budget.Member, now time.Time) bool {
	notice := c.Notices[m.Name]
	return notice != nil && m.Node != nil && !now.Before(notice.NotBefore.Time) && c.Policies.For(m.Labels()) != nil
}

func (c *Cluster) evacuating(m budget.Member) bool {
	_, ours := undo.OwnerNamed(m.Node, c.InfraNamespace, m.Name)
	return ours && node.HasTaint(m.Node, v1alpha1.EvacuatingTaint)
}

func (c *Cluster) taints(n *corev1.Node, wanted bool) (_ []corev1.Taint, changed bool) {
	taint := taintFor(c.InfraNamespace)
	switch {
	case wanted && !node.HasTaint(n, taint.Key):
		return append(slices.Clone(n.Spec.Taints), taint), true
	case !wanted && slices.Contains(n.Spec.Taints, taint):
		return slices.DeleteFunc(slices.Clone(n.Spec.Taints), func(other corev1.Taint) bool { return other == taint }), true
	default:
		return nil, false
	}
}

func (c *Cluster) condition(m budget.Member, now time.Time) (_ *corev1.NodeCondition, changed bool) {
	notice, shown := c.Notices[m.Name], node.Condition(m.Node, corev1.NodeMaintenancePlanned)
	switch {
	case shown != nil && !ours(shown, c.InfraNamespace):
		return nil, false
	case notice == nil:
		return nil, shown != nil
	}
	wanted := &corev1.NodeCondition{
		Type: corev1.NodeMaintenancePlanned, Status: corev1.ConditionTrue, Reason: v1alpha1.CauseHostMaintenance,
		Message: messagePrefix(c.InfraNamespace) + fmt.Sprintf("%s will have to leave host %s for the maintenance %s, not before %s",
			m.Name, phrase.Quote(notice.Host), phrase.Quote(notice.Maintenance), phrase.Time(notice.NotBefore.Time)),
		LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
	}
	if shown == nil || shown.Status != wanted.Status {
		return wanted, true
	}
	wanted.LastTransitionTime = shown.LastTransitionTime
	return wanted, shown.Message != wanted.Message
}

// Since returns when the Node got its condition, which counts towards a policy's notice. It is zero before
// the time that the notice names, since the tenant was not warned of an evacuation that comes sooner.
func Since(n *corev1.Node, infraNamespace string, notice *v1alpha1.Planned, now time.Time) time.Time {
	shown := node.Condition(n, corev1.NodeMaintenancePlanned)
	if notice == nil || now.Before(notice.NotBefore.Time) || !ours(shown, infraNamespace) || shown.Status != corev1.ConditionTrue {
		return time.Time{}
	}
	return shown.LastTransitionTime.Time
}

// Shown reports whether the Node has the condition or the taint from a VMI of the infra namespace.
func Shown(n *corev1.Node, infraNamespace string) bool {
	return ours(node.Condition(n, corev1.NodeMaintenancePlanned), infraNamespace) || slices.Contains(n.Spec.Taints, taintFor(infraNamespace))
}

// Anyone may set Kubernetes' condition, and the hub sets it on hosts with the same reason. So the taint's
// value and the start of the condition's message say which infra namespace they come from.

func taintFor(infraNamespace string) corev1.Taint {
	return corev1.Taint{Key: v1alpha1.PlannedTaint, Value: infraNamespace, Effect: corev1.TaintEffectPreferNoSchedule}
}

func messagePrefix(infraNamespace string) string { return "The node's VM " + infraNamespace + "/" }

func ours(condition *corev1.NodeCondition, infraNamespace string) bool {
	return condition != nil && condition.Reason == v1alpha1.CauseHostMaintenance && strings.HasPrefix(condition.Message, messagePrefix(infraNamespace))
}
