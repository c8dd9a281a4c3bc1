package strategy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/phrase"
)

// KubeVirt backs off between its own migrations but not between ours, so we do, starting from the same 20
// seconds.
const (
	firstBackoff = 20 * time.Second
	maxDoublings = 5
)

// migrate is the Migrate strategy. It disrupts nothing, so it waits for no budget, window or hold.
type migrate struct{}

func (migrate) obstacle(e *Evaluation) (string, snapshot.Part) {
	switch {
	case !e.VMI.Migratable && e.VMI.NotMigratableReason != "":
		return "the VMI is not live-migratable: " + phrase.Quote(e.VMI.NotMigratableReason), ""
	case !e.VMI.Migratable:
		return "the VMI is not live-migratable", ""
	case e.detached():
		return alreadyDetached, ""
	case e.Draining():
		return alreadyDraining, ""
	case e.Migrations == nil:
		return "", snapshot.PartMigrations
	case e.Migrations.Denied != "":
		return lacksRight(e.Migrations.Denied), ""
	default:
		return "", ""
	}
}

func (migrate) advance(e *Evaluation, last bool) Result {
	e.Status.Reach(v1alpha1.StepMigrationStarted, e.Now)
	if e.Status.Migration == nil {
		e.Status.Migration = nextAttempt(e)
	}
	attempt := e.Status.Migration
	noteFailure(e, attempt)
	switch {
	case attempt.Failure == "":
		e.Status.Phase = v1alpha1.PhaseMigrating
		return e.Run(endOurMigrations(attempt.Name), runAttempt)
	case !last:
		return Result{giveUp: attempt.Failure}
	default:
		return e.Run(endOurMigrations(""), backOff, runAttempt)
	}
}

// nextAttempt gives the migration a name that can be worked out again, so that a retry after a crash
// cannot create a second one.
func nextAttempt(e *Evaluation) *v1alpha1.MigrationAttempt {
	number, spec := int32(1), e.Record.Spec
	if e.Status.Migration != nil {
		number = e.Status.Migration.Number + 1
	}
	evacuationID := record.Digest(fmt.Sprint(spec.VMI.UID, spec.StartedAt.UnixMilli()))
	// KubeVirt copies the name into places that hold 63 characters.
	return &v1alpha1.MigrationAttempt{Name: fmt.Sprintf("evacuator-%s-%d", evacuationID, number), Number: number, StartedAt: v1alpha1.NewInstant(e.Now)}
}

func findMigration(e *Evaluation, name string) (snapshot.Migration, bool) {
	if i := slices.IndexFunc(e.Migrations.Items, func(m snapshot.Migration) bool { return m.Name == name }); i >= 0 {
		return e.Migrations.Items[i], true
	}
	return snapshot.Migration{}, false
}

func noteFailure(e *Evaluation, attempt *v1alpha1.MigrationAttempt) {
	if attempt.Failure != "" {
		return
	}
	migration, exists := findMigration(e, attempt.Name)
	attempt.Seen = attempt.Seen || exists
	switch {
	case migration.Phase == kubevirtv1.MigrationFailed && migration.Failure != "":
		attempt.Failure = "the migration failed: " + phrase.Quote(migration.Failure)
	case migration.Phase == kubevirtv1.MigrationFailed:
		attempt.Failure = "the migration failed"
	case migration.Aborting || attempt.Seen && !exists:
		attempt.Failure = "the migration was aborted"
	case e.Now.Sub(attempt.StartedAt.Time) < e.Policy.MigrateTimeout:
		return
	case !exists:
		attempt.Failure = fmt.Sprintf("the migration could not be created within %s", e.Policy.MigrateTimeout)
	default:
		attempt.Failure = fmt.Sprintf("the migration was still %s after %s", phaseOf(migration), e.Policy.MigrateTimeout)
	}
	attempt.FailedAt = new(v1alpha1.NewInstant(e.Now))
}

func phaseOf(migration snapshot.Migration) kubevirtv1.VirtualMachineInstanceMigrationPhase {
	return cmp.Or(migration.Phase, kubevirtv1.MigrationPending)
}

