package controllers

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	eventAction  = "Evacuate"
	maxNoteBytes = 1024
)

// announce turns a change of status into Events, logs and metrics. Events are sent in the background.
func (w *recordWriter) announce(ctx context.Context, before *v1alpha1.EvacuationStatus, evacuation *v1alpha1.Evacuation) {
	after, spec := &evacuation.Status, evacuation.Spec
	say := func(about runtime.Object, warning bool, reason, message string) {
		eventType := corev1.EventTypeNormal
		if warning {
			eventType = corev1.EventTypeWarning
		}
		w.events.Eventf(about, nil, eventType, reason, eventAction, "%s", phrase.Shorten(message, maxNoteBytes))
		if reason == string(v1alpha1.ReasonHookBlocked) || reason == string(v1alpha1.ReasonHookRunning) {
			message = "See the Evacuation" // It may quote a hook's resource, and so a Secret.
		}
		log.FromContext(ctx).Info("Evacuation changed", "phase", after.Phase, "reason", reason, "message", message)
	}

	if before.Phase == "" {
		say(evacuation, false, v1alpha1.EventStarted, fmt.Sprintf("VMI %s/%s must leave host %s", spec.VMI.Namespace, spec.VMI.Name, spec.Host))
	}
	if after.Node != nil && after.Reached(v1alpha1.StepNotified) && !before.Reached(v1alpha1.StepNotified) {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: after.Node.Name, UID: after.Node.UID}}
		say(node, true, v1alpha1.EventEvacuating, fmt.Sprintf("The node's VM must leave host %s; see Evacuation %s", spec.Host, evacuation.Name))
	}
	for _, passed := range after.PassedOver {
		if passed.GaveUp && !slices.Contains(before.PassedOver, passed) {
			say(evacuation, true, v1alpha1.EventStrategyGivenUp, fmt.Sprintf("Gave up %s: %s", passed.Strategy, passed.Message))
		}
	}
	for _, warning := range []string{v1alpha1.ConditionDeadlineExceeded, v1alpha1.ConditionUnreplaced, v1alpha1.ConditionUndrainable, v1alpha1.ConditionUnchecked} {
		was, is := meta.FindStatusCondition(before.Conditions, warning), meta.FindStatusCondition(after.Conditions, warning)
		if is != nil && (was == nil || was.Reason != is.Reason) {
			say(evacuation, true, warning, is.Message)
		}
	}
	if blocker := after.Blocker; blocker != nil && (before.Blocker == nil || before.Blocker.Reason != blocker.Reason) {
		say(evacuation, blocker.Reason.NeedsPerson() || blocker.Reason.IsFault(), string(blocker.Reason), blocker.Message)
	}
	if after.Phase.Finished() {
		ready := meta.FindStatusCondition(after.Conditions, v1alpha1.ConditionReady)
		say(evacuation, didHarm(after), string(after.Outcome), ready.Message)
		w.metrics.Finished(evacuation)
	}
}

func didHarm(status *v1alpha1.EvacuationStatus) bool {
	return status.Outcome == v1alpha1.OutcomeForced || status.Outcome == v1alpha1.OutcomeCutOff ||
		slices.ContainsFunc(status.Workloads, func(w v1alpha1.WorkloadStatus) bool { return w.State == v1alpha1.WorkloadPending })
}
