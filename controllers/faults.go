package controllers

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/act"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	// stuckAfter is how long requests may fail before a person is asked. It outlasts the rollout of a webhook.
	stuckAfter = 5 * time.Minute
	// evictionStuckAfter is longer, because some operators refuse an eviction while they move the pod's data.
	evictionStuckAfter = 15 * time.Minute
)

// fail handles a request that failed. It shows the fault as the Evacuation's blocker, or else on the VMI,
// and has the work retried with backoff. attempt names what failed, so that a repeat can be recognized.
func (r *reconciler) fail(ctx context.Context, evacuation *v1alpha1.Evacuation, status v1alpha1.EvacuationStatus, attempt string, fault error) (reconcile.Result, error) {
	if ctx.Err() != nil {
		return reconcile.Result{}, nil //nolint:nilerr // A shutdown is no fault.
	}
	vmiName, now := evacuation.Spec.VMI.Name, r.clock.Now()
	failures := r.failures.add(vmiName, attempt, now)
	if attempt != reading && act.IsStale(fault) && !failures.lasting(now) {
		return requeueAfter(failures.backoff(), nil) // Most likely the object has changed, and the next decision sees that.
	}

	unrecorded := fault
	if record.Stored(evacuation) {
		reason, message := blockerFor(fault, evacuation.Status.Blocker, now)
		// Each write wakes the reconciler, so an error whose text keeps changing would defeat the backoff.
		if shown := evacuation.Status.Blocker; shown != nil && shown.Reason == reason && !r.failures.mayReword(vmiName, now) {
			message = shown.Message
		}
		if unrecorded = r.records.save(ctx, evacuation, decide.Blocked(evacuation, status, reason, message, now)); !act.IsStale(unrecorded) {
			fault = errors.Join(fault, unrecorded)
		}
	}
	switch {
	case unrecorded == nil:
		r.failures.setUnrecorded(vmiName, "")
	case apierrors.IsConflict(unrecorded) && attempt != recording:
		// Only the write of the blocker has lost a race.
	case failures.lasting(now):
		r.failures.setUnrecorded(vmiName, unrecordedReason(unrecorded))
	}
	return reconcile.Result{}, fault
}

// blockerFor names a fault. How long it has lasted is read from the stored blocker, and so survives a restart.
func blockerFor(fault error, stored *v1alpha1.Blocker, now time.Time) (v1alpha1.Reason, string) {
	cause := phrase.Steady(fault.Error())
	if denied(fault) {
		return v1alpha1.ReasonRightsMissing, "The manager lacks a right, which kubectl evacuator doctor says how to grant: " + cause
	}
	if reason := otherClusterDown(fault); reason != "" {
		return reason, "Retrying: " + cause
	}
	reason, message, patience := v1alpha1.ReasonStepFailed, "Retrying: "+cause, stuckAfter
	if refusal, refused := errors.AsType[*drain.RefusedError](fault); refused {
		cause = phrase.Steady(refusal.Error())
		reason, message, patience = v1alpha1.ReasonEvictionRefused, cause, evictionStuckAfter
	}
	if stored != nil && (stored.Reason == v1alpha1.ReasonStepStuck || stored.Reason == reason && now.Sub(stored.Since.Time) >= patience) {
		return v1alpha1.ReasonStepStuck, "Retrying has not helped, so a person must remove the cause: " + cause
	}
	return reason, message
}

// unrecordedReason is what the VMI shows when the Evacuation cannot be read or written.
func unrecordedReason(err error) v1alpha1.Reason {
	switch {
	case denied(err):
		return v1alpha1.ReasonRightsMissing
	case otherClusterDown(err) != "":
		return otherClusterDown(err)
	case answered(err):
		return v1alpha1.ReasonNoRecord
	default:
		return v1alpha1.ReasonUserClusterUnreachable
	}
}

// otherClusterDown returns "" unless the error comes from a read of the infra or the management cluster.
func otherClusterDown(err error) v1alpha1.Reason {
	if _, found := errors.AsType[*observe.InfraError](err); found {
		return v1alpha1.ReasonInfraUnreachable
	}
	if _, found := errors.AsType[*observe.ManagementError](err); found {
		return v1alpha1.ReasonManagementUnreachable
	}
	return ""
}

// authorizersRefusal is how an API server words a missing right. The status code does not tell, since
// admission webhooks and quotas refuse with 403 too.
var authorizersRefusal = regexp.MustCompile(`forbidden: User ".*" cannot \w+ resource "`)

func denied(err error) bool {
	return apierrors.IsForbidden(err) && authorizersRefusal.MatchString(err.Error())
}

// answered reports whether the error comes from an API server that is up and accepts our credentials.
func answered(err error) bool {
	status, found := errors.AsType[*apierrors.StatusError](err)
	if !found {
		return false
	}
	code := status.ErrStatus.Code
	// The server's own timeout, unlike a gateway's, comes as a Status. Slow webhooks cause it.
	return code != http.StatusUnauthorized && code <= http.StatusInternalServerError || apierrors.IsTimeout(err) && !apierrors.IsUnexpectedServerError(err)
}
