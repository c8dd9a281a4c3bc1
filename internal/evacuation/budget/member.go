// Package budget works out a pool's capacity: which nodes serve, which evacuation is next, and whether one
// more node may go or one more replacement may boot.
//
// Budgets need no lock. An evacuation first stores its claim in its own status, then reads all claims from
// the API server, and goes on only if there is still room. Of two that race, at least one sees the other's
// claim.
package budget

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine"
)

// aboutToEnd treats a wait that ends this soon as over, so that nodes whose notice began a moment apart
// keep their order.
const aboutToEnd = 3 * time.Second

// Member is one VM of the user cluster. Any of its objects may be missing.
type Member struct {
	// Name is the VMI's name.
	Name    string
	Node    *corev1.Node
	Machine *machine.Machine
	// Record is the VMI's open Evacuation.
	Record *v1alpha1.Evacuation
	// OutlivesVM is true if the guest that the Node describes is known to be gone. Such a Node stays
	// Ready until Kubernetes misses its heartbeats, and a restore of etcd can bring one back.
	OutlivesVM bool
}

// Serves reports whether the member takes pods and is not about to go.
func (m Member) Serves() bool {
	return node.TakesPods(m.Node) && !m.OutlivesVM && !m.Claimed() && !m.AwaitsLabels() && !m.leftToProvider() &&
		(m.Machine == nil || m.Machine.Alive() && undo.GivenBackBy(m.Machine) == "")
}

// Up reports whether the member's Node is Ready, its VM is not known to be gone, and its Machine is not
// being deleted. Unlike Serves, it is also true for a node that is cordoned or being drained.
func (m Member) Up() bool {
	return node.Ready(m.Node) && !m.OutlivesVM && (m.Machine == nil || m.Machine.Alive())
}

// leftToProvider reports whether Cluster API's provider is about to drain the member, whatever the budget says.
func (m Member) leftToProvider() bool {
	return m.Record != nil && m.Record.Status.Blocker != nil && m.Record.Status.Blocker.Reason == v1alpha1.ReasonManagedByClusterAPI
}

// Down reports whether the member's Node is not Ready, although nobody is removing or restarting it.
func (m Member) Down() bool {
	return m.Node != nil && !node.Ready(m.Node) && (m.Machine == nil || m.Machine.Alive()) &&
		(m.Record == nil || !m.Record.Status.Reached(v1alpha1.StepDeleted))
}

// Labels returns the Node's labels as they will be once the Machine's controller has added its own.
// The result must not be changed.
func (m Member) Labels() map[string]string {
	switch {
	case m.AwaitsLabels():
		return labels.Merge(m.Machine.NodeLabels, m.Node.Labels)
	case m.Node != nil:
		return m.Node.Labels
	case m.Machine != nil:
		return m.Machine.NodeLabels
	default:
		return nil
	}
}

// AwaitsLabels reports whether the Node lacks a label of its Machine's spec. machine-controller
// adds those only once the Node is Ready, and until then pods that select them cannot run there.
func (m Member) AwaitsLabels() bool {
	if m.Machine == nil || m.Node == nil {
		return false
	}
	for key := range m.Machine.NodeLabels {
		if !metav1.HasLabel(m.Node.ObjectMeta, key) {
			return true
		}
	}
	return false
}

// Claimed reports whether an evacuation counts the member against the budget.
func (m Member) Claimed() bool {
	return m.Record != nil && m.Record.Status.Claimed || undo.ChangesOf(m.Node).Draining
}

// DisplayName is the name that the tenant knows the member by.
func (m Member) DisplayName() string {
	if m.Node != nil {
		return m.Node.Name
	}
	return m.Name
}

func (m Member) controlPlane() bool {
	return m.Machine != nil && m.Machine.ControlPlane || m.Node != nil && node.ControlPlaneLabels(m.Labels()) ||
		m.Node == nil && m.Claimed() && m.Record.Status.ControlPlane
}

func (m Member) uses(strategies ...v1alpha1.Strategy) bool {
	return m.Record != nil && (m.Record.Status.Strategy == "" || slices.Contains(strategies, m.Record.Status.Strategy))
}

// Queued reports whether the member's evacuation waits for nothing but the budget. One that waits for
// something else, such as a hold, must not delay those behind it.
func (m Member) Queued(now time.Time) bool {
	if m.Record == nil {
		return false
	}
	blocker := m.Record.Status.Blocker
	if blocker == nil || blocker.Until != nil && blocker.Until.Sub(now) <= aboutToEnd {
		return true
	}
	switch blocker.Reason {
	case v1alpha1.ReasonNoticePeriod:
		// With no end, it only waits for the others' taints.
		return blocker.Until == nil
	case v1alpha1.ReasonBudgetExhausted, v1alpha1.ReasonSurgeExhausted, v1alpha1.ReasonControlPlaneGuard,
		v1alpha1.ReasonReplacementPending, v1alpha1.ReasonReplacementTimedOut, v1alpha1.ReasonNoRoom, v1alpha1.ReasonDryRun:
		return true
	case v1alpha1.ReasonPaused, v1alpha1.ReasonPauseUnknown:
		// The caller is not paused, so a pause of the whole cluster or pool has ended, and this status is
		// out of date.
		return !m.pausedItself()
	default:
		return false
	}
}

func (m Member) pausedItself() bool {
	return m.Node != nil && metav1.HasAnnotation(m.Node.ObjectMeta, v1alpha1.PausedAnnotation) ||
		m.Machine != nil && (m.Machine.Paused || metav1.HasAnnotation(m.Machine.ObjectMeta, v1alpha1.PausedAnnotation))
}

// Compare orders evacuations: first those that someone is waiting for, then the earliest deadline, then the oldest.
func Compare(a, b *v1alpha1.Evacuation) int {
	return cmp.Or(
		falseFirst(LowPriority(a.Status.Source), LowPriority(b.Status.Source)),
		deadlineOf(a).Compare(deadlineOf(b)),
		a.Spec.StartedAt.Compare(b.Spec.StartedAt.Time),
		cmp.Compare(a.Name, b.Name),
	)
}

// LowPriority reports whether a VMI was marked although its host is not being drained, as a descheduler does.
func LowPriority(source v1alpha1.Source) bool {
	return source == v1alpha1.SourceDescheduler || source == v1alpha1.SourceEviction
}

func deadlineOf(record *v1alpha1.Evacuation) time.Time {
	if record.Status.Deadline == nil {
		return time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	}
	return record.Status.Deadline.Time
}

// Names returns the members' display names.
func Names(members []Member) []string {
	var names []string
	for _, member := range members {
		names = append(names, member.DisplayName())
	}
	return names
}

// Filter returns the members that pass.
func Filter(members []Member, passes func(Member) bool) []Member {
	var passing []Member
	for _, member := range members {
		if passes(member) {
			passing = append(passing, member)
		}
	}
	return passing
}
