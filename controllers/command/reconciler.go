package command

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	// An open Command is reconciled again after a tenth of its age, within these bounds.
	minPoll = 250 * time.Millisecond
	maxPoll = 10 * time.Second

	// targetTimeout bounds the time from reading a target to the end of a request about it.
	targetTimeout = 15 * time.Second
	callTimeout   = 10 * time.Second

	maxMessageBytes = 1024
)

// Reconciler takes Commands from their admission to the end of their retention.
type Reconciler struct {
	Options
	infra *infra
	cache client.Reader
	trail *audit.Trail
}

// NewReconciler returns a Reconciler for the infra cluster. The cache must have the Commands of all shards.
func NewReconciler(config *rest.Config, cache client.Reader, opts Options) (*Reconciler, error) {
	opts = opts.withDefaults()
	infra, err := newInfra(config)
	trail := &audit.Trail{Out: opts.AuditLog, ClusterID: opts.ClusterID, Clock: opts.Clock}
	return &Reconciler{Options: opts, infra: infra, cache: cache, trail: trail}, err
}

// Reconcile moves a Command one step forward.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	next, err := r.reconcile(ctx, request.NamespacedName)
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: minPoll}, nil
	}
	return reconcile.Result{RequeueAfter: next}, client.IgnoreNotFound(err)
}

func (r *Reconciler) reconcile(ctx context.Context, key client.ObjectKey) (next time.Duration, err error) {
	command := &v1alpha1.Command{}
	if err := r.cache.Get(ctx, key, command); err != nil {
		return 0, err
	}
	// A stale copy could not cause a second request, but it could repeat a line of the audit trail.
	if r.selects(command) && !audited(command) {
		command = &v1alpha1.Command{}
		if err := withCallTimeout(ctx, func(ctx context.Context) error { return r.infra.Get(ctx, key, command) }); err != nil {
			return 0, err
		}
	}
	if !r.selects(command) {
		return 0, nil
	}
	if left := command.Expiry().Sub(r.Clock.Now()); left > 0 && r.takenByAnother(command) {
		return left, nil
	}
	if command.Status.Phase == "" {
		if err := r.admit(ctx, command); err != nil {
			return 0, err
		}
	}
	if !command.Status.Phase.Finished() {
		if err := r.advance(ctx, command); err != nil {
			return 0, err
		}
	}
	if command.Status.Phase.Finished() {
		return r.finalize(ctx, command)
	}
	now := r.Clock.Now()
	poll := min(now.Sub(command.CreationTimestamp.Time)/10, maxPoll)
	if left := command.Expiry().Sub(now); left > 0 {
		poll = min(poll, left)
	}
	return max(poll, minPoll), nil
}

func (r *Reconciler) selects(command *v1alpha1.Command) bool {
	return r.Shard.Matches(labels.Set(command.Labels))
}

// takenByAnother reports whether another shard has admitted the Command. That
// happens if the shards' selectors overlap, or if a label has changed.
func (r *Reconciler) takenByAnother(command *v1alpha1.Command) bool {
	return command.Status.Phase != "" && command.Status.Shard != r.Shard.String() && command.DeletionTimestamp == nil
}

// audited reports whether the Command has finished and its outcome is in the audit trail.
func audited(command *v1alpha1.Command) bool {
	return command.Status.Phase.Finished() && !controllerutil.ContainsFinalizer(command, v1alpha1.CommandFinalizer)
}

// admit writes the new Command to the audit trail and claims it for this shard.
func (r *Reconciler) admit(ctx context.Context, command *v1alpha1.Command) error {
	if command.DeletionTimestamp == nil {
		if err := r.changeFinalizer(ctx, command, controllerutil.AddFinalizer); err != nil {
			return err
		}
	}
	if err := r.trail.Record(entryFor(command, audit.Requested)); err != nil {
		return err
	}
	return r.changeStatus(ctx, command, func(status *v1alpha1.CommandStatus) {
		status.Shard = r.Shard.String()
		r.applyDecision(command, pending(v1alpha1.CommandReasonQueued, "Waiting to start"))
	})
}

