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

// KubeVirt backs off only its own migrations, from the same 20 seconds.
const (
	firstBackoff = 20 * time.Second
	maxDoublings = 5
)

// migrate is the Migrate strategy. It disrupts nothing, so it waits for no budget, window or hold.
type migrate struct{}

func (migrate) obstacle(t *Turn) (string, snapshot.Part) {
	switch {
	case !t.VMI.Migratable && t.VMI.NotMigratableReason != "":
		return "the VMI is not live-migratable: " + phrase.Quote(t.VMI.NotMigratableReason), ""
	case !t.VMI.Migratable:
		return "the VMI is not live-migratable", ""
	case t.detached():
		return alreadyDetached, ""
	case t.draining():
		return alreadyDraining, ""
	case t.Migrations == nil:
		return "", snapshot.PartMigrations
	case t.Migrations.Denied != "":
		return lacksRight(t.Migrations.Denied), ""
	default:
		return "", ""
	}
}

func (migrate) advance(t *Turn, last bool) Result {
	t.Status.Reach(v1alpha1.StepMigrationStarted, t.Now)
	if t.Status.Migration == nil {
		t.Status.Migration = nextTry(t)
	}
	try := t.Status.Migration
	noteFailure(t, try)
	switch {
	case try.Failure == "":
		t.Status.Phase = v1alpha1.PhaseMigrating
		return t.Run(endOurMigrations(try.Name), runTry)
	case !last:
		return Result{giveUp: try.Failure}
	default:
		return t.Run(endOurMigrations(""), backOff, runTry)
	}
}

// nextTry derives the migration's name, so that a crash cannot make a second.
func nextTry(t *Turn) *v1alpha1.MigrationAttempt {
	number, spec := int32(1), t.Record.Spec
	if t.Status.Migration != nil {
		number = t.Status.Migration.Number + 1
	}
	episode := record.Digest(fmt.Sprint(spec.VMI.UID, spec.StartedAt.UnixMilli()))
	// KubeVirt copies the name into places that hold 63 characters.
	return &v1alpha1.MigrationAttempt{Name: fmt.Sprintf("evacuator-%s-%d", episode, number), Number: number, StartedAt: v1alpha1.NewInstant(t.Now)}
}

func findMigration(t *Turn, name string) (snapshot.Migration, bool) {
	if i := slices.IndexFunc(t.Migrations.Items, func(m snapshot.Migration) bool { return m.Name == name }); i >= 0 {
		return t.Migrations.Items[i], true
	}
	return snapshot.Migration{}, false
}

func noteFailure(t *Turn, try *v1alpha1.MigrationAttempt) {
	if try.Failure != "" {
		return
	}
	migration, exists := findMigration(t, try.Name)
	try.Seen = try.Seen || exists
	switch {
	case migration.Phase == kubevirtv1.MigrationFailed && migration.Failure != "":
		try.Failure = "the migration failed: " + phrase.Quote(migration.Failure)
	case migration.Phase == kubevirtv1.MigrationFailed:
		try.Failure = "the migration failed"
	case migration.Aborting || try.Seen && !exists:
		try.Failure = "the migration was aborted"
	case t.Now.Sub(try.StartedAt.Time) < t.Policy.MigrateTimeout:
		return
	case !exists:
		try.Failure = fmt.Sprintf("the migration could not be created within %s", t.Policy.MigrateTimeout)
	default:
		try.Failure = fmt.Sprintf("the migration was still %s after %s", phaseOf(migration), t.Policy.MigrateTimeout)
	}
	try.FailedAt = new(v1alpha1.NewInstant(t.Now))
}

func phaseOf(migration snapshot.Migration) kubevirtv1.VirtualMachineInstanceMigrationPhase {
	return cmp.Or(migration.Phase, kubevirtv1.MigrationPending)
}

