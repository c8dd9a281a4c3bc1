package strategy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	// targetStartsWithin is how long a target pod may take to start before we conclude that it has no host.
	// The migration does not say, and Evacuator may not read the infra cluster's pods.
	targetStartsWithin = 30 * time.Second
	// dequeuedWithin is how long a migration that has a free slot may still be Pending.
	dequeuedWithin = 10 * time.Second
)

// A stored failure that begins with one of these was for lack of room.
const (
	noTarget = "no other host took the migration's target pod"
	noQuota  = "the quota in the infra cluster had no room for the migration's target pod"
)

func lackedRoom(failure string) bool {
	return strings.HasPrefix(failure, noTarget) || strings.HasPrefix(failure, noQuota)
}

func findMigration(e *Evaluation, name string) (snapshot.Migration, bool) {
	if i := slices.IndexFunc(e.Migrations.Items, func(m snapshot.Migration) bool { return m.Name == name }); i >= 0 {
		return e.Migrations.Items[i], true
	}
	return snapshot.Migration{}, false
}

// noteFailure follows the current attempt, and ends it if it has failed or run out of time.
func noteFailure(e *Evaluation, next v1alpha1.Strategy) {
	attempt := e.Status.Migration
	if attempt.Failure != "" {
		return
	}
	migration, exists := findMigration(e, attempt.Name)
	attempt.Seen = attempt.Seen || exists
	if migration.Phase != kubevirtv1.MigrationPhaseUnset && !migration.Queued() && !migration.Ended() {
		e.Status.Reach(v1alpha1.StepMigrationDequeued, e.Now)
	}
	if migration.Phase == kubevirtv1.MigrationScheduling {
		e.Status.Reach(v1alpha1.StepTargetAwaited, e.Now)
	} else if migration.Phase != kubevirtv1.MigrationFailed {
		e.Status.Retract(v1alpha1.StepTargetAwaited)
	}
	if attempt.Failure = failureOf(e, migration, exists, next); attempt.Failure != "" {
		attempt.FailedAt = new(v1alpha1.NewInstant(e.Now))
	}
}

func failureOf(e *Evaluation, migration snapshot.Migration, exists bool, next v1alpha1.Strategy) string {
	attempt, failed := e.Status.Migration, migration.Phase == kubevirtv1.MigrationFailed
	switch {
	case migration.Aborting || attempt.Seen && !exists:
		return "the migration was aborted"
	case failed && lacksTarget(e):
		return noTarget // KubeVirt gives up on an unschedulable pod after five minutes, and gives no reason.
	case failed && migration.Failure != "":
		return "the migration failed: " + phrase.Quote(migration.Failure)
	case failed:
		return "the migration failed"
	case migration.Queued():
		// With no strategy to follow, an abort would only cost the migration its place in the queue.
		if next == "" || !e.waitsAreOver() || e.Now.Sub(attempt.StartedAt.Time) < dequeuedWithin {
			return ""
		}
		return "the migration still waited for its turn when the deadline ended all waits"
	case migration.OverQuota && attempt.Number > 1 && next != "":
		return noQuota // This attempt was only to see whether there is room again.
	case e.Now.Before(attemptEnd(e)):
		return ""
	case !exists:
		return fmt.Sprintf("the migration could not be created within %s", e.Policy.MigrateTimeout)
	case migration.OverQuota:
		return fmt.Sprintf("%s within %s", noQuota, e.Policy.MigrateTimeout)
	case migration.Phase == kubevirtv1.MigrationScheduling:
		return fmt.Sprintf("%s within %s", noTarget, e.Policy.MigrateTimeout)
	default:
		return fmt.Sprintf("the migration was still %s after %s", phaseOf(migration), e.Policy.MigrateTimeout)
	}
}

// attemptEnd counts from when the migration got its turn. Until then it bounds only its creation.
func attemptEnd(e *Evaluation) time.Time {
	dequeuedAt, _ := e.Status.TimeOf(v1alpha1.StepMigrationDequeued)
	return later(e.Status.Migration.StartedAt.Time, dequeuedAt).Add(e.Policy.MigrateTimeout)
}

func lacksTarget(e *Evaluation) bool {
	since, awaited := e.Status.TimeOf(v1alpha1.StepTargetAwaited)
	return awaited && e.Now.Sub(since) >= min(targetStartsWithin, e.Policy.MigrateTimeout/2)
}

func phaseOf(migration snapshot.Migration) kubevirtv1.VirtualMachineInstanceMigrationPhase {
	return cmp.Or(migration.Phase, kubevirtv1.MigrationPending)
}

func runAttempt(e *Evaluation) Result {
	e.Status.Phase, e.Status.Claimed = v1alpha1.PhaseMigrating, e.Status.Claimed || e.Status.ControlPlane
	attempt := e.Status.Migration
	migration, exists := findMigration(e, attempt.Name)
	var result Result
	switch {
	case !exists:
		result.Step = step.CreateMigration{Name: attempt.Name, VMI: e.VMI}
	case migration.Queued():
		result = Wait(v1alpha1.ReasonMigrationQueued, "Migration %s waits for its turn, because KubeVirt runs only a few at a time; migrate.timeout does not run meanwhile", migration.Name)
	case migration.OverQuota:
		result = Wait(v1alpha1.ReasonNoRoom, "The quota in the infra cluster has no room for the target pod of migration %s", migration.Name).until(attemptEnd(e))
	case lacksTarget(e):
		result = Wait(v1alpha1.ReasonNoRoom,
			"The target pod of migration %s does not start, most likely because no other host has room for it or has the VM's CPU model", migration.Name).until(attemptEnd(e))
	default:
		result = Wait(v1alpha1.ReasonMigrationInProgress, "Migration %s is %s", migration.Name, phaseOf(migration)).until(attemptEnd(e))
	}
	return result.pollSince(attempt.StartedAt.Time)
}