func runAttempt(e *Evaluation) Result {
	attempt := e.Status.Migration
	migration, exists := findMigration(e, attempt.Name)
	if !exists {
		return Result{Step: step.CreateMigration{Name: attempt.Name, VMI: e.VMI}, PollSince: attempt.StartedAt.Time}
	}
	return Wait(v1alpha1.ReasonMigrationInProgress, "Migration %s is %s", migration.Name, phaseOf(migration)).
		until(attempt.StartedAt.Add(e.Policy.MigrateTimeout)).pollSince(attempt.StartedAt.Time)
}

func backOff(e *Evaluation) Result {
	attempt := e.Status.Migration
	if attempt.FailedAt != nil {
		if end := attempt.FailedAt.Add(firstBackoff << min(max(attempt.Number-1, 0), maxDoublings)); e.Now.Before(end) {
			return Wait(v1alpha1.ReasonMigrationBackoff, "No other strategy can apply and %s; try %d begins at %s", attempt.Failure, attempt.Number+1, phrase.Time(end)).until(end)
		}
	}
	e.Status.Migration = nextAttempt(e)
	return Result{}
}

// mayHaveMigrations spares the look-up for the many VMIs that cannot migrate.
func (e *Evaluation) mayHaveMigrations() bool {
	return e.VMI.Migratable || e.VMI.Migrating || e.Status.Migration != nil
}

// endOurMigrations aborts each of our migrations except the one named keep, and waits for it to end.
func endOurMigrations(keep string) Stage {
	return func(e *Evaluation) Result {
		if !e.mayHaveMigrations() {
			return Result{}
		}
		if e.Migrations == nil {
			return Result{Needs: snapshot.PartMigrations}
		}
		for _, migration := range e.Migrations.Items {
			if !migration.Ours || migration.Name == keep || migration.Ended() {
				continue
			}
			e.Status.Phase = v1alpha1.PhaseMigrating
			result := Wait(v1alpha1.ReasonMigrationInProgress, "Waiting for the abort of migration %s", migration.Name).pollSince(e.Record.Spec.StartedAt.Time)
			if !migration.Aborting {
				result.Step = step.AbortMigration{NamespacedName: types.NamespacedName{Namespace: e.VMI.Namespace, Name: migration.Name}, UID: migration.UID}
			}
			return result
		}
		return Result{}
	}
}

// awaitOthersMigration holds, even under force, while a migration that is not ours may yet move the VMI.
func awaitOthersMigration(e *Evaluation) Result {
	if !e.mayHaveMigrations() {
		return Result{}
	}
	if e.Migrations == nil {
		return Result{Needs: snapshot.PartMigrations}
	}
	running := func(ours bool) bool {
		return slices.ContainsFunc(e.Migrations.Items, func(m snapshot.Migration) bool { return m.Ours == ours && !m.Ended() })
	}
	if !running(false) && (!e.VMI.Migrating || running(true) || failedUnstarted(e)) {
		return Result{}
	}
	e.Status.Phase = v1alpha1.PhaseMigrating
	return migrationUnderWay(e)
}

// awaitAnyMigration is for a deleted Machine, which has no migration of ours to abort.
func awaitAnyMigration(e *Evaluation) Result {
	switch {
	case e.VMI.Migrating && e.Migrations == nil:
		return Result{Needs: snapshot.PartMigrations}
	case e.VMI.Migrating && !failedUnstarted(e):
		return migrationUnderWay(e)
	default:
		return Result{}
	}
}

func migrationUnderWay(e *Evaluation) Result {
	message := "A migration of the VMI is under way; nothing is disrupted until it ends"
	if e.VMI.UnstartedMigration != "" && e.Migrations.Unlisted {
		message += ". Its transfer has not begun, and only the right to list migrations would show whether it has failed"
	}
	return Wait(v1alpha1.ReasonMigrationInProgress, "%s", message).pollSince(e.Record.Spec.StartedAt.Time)
}

// failedUnstarted reports whether the migration failed before its transfer began. KubeVirt before 1.8.3
// then goes on showing the VMI as migrating.
func failedUnstarted(e *Evaluation) bool {
	return e.VMI.UnstartedMigration != "" && !e.Migrations.Unlisted && !slices.ContainsFunc(e.Migrations.Items, func(m snapshot.Migration) bool {
		return m.UID == e.VMI.UnstartedMigration && m.Phase != kubevirtv1.MigrationFailed
	})
}
