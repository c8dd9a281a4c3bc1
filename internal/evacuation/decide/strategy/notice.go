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
	// peerTaintTimeout bounds the wait for other nodes' taints, so that a fault in one evacuation cannot
	// stop the others.
	peerTaintTimeout = 30 * time.Second
)

// GiveNotice taints the Node and sets its condition.
func GiveNotice(e *Evaluation) Result {
	if e.Policy == nil || e.Node == nil || e.Forced {
		return Result{}
	}
	if result := e.announce(undo.NotePolicy(undo.Taint(e.Node, e.owner()), e.owner(), e.Policy.Name), "taint Node %s"); result.Stops() {
		return result
	}
	if !e.Preview && node.Condition(e.Node, v1alpha1.NodeEvacuating) == nil {
		return Result{Step: step.SetNodeCondition{Node: e.Node, Condition: &corev1.NodeCondition{
			Type:               v1alpha1.NodeEvacuating,
			Status:             corev1.ConditionTrue,
			Reason:             v1alpha1.CauseHostMustBeEmptied,
			Message:            fmt.Sprintf("The node's VM must leave host %s; see kubectl get evacuations", e.Record.Spec.Host),
			LastHeartbeatTime:  metav1.NewTime(e.Now),
			LastTransitionTime: metav1.NewTime(e.Now),
		}}}
	}
	e.Status.Reach(v1alpha1.StepNotified, e.Now)
	return checkPDBsEarly(e)
}

// checkPDBsEarly reads the node's pods before the drain, so that the tenant learns early of a
// PodDisruptionBudget that can never allow an eviction. It reads them again until that is fixed.
func checkPDBsEarly(e *Evaluation) Result {
	stored := &e.Record.Status
	if e.Pods == nil && (!stored.Reached(v1alpha1.StepNotified) || meta.IsStatusConditionTrue(stored.Conditions, v1alpha1.ConditionUndrainable)) {
		return Result{Needs: snapshot.PartPods}
	}
	return Result{}
}

func awaitNotice(e *Evaluation) Result {
	notifiedAt, _ := e.Status.TimeOf(v1alpha1.StepNotified)
	if e.waitsAreOver() || e.Preview && e.Policy.Notice == 0 {
		return Result{}
	}
	if e.Preview && !e.Record.Status.Reached(v1alpha1.StepNotified) {
		notifiedAt = e.Record.Spec.StartedAt.Time // A dry run stores no steps, and its notice must still end.
	}
	toldAt := notifiedAt
	if !e.PlannedSince.IsZero() && e.PlannedSince.Before(toldAt) {
		toldAt = e.PlannedSince
	}
	if end := later(toldAt.Add(e.Policy.Notice), notifiedAt.Add(shortestNotice)); e.Now.Before(end) {
		return e.waitWithinDeadline(end, v1alpha1.ReasonNoticePeriod, "Node %s is on notice until %s", e.Node.Name, phrase.Time(end))
	}
	return Result{}
}

// awaitPeersNotice waits until the other queued nodes are tainted, so that evicted pods do not land on a
// node that is about to be drained.
func awaitPeersNotice(e *Evaluation, pool *budget.Pool) Result {
	if notifiedAt, _ := e.Status.TimeOf(v1alpha1.StepNotified); e.Preview || e.waitsAreOver() || e.Now.Sub(notifiedAt) >= peerTaintTimeout {
		return Result{}
	}
	untainted := budget.Names(budget.Filter(pool.Everyone, func(m budget.Member) bool {
		return m.Queued(e.Now) && m.Node != nil && e.Policies.For(m.Labels()) != nil && !node.HasTaint(m.Node, v1alpha1.EvacuatingTaint) &&
			// A paused node of another pool may stay paused for long, so it is not waited for.
			(m.Record.Status.PausedSince == nil || slices.ContainsFunc(pool.Others, func(other budget.Member) bool { return other.Name == m.Name }))
	}))
	for _, name := range e.Cluster.WithoutRecord {
		if name != pool.Self.Name {
			untainted = append(untainted, name)
		}
	}
	if len(untainted) == 0 {
		return Result{}
	}
	return Wait(v1alpha1.ReasonNoticePeriod, "Waiting until the other nodes in line are tainted: %s", phrase.Names(untainted)).pollSince(e.Record.Spec.StartedAt.Time)
}
