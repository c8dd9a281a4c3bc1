package strategy

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// Whatever the strategy, nothing is disrupted while a migration may yet move the VMI. This file has those waits.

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
			result := awaitAbort(e, migration)
			if !migration.Aborting {
				result.Step = step.AbortMigration{NamespacedName: types.NamespacedName{Namespace: e.VMI.Namespace, Name: migration.Name}, UID: migration.UID}
			}
			return result
		}
		return Result{}
	}
}

func awaitAbort(e *Evaluation, migration snapshot.Migration) Result {
	result := Wait(v1alpha1.ReasonMigrationAborting, "Waiting for the abort of migration %s", migration.Name).pollSince(e.Record.Spec.StartedAt.Time)
	if migration.Phase == kubevirtv1.MigrationPreparingTarget {
		result.Message += ". KubeVirt does not abort one in PreparingTarget; its target pod gives up after four to six minutes"
	}
	return result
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
	for _, migration := range e.Migrations.Items {
		switch {
		case migration.Ended():
		case migration.Aborting:
			return awaitAbort(e, migration)
		case migration.Queued():
			return Wait(v1alpha1.ReasonMigrationQueued, "Someone else's migration of the VMI waits for its turn; nothing is disrupted until it ends").pollSince(e.Record.Spec.StartedAt.Time)
		}
	}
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
