package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

const maxMessageBytes = 1024

var outcomeMessages = map[v1alpha1.Outcome]string{
	v1alpha1.OutcomeMigrated:          "The VMI has migrated off host %s",
	v1alpha1.OutcomeReplaced:          "The Machine was replaced and the VMI has left host %s",
	v1alpha1.OutcomeDeleted:           "The Machine was deleted and the VMI has left host %s",
	v1alpha1.OutcomeRestarted:         "The VM was restarted and its old VMI has left host %s",
	v1alpha1.OutcomeCutOff:            "The VMI has left host %s",
	v1alpha1.OutcomeForced:            "A deadline forced the VMI off host %s",
	v1alpha1.OutcomeCancelled:         "The VMI may stay on host %s; every change has been undone",
	v1alpha1.OutcomeRemovedExternally: "Someone else has removed the VMI from host %s",
}

// report writes the parts of the status that describe it to people.
func report(e *strategy.Evaluation, result strategy.Result) {
	r := reporter{record: e.Record, status: e.Status, now: e.Now}
	switch {
	case e.Status.Phase.Finished():
		r.finished(e)
	case result.Reason != "":
		r.waiting(result)
	default:
		e.Status.Blocker = nil
		r.open(string(e.Status.Phase), "About to "+result.Step.Describe(), false)
	}
	if e.Overdue {
		message := "The deadline passed at %s; budgets and PodDisruptionBudgets are still honoured"
		reason, at := v1alpha1.CauseDeadlinePassed, e.Status.Deadline
		if e.Forced {
			message, reason, at = "The forcing deadline passed at %s", v1alpha1.CauseForcingDeadlinePassed, e.Status.ForceAt
		}
		r.set(v1alpha1.ConditionDeadlineExceeded, true, reason, fmt.Sprintf(message, phrase.Time(at.Time)))
	} else if e.Status.Deadline == nil || e.Now.Before(e.Status.Deadline.Time) {
		r.remove(v1alpha1.ConditionDeadlineExceeded)
	}
	reportUnreplaced(e, r)
	reportUndrainable(e, r)
	reportUnchecked(e, r)
}

func reportUnreplaced(e *strategy.Evaluation, r reporter) {
	if e.Machine == nil || machineRecreated(e) || e.Status.Phase.Finished() && deletedByUs(e) {
		return
	}
	if e.Status.Strategy == v1alpha1.StrategyDelete && e.Deployment == nil && e.Status.Phase != v1alpha1.PhaseCancelled {
		r.set(v1alpha1.ConditionUnreplaced, true, v1alpha1.CauseNoMachineDeployment,
			fmt.Sprintf("Machine %s belongs to no MachineDeployment, so nothing will replace it", e.Machine.Name))
	} else {
		r.remove(v1alpha1.ConditionUnreplaced)
	}
}

func reportUndrainable(e *strategy.Evaluation, r reporter) {
	if e.Pods == nil && !e.Status.Phase.Finished() {
		return
	}
	if e.Pods != nil && e.Status.Strategy != v1alpha1.StrategyMigrate && !e.Status.Phase.Finished() {
		cordonedAt, _ := e.Status.TimeOf(v1alpha1.StepCordoned)
		pods := workload.Filter(e.PodsToMove(), func(pod workload.Pod) bool { return !e.AwaitsSurge(pod) })
		if reason, message := workload.Explain(pods, cordonedAt, e.Now); reason == v1alpha1.ReasonPDBNeverAllows {
			r.set(v1alpha1.ConditionUndrainable, true, string(reason), message)
			return
		}
	}
	r.remove(v1alpha1.ConditionUndrainable)
}

func reportUnchecked(e *strategy.Evaluation, r reporter) {
	switch {
	case e.Storage == nil || e.Storage.Failure != "":
	case e.Storage.MissingRights == "":
		r.remove(v1alpha1.ConditionUnchecked)
	default:
		lacks := "Workloads are paced by the pods that exist, and drain.surge may be off"
		if e.Storage.Forbidden {
			lacks = "Local volumes cannot be seen, and so are not protected"
		}
		r.set(v1alpha1.ConditionUnchecked, true, v1alpha1.CauseMissingRights,
			fmt.Sprintf("%s, because the manager may not %s; apply this release's ClusterRole evacuator", lacks, e.Storage.MissingRights))
	}
}