// finalize writes the outcome to the audit trail, and deletes the Command once its retention has passed.
func (r *Reconciler) finalize(ctx context.Context, command *v1alpha1.Command) (next time.Duration, err error) {
	if !audited(command) {
		entry := entryFor(command, audit.Result(command.Status.Phase))
		entry.Reason, entry.Message = string(command.Status.Reason), command.Status.Message
		if err := r.trail.Record(entry); err != nil {
			return 0, err
		}
		if err := r.changeFinalizer(ctx, command, controllerutil.RemoveFinalizer); err != nil {
			return 0, err
		}
	}
	if command.Status.FinishedAt == nil || command.DeletionTimestamp != nil {
		return 0, nil
	}
	if left := r.Retention - r.Clock.Since(command.Status.FinishedAt.Time); left > 0 {
		return left, nil
	}
	return 0, withCallTimeout(ctx, func(ctx context.Context) error {
		return r.infra.Delete(ctx, command, client.Preconditions{UID: &command.UID})
	})
}

func entryFor(command *v1alpha1.Command, result audit.Result) audit.Entry {
	entry := audit.Entry{
		Result: result, Source: audit.Kubernetes, RequestID: string(command.UID),
		Action: command.Spec.Action, Force: command.Spec.Force, Command: command.Name,
		Target: audit.Target{Kind: command.Spec.Target.Kind, Namespace: command.Namespace, Name: string(command.Spec.Target.Name)},
	}
	if origin := command.Spec.Origin; origin != nil {
		entry.Source, entry.Actor, entry.KeyFingerprint, entry.RequestID, entry.MessageID = audit.PubSub, origin.Actor, origin.KeyFingerprint, origin.RequestID, origin.MessageID
	}
	return entry
}

// applyDecision sets the Command's status in memory.
func (r *Reconciler) applyDecision(command *v1alpha1.Command, next decision) {
	status, now := &command.Status, r.Clock.Now()
	status.Phase, status.Reason, status.Message = next.phase, next.reason, phrase.Shorten(next.message, maxMessageBytes)
	finished := metav1.ConditionFalse
	if next.phase.Finished() {
		finished, status.FinishedAt = metav1.ConditionTrue, new(v1alpha1.NewInstant(now))
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: v1alpha1.CommandFinished, Status: finished, Reason: string(next.reason), Message: status.Message,
		ObservedGeneration: command.Generation, LastTransitionTime: metav1.NewTime(now),
	})
}

// changeStatus conflicts if anyone else has written the Command since it was read.
func (r *Reconciler) changeStatus(ctx context.Context, command *v1alpha1.Command, edit func(*v1alpha1.CommandStatus)) error {
	before := command.DeepCopy()
	edit(&command.Status)
	if equality.Semantic.DeepEqual(before.Status, command.Status) {
		return nil
	}
	return withCallTimeout(ctx, func(ctx context.Context) error {
		if err := r.infra.Status().Patch(ctx, command, lockedTo(before)); err != nil {
			return fmt.Errorf("writing the status: %w", err)
		}
		log.FromContext(ctx).V(1).Info("Wrote the status", "phase", command.Status.Phase, "reason", command.Status.Reason)
		return nil
	})
}

func (r *Reconciler) changeFinalizer(ctx context.Context, command *v1alpha1.Command, edit func(client.Object, string) bool) error {
	before := command.DeepCopy()
	if !edit(command, v1alpha1.CommandFinalizer) {
		return nil
	}
	return withCallTimeout(ctx, func(ctx context.Context) error { return r.infra.Patch(ctx, command, lockedTo(before)) })
}

func lockedTo(before *v1alpha1.Command) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// withCallTimeout limits how long a read or write of the Command itself may take.
func withCallTimeout(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx)
}
