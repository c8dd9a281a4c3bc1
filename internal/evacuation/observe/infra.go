package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// These parts need optional rights in the infra cluster, so they are read on demand and never watched.

func (v *View) migrations(ctx context.Context) (*snapshot.Migrations, error) {
	namespace := v.observer.InfraNamespace
	missing, err := v.observer.InfraRights.Missing(ctx, access.Migrate(namespace).Rights)
	if err != nil {
		return nil, err
	}
	migrations := &snapshot.Migrations{}
	if len(missing) > 0 {
		migrations.Denied = missing[0].String()
	}
	if migrations.Unlisted = slices.ContainsFunc(missing, func(right access.Right) bool { return right.Verb == "list" }); migrations.Unlisted {
		return migrations, nil
	}
	var list kubevirtv1.VirtualMachineInstanceMigrationList
	if err := v.observer.Live.Infra.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{kubevirtv1.MigrationSelectorLabel: v.name}); err != nil {
		return nil, fmt.Errorf("listing the migrations of VMI %s: %w", v.name, err)
	}
	for i := range list.Items {
		migrations.Items = append(migrations.Items, summarize(&list.Items[i]))
	}
	return migrations, nil
}

func summarize(migration *kubevirtv1.VirtualMachineInstanceMigration) snapshot.Migration {
	summary := snapshot.Migration{
		Name:     migration.Name,
		UID:      migration.UID,
		Ours:     migration.Labels[snapshot.MigrationLabel] != "",
		Phase:    migration.Status.Phase,
		Aborting: migration.DeletionTimestamp != nil,
	}
	if state := migration.Status.MigrationState; state != nil {
		summary.Failure = state.FailureReason
	}
	return summary
}

func (v *View) vm(ctx context.Context) (*snapshot.VM, error) {
	missing, err := v.observer.InfraRights.Missing(ctx, access.Restart(v.observer.InfraNamespace).Rights)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		return &snapshot.VM{Denied: missing[0].String()}, nil
	}
	vm, err := get[vmi.VM](ctx, v.observer.Live.Infra, "VirtualMachine", v.observer.InfraNamespace, v.name)
	return snapshot.VMOf(vm), err
}

// vmiLabels reads the labels, which the type vmi.VMI leaves out. The result is never nil.
func (v *View) vmiLabels(ctx context.Context) (map[string]string, error) {
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(kubevirtv1.VirtualMachineInstanceGroupVersionKind)
	if err := v.observer.Live.Infra.Get(ctx, client.ObjectKey{Namespace: v.observer.InfraNamespace, Name: v.name}, metadata); lookup.IgnoreAbsent(err, v.name) != nil {
		return nil, fmt.Errorf("reading the labels of VMI %s: %w", v.name, err)
	}
	labels := map[string]string{}
	maps.Copy(labels, metadata.Labels)
	return labels, nil
}

// host reads the infra node. It ignores errors, since the result only fills in status.source and must
// delay nothing.
func (v *View) host(ctx context.Context) *snapshot.Host {
	if missing, err := v.observer.InfraRights.Missing(ctx, access.Hosts().Rights); err != nil || len(missing) > 0 {
		return &snapshot.Host{}
	}
	host, err := get[corev1.Node](ctx, v.observer.Live.Infra, "host", "", v.Record.Spec.Host)
	if err != nil || host == nil {
		return &snapshot.Host{}
	}
	return &snapshot.Host{Readable: true, Cordoned: host.Spec.Unschedulable}
}
