package strategy

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	// shortestNotice lets all the marks of one host drain arrive before the first node is drained.
	shortestNotice = time.Second
	// peerPatience bounds the wait for other nodes' taints, so that a fault there cannot spread.
	peerPatience = 30 * time.Second
)

// giveNotice taints the Node and sets its condition.
func giveNotice(t *Turn) Result {
	if t.Policy == nil || t.Node == nil || t.Forced {
		return Result{}
	}
	if result := t.prepare(undo.Taint, "taint Node %s"); result.Stops() {
		return result
	}
	if !t.Preview && node.Condition(t.Node, v1alpha1.NodeEvacuating) == nil {
		return Result{Step: step.SetNodeCondition{Node: t.Node, Condition: &corev1.NodeCondition{
			Type:               v1alpha1.NodeEvacuating,
			Status:             corev1.ConditionTrue,
			Reason:             v1alpha1.CauseHostMustBeEmptied,
			Message:            fmt.Sprintf("The node's VM must leave host %s; see kubectl get evacuations", t.Record.Spec.Host),
			LastHeartbeatTime:  metav1.NewTime(t.Now),
			LastTransitionTime: metav1.NewTime(t.Now),
		}}}
	}
	t.Status.Reach(v1alpha1.StepNotified, t.Now)
	return lookForHopelessPDBs(t)
}

// lookForHopelessPDBs gets the workload early, so that the tenant can mend a
// PodDisruptionBudget while the node waits, and again until that is done.
func lookForHopelessPDBs(t *Turn) Result {
	stored := &t.Record.Status
	if t.Workload == nil && (!stored.Reached(v1alpha1.StepNotified) || meta.IsStatusConditionTrue(stored.Conditions, v1alpha1.ConditionUndrainable)) {
		return Result{Needs: snapshot.PartWorkload}
	}
	return Result{}
}

func awaitNotice(t *Turn) Result {
	notifiedAt, _ := t.Status.TimeOf(v1alpha1.StepNotified)
	if t.Preview || t.Overdue {
		return Result{}
	}
	if end := notifiedAt.Add(max(t.Policy.Notice, shortestNotice)); t.Now.Before(end) {
		return t.waitWithinDeadline(end, v1alpha1.ReasonNoticePeriod, "Node %s is on notice until %s", t.Node.Name, phrase.Time(end))
	}
	return Result{}
}

// awaitPeersNotice keeps pods from being moved to a node that is next in line.
func awaitPeersNotice(t *Turn, pool *budget.Pool) Result {
	if notifiedAt, _ := t.Status.TimeOf(v1alpha1.StepNotified); t.Preview || t.Overdue || t.Now.Sub(notifiedAt) >= peerPatience {
		return Result{}
	}
	untainted := budget.Names(budget.Filter(pool.Everyone, func(m budget.Member) bool {
		return m.InLine(t.Now) && m.Node != nil && t.Policies.For(m.Node.Labels) != nil && !node.HasTaint(m.Node, v1alpha1.EvacuatingTaint) &&
			// Another pool's pause may well last.
			(m.Record.Status.PausedSince == nil || slices.ContainsFunc(pool.Others, func(other budget.Member) bool { return other.Name == m.Name }))
	}))
	for _, name := range t.Cluster.Unrecorded {
		if name != pool.Self.Name {
			untainted = append(untainted, name)
		}
	}
	if len(untainted) == 0 {
		return Result{}
	}
	return Wait(v1alpha1.ReasonNoticePeriod, "Waiting until the other nodes in line are tainted: %s", phrase.Names(untainted)).pollSince(t.Record.Spec.StartedAt.Time)
}