func runTry(t *Turn) Result {
	try := t.Status.Migration
	migration, exists := findMigration(t, try.Name)
	if !exists {
		return Result{Step: step.CreateMigration{Name: try.Name, VMI: t.VMI}, PollSince: try.StartedAt.Time}
	}
	return Wait(v1alpha1.ReasonMigrationInProgress, "Migration %s is %s", migration.Name, phaseOf(migration)).
		until(try.StartedAt.Add(t.Policy.MigrateTimeout)).pollSince(try.StartedAt.Time)
}

func backOff(t *Turn) Result {
	try := t.Status.Migration
	if try.FailedAt != nil {
		if end := try.FailedAt.Add(firstBackoff << min(max(try.Number-1, 0), maxDoublings)); t.Now.Before(end) {
			return Wait(v1alpha1.ReasonMigrationBackoff, "No other strategy can apply and %s; try %d begins at %s", try.Failure, try.Number+1, phrase.Time(end)).until(end)
		}
	}
	t.Status.Migration = nextTry(t)
	return Result{}
}

// mayHaveMigrations spares the look-up for the many VMIs that cannot migrate.
func (t *Turn) mayHaveMigrations() bool {
	return t.VMI.Migratable || t.VMI.Migrating || t.Status.Migration != nil
}

// endOurMigrations aborts each of our migrations but the one to keep, and sees it end.
func endOurMigrations(keep string) Stage {
	return func(t *Turn) Result {
		if !t.mayHaveMigrations() {
			return Result{}
		}
		if t.Migrations == nil {
			return Result{Needs: snapshot.PartMigrations}
		}
		for _, migration := range t.Migrations.Items {
			if !migration.Ours || migration.Name == keep || migration.Ended() {
				continue
			}
			t.Status.Phase = v1alpha1.PhaseMigrating
			result := Wait(v1alpha1.ReasonMigrationInProgress, "Waiting for the abort of migration %s", migration.Name).pollSince(t.Record.Spec.StartedAt.Time)
			if !migration.Aborting {
				result.Step = step.AbortMigration{NamespacedName: types.NamespacedName{Namespace: t.VMI.Namespace, Name: migration.Name}, UID: migration.UID}
			}
			return result
		}
		return Result{}
	}
}

// awaitOthersMigration holds, even under force, while a migration that is not ours may yet move the VMI.
func awaitOthersMigration(t *Turn) Result {
	if !t.mayHaveMigrations() {
		return Result{}
	}
	if t.Migrations == nil {
		return Result{Needs: snapshot.PartMigrations}
	}
	running := func(ours bool) bool {
		return slices.ContainsFunc(t.Migrations.Items, func(m snapshot.Migration) bool { return m.Ours == ours && !m.Ended() })
	}
	if !running(false) && (!t.VMI.Migrating || running(true) || failedUnstarted(t)) {
		return Result{}
	}
	t.Status.Phase = v1alpha1.PhaseMigrating
	return migrationUnderWay(t)
}

// awaitAnyMigration is for a deleted Machine, which has no migration of ours to abort.
func awaitAnyMigration(t *Turn) Result {
	switch {
	case t.VMI.Migrating && t.Migrations == nil:
		return Result{Needs: snapshot.PartMigrations}
	case t.VMI.Migrating && !failedUnstarted(t):
		return migrationUnderWay(t)
	default:
		return Result{}
	}
}

func migrationUnderWay(t *Turn) Result {
	message := "A migration of the VMI is under way; nothing is disrupted until it ends"
	if t.VMI.UnstartedMigration != "" && t.Migrations.Unlisted {
		message += ". Its transfer has not begun, and only the right to list migrations would show whether it has failed"
	}
	return Wait(v1alpha1.ReasonMigrationInProgress, "%s", message).pollSince(t.Record.Spec.StartedAt.Time)
}

// failedUnstarted covers KubeVirt before 1.8.3, which leaves the VMI's state open if a migration fails just before its transfer.
func failedUnstarted(t *Turn) bool {
	return t.VMI.UnstartedMigration != "" && !t.Migrations.Unlisted && !slices.ContainsFunc(t.Migrations.Items, func(m snapshot.Migration) bool {
		return m.UID == t.VMI.UnstartedMigration && m.Phase != kubevirtv1.MigrationFailed
	})
}
