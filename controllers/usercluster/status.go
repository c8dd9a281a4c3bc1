package usercluster

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/phrase"
)

// maxMessageBytes is the limit of an Event's note. A message may quote a user cluster.
const maxMessageBytes = 1024

// standing is what a turn has found. A part that it did not reach is zero.
type standing struct {
	offboarding, connected, applied, available fleet.State
}

var notReached = fleet.Statef(v1alpha1.UserClusterProgressing, "Waiting for an earlier condition")

// summary is the first thing that is wrong or pending.
func (s *standing) summary() fleet.State {
	for _, state := range []fleet.State{s.offboarding, s.connected, s.applied} {
		if state.Reason != "" && !state.Good() {
			return state
		}
	}
	return cmp.Or(s.available, notReached)
}

// report stores the standing as conditions, in the way that kstatus expects.
func (t *turn) report(ctx context.Context) error {
	status, summary := &t.cluster.Status, t.standing.summary()
	if summary.Good() && (t.cluster.Spec.Paused || t.Paused) {
		summary.Message = "Paused: records are kept, and no step forward is taken"
	}
	t.setCondition(v1alpha1.ConditionConnected, t.standing.connected)
	t.setCondition(v1alpha1.ConditionApplied, t.standing.applied)
	t.setCondition(v1alpha1.ConditionAvailable, t.standing.available)
	t.setCondition(v1alpha1.ConditionReady, summary)
	for abnormal, holds := range map[string]bool{
		v1alpha1.ConditionStalled:     summary.Reason.NeedsPerson(),
		fluxmeta.ReconcilingCondition: !summary.Good() && !summary.Reason.NeedsPerson(),
	} {
		if holds {
			t.setConditionTo(abnormal, metav1.ConditionTrue, summary)
		} else {
			meta.RemoveStatusCondition(&status.Conditions, abnormal)
		}
	}
	status.ObservedGeneration, status.LastHandledReconcileAt = t.cluster.Generation, t.requestedAt()

	before := meta.FindStatusCondition(t.stored.Status.Conditions, v1alpha1.ConditionReady)
	if err := t.saveStatus(ctx); err != nil {
		return err
	}
	if before == nil || before.Reason != string(summary.Reason) {
		t.announce(ctx, summary)
	}
	return nil
}

func (t *turn) requestedAt() string {
	requestedAt, _ := fluxmeta.ReconcileAnnotationValue(t.cluster.Annotations)
	return requestedAt
}

func (t *turn) setCondition(conditionType string, state fleet.State) {
	switch state = cmp.Or(state, notReached); state.Reason {
	case v1alpha1.UserClusterSucceeded:
		t.setConditionTo(conditionType, metav1.ConditionTrue, state)
	case v1alpha1.UserClusterProgressing:
		t.setConditionTo(conditionType, metav1.ConditionUnknown, state)
	default:
		t.setConditionTo(conditionType, metav1.ConditionFalse, state)
	}
}

func (t *turn) setConditionTo(conditionType string, value metav1.ConditionStatus, state fleet.State) {
	meta.SetStatusCondition(&t.cluster.Status.Conditions, metav1.Condition{
		Type: conditionType, Status: value, Reason: string(state.Reason), Message: inert(state.Message),
		ObservedGeneration: t.cluster.Generation, LastTransitionTime: metav1.NewTime(t.clock.Now()),
	})
}

// inert makes one short line of a message, which kubectl prints as it is.
func inert(message string) string {
	return phrase.Shorten(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, message), maxMessageBytes)
}

// saveStatus fails with a conflict if the cache was stale.
func (t *turn) saveStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(t.stored.Status, t.cluster.Status) {
		return nil
	}
	if err := t.infra.Status().Patch(ctx, t.cluster, client.MergeFromWithOptions(t.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	t.stored = t.cluster.DeepCopy()
	return nil
}

func (t *turn) announce(ctx context.Context, summary fleet.State) {
	eventType := corev1.EventTypeWarning
	switch summary.Reason {
	case v1alpha1.UserClusterProgressing:
		return
	case v1alpha1.UserClusterSucceeded, v1alpha1.UserClusterOffboarding, v1alpha1.UserClusterAwaitingAgent:
		eventType = corev1.EventTypeNormal
	}
	t.events.Eventf(t.cluster, nil, eventType, string(summary.Reason), "Reconcile", "%s", inert(summary.Message))
	log.FromContext(ctx).Info("UserCluster changed", "reason", summary.Reason, "message", inert(summary.Message))
}
