package command

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

// giveUpGrace is how long an expired or deleted Command retries reading its target and withdrawing its request.
const giveUpGrace = 5 * time.Minute

// advance sends at most one request for an open Command, and then updates its status.
func (r *Reconciler) advance(ctx context.Context, command *v1alpha1.Command) error {
	// Status writes have their own timeouts, so that a request that hangs is still recorded.
	targetCtx, cancel := context.WithTimeout(ctx, targetTimeout)
	defer cancel()
	if command.DeletionTimestamp != nil || !r.Clock.Now().Before(command.Expiry()) {
		return r.recordDecision(ctx, command, r.giveUp(targetCtx, command))
	}
	switch waitsFor, err := r.openPredecessor(ctx, command); {
	case err != nil:
		return err
	case waitsFor != nil:
		return r.recordDecision(ctx, command, pending(v1alpha1.CommandReasonQueued, "Waiting for Command %s to finish", waitsFor))
	}
	if command.Status.StartedAt == nil {
		err := r.changeStatus(ctx, command, func(status *v1alpha1.CommandStatus) { status.StartedAt = new(v1alpha1.NewInstant(r.Clock.Now())) })
		if err != nil {
			return err
		}
	}

	target, next := r.assessTarget(targetCtx, command)
	if next.send {
		next = r.checkGuard(targetCtx, command, target)
	}
	if !next.send {
		return r.recordDecision(ctx, command, next)
	}
	if err := r.recordAttempt(ctx, command, target); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Sending a request", "action", command.Spec.Action, "target", describe(command))
	return r.recordReply(ctx, command, actionOf(command).send(targetCtx, r.infra, command, target))
}

func predecessorsOf(command *v1alpha1.Command) (keys []client.ObjectKey) {
	for _, earlier := range command.Spec.After {
		keys = append(keys, client.ObjectKey{Namespace: cmp.Or(string(earlier.Namespace), command.Namespace), Name: string(earlier.Name)})
	}
	return keys
}

// openPredecessor returns an unfinished Command that this one must wait for, or nil.
// The cache is enough: one watch fills it in the order of creation, so it cannot lack an earlier Command.
func (r *Reconciler) openPredecessor(ctx context.Context, command *v1alpha1.Command) (*client.ObjectKey, error) {
	if command.Status.StartedAt != nil {
		return nil, nil
	}
	for _, key := range predecessorsOf(command) {
		earlier := &v1alpha1.Command{}
		switch err := r.cache.Get(ctx, key, earlier); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return nil, fmt.Errorf("reading Command %s: %w", key, err)
		case !earlier.Status.Phase.Finished():
			return &key, nil
		}
	}
	return nil, nil
}

// assessTarget reads the target and decides what to do. The targetState is nil if the read failed.
func (r *Reconciler) assessTarget(ctx context.Context, command *v1alpha1.Command) (*targetState, decision) {
	action := actionOf(command)
	target, err := action.observe(ctx, r.infra, command)
	if err != nil {
		return nil, retrying(command, "read "+describe(command), err)
	}
	return target, action.assess(command, target)
}

// checkGuard is the last check before a request is sent.
func (r *Reconciler) checkGuard(ctx context.Context, command *v1alpha1.Command, target *targetState) decision {
	var clusters v1alpha1.UserClusterList
	if command.Spec.Target.Kind == v1alpha1.TargetVirtualMachine {
		if err := r.infra.List(ctx, &clusters, client.InNamespace(command.Namespace)); err != nil {
			return retrying(command, "list UserClusters", err)
		}
	}
	return guard(command, target.vmi, clusters.Items, r.Options)
}

func (r *Reconciler) recordAttempt(ctx context.Context, command *v1alpha1.Command, target *targetState) error {
	return r.changeStatus(ctx, command, func(status *v1alpha1.CommandStatus) {
		// A retry leaves the message alone, so that the last error stays visible.
		if status.Attempt == nil {
			r.applyDecision(command, pending(v1alpha1.CommandReasonUnconfirmed, "Sending the request to %s", describeAction(command)))
		}
		status.Attempt = &v1alpha1.CommandAttempt{SentAt: v1alpha1.NewInstant(r.Clock.Now())}
		if target.vmi != nil {
			status.Attempt.VMIUID, status.Attempt.Host = target.vmi.UID, target.vmi.Host
		}
		if target.flux != nil {
			status.Attempt.ReleaseVersion = target.flux.latestRelease()
		}
	})
}

func (r *Reconciler) recordReply(ctx context.Context, command *v1alpha1.Command, sendErr error) error {
	reply, next := classifyReply(command, sendErr)
	if next.phase.Finished() {
		// The target may have just changed, perhaps by an earlier request of ours. Read it again before failing.
		ctx, cancel := context.WithTimeout(ctx, targetTimeout)
		defer cancel()
		if _, latest := r.assessTarget(ctx, command); !latest.send {
			next = latest
		}
	}
	return r.changeStatus(ctx, command, func(status *v1alpha1.CommandStatus) {
		status.Attempt.Reply = reply
		r.applyDecision(command, next)
	})
}

func (r *Reconciler) recordDecision(ctx context.Context, command *v1alpha1.Command, next decision) error {
	return r.changeStatus(ctx, command, func(status *v1alpha1.CommandStatus) {
		// The reply was lost, but the target shows that the request arrived.
		if status.Attempt != nil && status.Attempt.Reply == "" && next.reason == v1alpha1.CommandReasonInProgress {
			status.Attempt.Reply = v1alpha1.ReplyAccepted
		}
		r.applyDecision(command, next)
	})
}

// giveUp ends an expired or deleted Command. It checks once more for success, and
// otherwise withdraws the request, which could still take effect much later.
func (r *Reconciler) giveUp(ctx context.Context, command *v1alpha1.Command) decision {
	reason, at := v1alpha1.CommandReasonExpired, command.Expiry()
	if command.DeletionTimestamp != nil {
		reason, at = v1alpha1.CommandReasonDeleted, command.DeletionTimestamp.Time
	}
	end := func(consequence, state string) decision {
		return failed(reason, "%s at %s%s. Last state: %s", reason, phrase.Time(at), consequence, state)
	}
	if command.Status.Attempt == nil {
		return end(" before anything was sent", command.Status.Message)
	}
	withinGrace := r.Clock.Since(at) < giveUpGrace
	target, next := r.assessTarget(ctx, command)
	if next.phase == v1alpha1.CommandPhaseSucceeded || target == nil && withinGrace {
		return next
	}
	state, action := cmp.Or(next.message, command.Status.Message), actionOf(command)
	switch {
	case next.phase.Finished(), next.send && command.Status.Attempt.Reply == v1alpha1.ReplyDeclined:
		return end("", state)
	case action.withdraw == nil || target == nil || r.DryRun:
		return end(", and the request may still have its effect", state)
	}
	switch err := action.withdraw(ctx, r.infra, command, target); {
	case err == nil:
		return end(", and "+action.withdrawn, state)
	case withinGrace:
		return retrying(command, "withdraw the request", err)
	default:
		return end(", and the request could not be withdrawn: "+quoteError(err), state)
	}
}