// Blocked returns the status with another blocker. The reconciler uses it for failed requests, which no
// decision can foresee.
func Blocked(record *v1alpha1.Evacuation, status v1alpha1.EvacuationStatus, reason v1alpha1.Reason, message string, now time.Time) v1alpha1.EvacuationStatus {
	blocked := status.DeepCopy()
	if blocked.Phase == "" {
		blocked.Phase = v1alpha1.PhaseWaiting
	}
	reporter{record: record, status: blocked, now: now}.waiting(strategy.Result{Reason: reason, Message: message})
	return *blocked
}

type reporter struct {
	record *v1alpha1.Evacuation
	status *v1alpha1.EvacuationStatus
	now    time.Time
}

func (r reporter) waiting(result strategy.Result) {
	blocker := &v1alpha1.Blocker{
		Reason:  result.Reason,
		Message: phrase.Shorten(result.Message, maxMessageBytes),
		Since:   metav1.NewTime(r.now).Rfc3339Copy(),
		Until:   WholeSecond(result.Until),
	}
	if stored := r.record.Status.Blocker; stored != nil && stored.Reason == blocker.Reason {
		blocker.Since = stored.Since
	}
	r.status.Blocker = blocker
	r.open(string(blocker.Reason), blocker.Message, blocker.Reason.NeedsPerson())
}

func (r reporter) open(reason, message string, stalled bool) {
	present, absent := v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled
	if stalled {
		present, absent = absent, present
	}
	r.set(v1alpha1.ConditionReady, false, reason, message)
	r.set(present, true, reason, message)
	r.remove(absent)
}

func (r reporter) finished(e *strategy.Evaluation) {
	r.status.Blocker = nil
	outcome := r.status.Outcome
	message := fmt.Sprintf(outcomeMessages[outcome], r.record.Spec.Host)
	if outcome == v1alpha1.OutcomeCutOff {
		message += fmt.Sprintf(", but %s. No other node is moved in this way until this Evacuation has the annotation %s", e.CutOff(), v1alpha1.AcknowledgedAnnotation)
	}
	var pending []string
	for _, w := range r.status.Workloads {
		if w.State == v1alpha1.WorkloadPending {
			pending = append(pending, w.Kind+" "+w.Namespace+"/"+w.Name)
		}
	}
	if len(pending) > 0 {
		message += "; left with Pending pods: " + phrase.Names(pending)
	}
	r.set(v1alpha1.ConditionReady, outcome != v1alpha1.OutcomeCancelled, string(outcome), message)
	r.remove(v1alpha1.ConditionReconciling)
	r.remove(v1alpha1.ConditionStalled)
}

func (r reporter) set(conditionType string, isTrue bool, reason, message string) {
	status := metav1.ConditionFalse
	if isTrue {
		status = metav1.ConditionTrue
	}
	since := metav1.NewTime(r.now).Rfc3339Copy()
	if stored := meta.FindStatusCondition(r.record.Status.Conditions, conditionType); stored != nil && stored.Status == status {
		since = stored.LastTransitionTime
	}
	meta.SetStatusCondition(&r.status.Conditions, metav1.Condition{
		Type:    conditionType,
		Status:  status,
		Reason:  reason,
		Message: phrase.Shorten(message, maxMessageBytes),
		// The spec is immutable, so there is only ever one generation.
		ObservedGeneration: 1,
		LastTransitionTime: since,
	})
	// A fixed order keeps an unchanged state from being written again.
	slices.SortFunc(r.status.Conditions, func(a, b metav1.Condition) int { return cmp.Compare(a.Type, b.Type) })
}

func (r reporter) remove(conditionType string) {
	meta.RemoveStatusCondition(&r.status.Conditions, conditionType)
}
