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

// conditions has the results of one reconcile. A field is zero if the reconcile did not get that far.
type conditions struct {
	offboarding, connected, applied, available fleet.State
}

var notReached = fleet.Statef(v1alpha1.UserClusterProgressing, "Waiting for an earlier condition")

// summary returns the state for Ready: the first that is failing or pending, if any is.
func (c *conditions) summary() fleet.State {
	for _, state := range []fleet.State{c.offboarding, c.connected, c.applied} {
		if state.Reason != "" && !state.Good() {
			return state
		}
	}
	return cmp.Or(c.available, notReached)
}

// report writes the conditions to the status, following kstatus's conventions.
func (s *scope) report(ctx context.Context) error {
	status, summary := &s.cluster.Status, s.conditions.summary()
	if summary.Good() && (s.cluster.Spec.Paused || s.Paused) {
		summary.Message = "Paused: evacuations are recorded, but none proceeds"
	}
	s.setCondition(v1alpha1.ConditionConnected, s.conditions.connected)
	s.setCondition(v1alpha1.ConditionApplied, s.conditions.applied)
	s.setCondition(v1alpha1.ConditionAvailable, s.conditions.available)
	s.setCondition(v1alpha1.ConditionReady, summary)
	for abnormal, holds := range map[string]bool{
		v1alpha1.ConditionStalled:     summary.Reason.NeedsPerson(),
		fluxmeta.ReconcilingCondition: !summary.Good() && !summary.Reason.NeedsPerson(),
	} {
		if holds {
			s.setConditionTo(abnormal, metav1.ConditionTrue, summary)
		} else {
			meta.RemoveStatusCondition(&status.Conditions, abnormal)
		}
	}
	status.ObservedGeneration = s.cluster.Generation
	if s.conditions.applied != applying {
		status.LastHandledReconcileAt = s.requestedAt()
	}

	before := meta.FindStatusCondition(s.stored.Status.Conditions, v1alpha1.ConditionReady)
	if err := s.saveStatus(ctx); err != nil {
		return err
	}
	if before == nil || before.Reason != string(summary.Reason) {
		s.recordEvent(ctx, summary)
	}
	return nil
}

func (s *scope) requestedAt() string {
	requestedAt, _ := fluxmeta.ReconcileAnnotationValue(s.cluster.Annotations)
	return requestedAt
}

func (s *scope) reconcileRequested() bool {
	return s.requestedAt() != s.cluster.Status.LastHandledReconcileAt
}

func (s *scope) setCondition(conditionType string, state fleet.State) {
	switch state = cmp.Or(state, notReached); state.Reason {
	case v1alpha1.UserClusterSucceeded:
		s.setConditionTo(conditionType, metav1.ConditionTrue, state)
	case v1alpha1.UserClusterProgressing:
		s.setConditionTo(conditionType, metav1.ConditionUnknown, state)
	default:
		s.setConditionTo(conditionType, metav1.ConditionFalse, state)
	}
}

func (s *scope) setConditionTo(conditionType string, value metav1.ConditionStatus, state fleet.State) {
	meta.SetStatusCondition(&s.cluster.Status.Conditions, metav1.Condition{
		Type: conditionType, Status: value, Reason: string(state.Reason), Message: printable(state.Message),
		ObservedGeneration: s.cluster.Generation, LastTransitionTime: metav1.NewTime(s.clock.Now()),
	})
}

// printable makes a message one short line without control characters, since kubectl prints it
// unescaped.
func printable(message string) string {
	return phrase.Shorten(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, message), maxMessageBytes)
}

// saveStatus fails with a conflict if the cache was stale.
func (s *scope) saveStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(s.stored.Status, s.cluster.Status) {
		return nil
	}
	if err := s.infra.Status().Patch(ctx, s.cluster, client.MergeFromWithOptions(s.stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	s.stored = s.cluster.DeepCopy()
	return nil
}

func (s *scope) recordEvent(ctx context.Context, summary fleet.State) {
	eventType := corev1.EventTypeWarning
	switch summary.Reason {
	case v1alpha1.UserClusterProgressing:
		return
	case v1alpha1.UserClusterSucceeded, v1alpha1.UserClusterOffboarding, v1alpha1.UserClusterAwaitingAgent:
		eventType = corev1.EventTypeNormal
	}
	s.events.Eventf(s.cluster, nil, eventType, string(summary.Reason), "Reconcile", "%s", printable(summary.Message))
	log.FromContext(ctx).Info("UserCluster changed", "reason", summary.Reason, "message", printable(summary.Message))
}
