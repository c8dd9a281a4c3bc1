package command

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/lookup"
)

// migrationName is the same for every attempt, so that a crash cannot make a second migration.
func migrationName(command *v1alpha1.Command) string { return "command-" + string(command.UID) }

// observeMigration reads the VMI last, so that the VMI shows the result of a migration that has just ended.
func observeMigration(ctx context.Context, infra *infra, command *v1alpha1.Command) (*targetState, error) {
	migration, err := lookup.Find[kubevirtv1.VirtualMachineInstanceMigration](ctx, infra, client.ObjectKey{Namespace: command.Namespace, Name: migrationName(command)})
	if err != nil {
		return nil, err
	}
	target, err := observeVM(ctx, infra, command)
	if err != nil {
		return nil, err
	}
	target.migration = migration
	return target, nil
}

func assessMigrate(command *v1alpha1.Command, target *targetState) decision {
	attempt, migration := command.Status.Attempt, target.migration
	switch {
	case attempt == nil:
		return awaitRunning(command, target)
	case migration != nil && migration.DeletionTimestamp == nil && migration.Status.Phase == kubevirtv1.MigrationFailed:
		return failed(v1alpha1.CommandReasonActionFailed, "Migration %s of %s has failed%s", migration.Name, describe(command), causeOf(migration))
	case migration != nil && !migration.IsFinal():
		return running("Migration %s is %s", migration.Name, cmp.Or(migration.Status.Phase, kubevirtv1.MigrationPending))
	case target.vmi != nil && !replaced(command, target.vmi) && target.vmi.Host != attempt.Host:
		// Someone else's migration may have moved it while ours was waiting. That counts too.
		return succeeded(command, "%s has moved from host %s to %s", describe(command), attempt.Host, target.vmi.Host)
	case migration != nil && migration.Status.Phase == kubevirtv1.MigrationSucceeded:
		return succeeded(command, "%s has moved off host %s, and has changed again since", describe(command), attempt.Host)
	case migration != nil || accepted(command):
		return failed(v1alpha1.CommandReasonInterrupted, "Migration %s was deleted before %s had moved", migrationName(command), describe(command))
	default:
		return awaitRunning(command, target)
	}
}

func causeOf(migration *kubevirtv1.VirtualMachineInstanceMigration) string {
	if state := migration.Status.MigrationState; state != nil && state.FailureReason != "" {
		return ": " + quote(state.FailureReason)
	}
	return ""
}

func createMigration(ctx context.Context, infra *infra, command *v1alpha1.Command, _ *targetState) error {
	return client.IgnoreAlreadyExists(infra.Create(ctx, &kubevirtv1.VirtualMachineInstanceMigration{
		ObjectMeta: metav1.ObjectMeta{Namespace: command.Namespace, Name: migrationName(command)},
		Spec:       kubevirtv1.VirtualMachineInstanceMigrationSpec{VMIName: string(command.Spec.Target.Name)},
	}))
}

func abortMigration(ctx context.Context, infra *infra, _ *v1alpha1.Command, target *targetState) error {
	if target.migration == nil || target.migration.IsFinal() {
		return nil
	}
	return lookup.IgnoreAbsent(infra.Delete(ctx, target.migration, client.Preconditions{UID: &target.migration.UID}), target.migration.Name)
}
