package controllers

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// answerReconciler mirrors a VMI's record into its status annotation, where the infra rights allow.
type answerReconciler struct {
	infra    client.Client
	observer *observe.Observer
	rush     *rush
	clock    clock.PassiveClock
}

// Reconcile keeps the annotation for as long as there is a record.
func (r *answerReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if r.rush.on() {
		return after(soon, nil)
	}
	v, err := r.observer.CachedVMI(ctx, request.Name)
	if err != nil || v == nil || r.observer.Excludes(v) {
		return reconcile.Result{}, err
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

	answer := r.answerFor(evacuation, v)
	if shown != nil && equalButForHeartbeat(*shown, answer) {
		if answer.Phase.Finished() {
			return reconcile.Result{}, nil
		}
		if due := shown.Heartbeat.Add(annotation.HeartbeatEvery).Sub(r.clock.Now()); due > 0 {
			return reconcile.Result{RequeueAfter: min(due, annotation.HeartbeatEvery)}, nil
		}
	}
	// A first answer has just come from the user cluster.
	if shown != nil && !answer.Phase.Finished() && !r.reachable(ctx, evacuation) {
		return r.writeUnreachable(ctx, v, answer, shown)
	}
	return r.write(ctx, v, &answer)
}

// recordFor returns nil if no record speaks for the VMI. One speaks for a newer VMI only while that waits for it to end.
func (r *answerReconciler) recordFor(ctx context.Context, v *vmi.VMI) (*v1alpha1.Evacuation, error) {
	history, err := r.observer.History(ctx, v.Name)
	evacuation := history.Current(r.observer.InfraNamespace)
	if evacuation != nil && evacuation.Spec.VMI.UID != v.UID && (evacuation.Status.Phase.Finished() || !predicate.Asks(v)) {
		return nil, err
	}
	return evacuation, err
}

func (r *answerReconciler) answerFor(evacuation *v1alpha1.Evacuation, v *vmi.VMI) v1alpha1.Answer {
	status, startedAt := &evacuation.Status, metav1.NewTime(evacuation.Spec.StartedAt.Time).Rfc3339Copy()
	answer := v1alpha1.Answer{
		Version: v1alpha1.AnswerVersion, VMIUID: v.UID, ClusterName: r.observer.ClusterName,
		Phase: cmp.Or(status.Phase, v1alpha1.PhaseWaiting), Outcome: status.Outcome,
		StartedAt: startedAt, Since: startedAt, Deadline: status.Deadline, ForceAt: status.ForceAt,
		Heartbeat: metav1.NewTime(r.clock.Now()),
	}
	if blocker := status.Blocker; blocker != nil {
		answer.Reason, answer.Since, answer.Until = blocker.Reason, blocker.Since, blocker.Until
	}
	if finishedAt, finished := status.TimeOf(v1alpha1.StepFinished); finished {
		answer.Since = metav1.NewTime(finishedAt).Rfc3339Copy()
	}
	return answer
}

// reachable keeps the heartbeat from vouching for a cache whose cluster is down.
func (r *answerReconciler) reachable(ctx context.Context, evacuation *v1alpha1.Evacuation) bool {
	ctx, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	_, err := lookup.Find[v1alpha1.Evacuation](ctx, r.observer.Live.User, client.ObjectKeyFromObject(evacuation))
	return err == nil
}

func (r *answerReconciler) writeUnreachable(ctx context.Context, v *vmi.VMI, answer v1alpha1.Answer, shown *v1alpha1.Answer) (reconcile.Result, error) {
	answer.Reason, answer.Since, answer.Until = v1alpha1.ReasonUserClusterUnreachable, answer.Heartbeat, nil
	if shown.Reason == answer.Reason {
		if r.clock.Since(shown.Heartbeat.Time) < annotation.HeartbeatEvery {
			return reconcile.Result{RequeueAfter: freshFor}, nil
		}
		answer.Since = shown.Since
	}
	return r.write(ctx, v, &answer)
}

// write removes the annotation if the answer is nil. The watch brings the next reconcile.
func (r *answerReconciler) write(ctx context.Context, v *vmi.VMI, answer *v1alpha1.Answer) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	missing, err := r.observer.InfraRights.Missing(ctx, access.Status(v.Namespace).Rights)
	if err != nil {
		return reconcile.Result{}, err
	}
	if len(missing) > 0 {
		if answer == nil || answer.Phase.Finished() {
			return reconcile.Result{}, nil
		}
		return reconcile.Result{RequeueAfter: annotation.HeartbeatEvery}, nil
	}
	return after(annotation.HeartbeatEvery, annotation.WriteStatus(ctx, r.infra, v, answer))
}

func equalButForHeartbeat(a, b v1alpha1.Answer) bool {
	a.Heartbeat = b.Heartbeat
	return equality.Semantic.DeepEqual(a, b)
}
