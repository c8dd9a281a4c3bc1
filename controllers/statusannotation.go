package controllers

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// statusAnnotationReconciler copies an Evacuation's status into an annotation on its VMI, where the infra
// admin can see it. It does nothing without the right to patch VMIs.
type statusAnnotationReconciler struct {
	infra    client.Client
	observer *observe.Observer
	failures *failureLog
	clock    clock.PassiveClock
}

// Reconcile keeps the annotation for as long as there is a record, or a fault that prevents one.
func (r *statusAnnotationReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	v, err := r.observer.CachedVMI(ctx, request.Name)
	if err != nil || v == nil || r.observer.Excludes(v) {
		return reconcile.Result{}, err
	}
	if reason := r.failures.of(v.Name).unrecorded; reason != "" {
		return r.writeInterrupted(ctx, v, reason)
	}
	evacuation, err := r.recordFor(ctx, v)
	if err != nil {
		return reconcile.Result{}, err
	}
	shown := annotation.Status(v)
	if evacuation == nil {
		if shown == nil || shown.ClusterName != r.observer.ClusterName || predicate.Asks(v) {
			return reconcile.Result{}, nil
		}
		return r.write(ctx, v, nil)
	}

	wanted := r.statusFor(evacuation, v)
	if due := annotation.DueIn(shown, &wanted); due > 0 {
		if wanted.Phase.Finished() {
			return reconcile.Result{}, nil
		}
		return reconcile.Result{RequeueAfter: due}, nil
	}
	// Before renewing the heartbeat, check that the user cluster is up. For the first write, the event
	// that woke us shows that.
	if shown != nil && !wanted.Phase.Finished() {
		if err := r.readLive(ctx, evacuation); err != nil {
			return r.writeInterrupted(ctx, v, unrecordedReason(err))
		}
	}
	return r.write(ctx, v, &wanted)
}

// recordFor returns the Evacuation to show on the VMI, or nil. An Evacuation of an earlier VMI of this
// name is shown only while this VMI has to wait for it.
func (r *statusAnnotationReconciler) recordFor(ctx context.Context, v *vmi.VMI) (*v1alpha1.Evacuation, error) {
	history, err := r.observer.History(ctx, v.Name)
	evacuation := history.Current(r.observer.InfraNamespace)
	if evacuation != nil && evacuation.Spec.VMI.UID != v.UID && (evacuation.Status.Phase.Finished() || !predicate.Asks(v)) {
		return nil, err
	}
	return evacuation, err
}

func (r *statusAnnotationReconciler) statusFor(evacuation *v1alpha1.Evacuation, v *vmi.VMI) v1alpha1.Answer {
	status, startedAt := &evacuation.Status, metav1.NewTime(evacuation.Spec.StartedAt.Time).Rfc3339Copy()
	wanted := v1alpha1.Answer{
		Version: v1alpha1.AnswerVersion, VMIUID: v.UID, ClusterName: r.observer.ClusterName,
		Phase: cmp.Or(status.Phase, v1alpha1.PhaseWaiting), Strategy: status.Strategy, Outcome: status.Outcome,
		StartedAt: startedAt, Since: startedAt, Deadline: status.Deadline, ForceAt: status.ForceAt,
		Heartbeat: metav1.NewTime(r.clock.Now()),
	}
	if blocker := status.Blocker; blocker != nil {
		wanted.Reason, wanted.Since, wanted.Until = blocker.Reason, blocker.Since, blocker.Until
	}
	if finishedAt, finished := status.TimeOf(v1alpha1.StepFinished); finished {
		wanted.Since = metav1.NewTime(finishedAt).Rfc3339Copy()
	}
	return wanted
}

// readLive is needed because the user cluster's cache would still look healthy during an outage.
func (r *statusAnnotationReconciler) readLive(ctx context.Context, evacuation *v1alpha1.Evacuation) error {
	ctx, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	_, err := lookup.Find[v1alpha1.Evacuation](ctx, r.observer.Live.User, client.ObjectKeyFromObject(evacuation))
	return err
}

func (r *statusAnnotationReconciler) writeInterrupted(ctx context.Context, v *vmi.VMI, reason v1alpha1.Reason) (reconcile.Result, error) {
	wanted := annotation.Interrupted(v, r.observer.ClusterName, reason, r.clock.Now())
	if annotation.DueIn(annotation.Status(v), wanted) > 0 {
		return reconcile.Result{RequeueAfter: decide.MaxRecheck}, nil
	}
	return r.write(ctx, v, wanted)
}

// write sets the annotation, or removes it if wanted is nil. The VMI's watch event triggers the next
// reconcile.
func (r *statusAnnotationReconciler) write(ctx context.Context, v *vmi.VMI, wanted *v1alpha1.Answer) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	missing, err := r.observer.InfraRights.Missing(ctx, access.Status(v.Namespace).Rights)
	if err != nil {
		return reconcile.Result{}, err
	}
	if len(missing) > 0 {
		if wanted == nil || wanted.Phase.Finished() {
			return reconcile.Result{}, nil
		}
		return reconcile.Result{RequeueAfter: annotation.HeartbeatEvery}, nil
	}
	return requeueAfter(annotation.HeartbeatEvery, annotation.WriteStatus(ctx, r.infra, v, wanted))
}
