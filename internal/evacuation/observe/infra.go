package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// These parts need optional rights in the infra cluster, so they are read on demand and never watched.

// These keep many evacuations that wait for many replacements from each reading them all, on every event.
const (
	maxStartingReads  = 3
	startingCachedFor = 2 * time.Second
)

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
		// KubeVirt removes the condition only some time after it has created the pod.
		OverQuota: migration.Status.Phase == kubevirtv1.MigrationPending && slices.ContainsFunc(migration.Status.Conditions, func(c kubevirtv1.VirtualMachineInstanceMigrationCondition) bool {
			return c.Type == kubevirtv1.VirtualMachineInstanceMigrationRejectedByResourceQuota && c.Status == corev1.ConditionTrue
		}),
	}
	if state := migration.Status.MigrationState; state != nil {
		summary.Failure = state.FailureReason
	}
	return summary
}

// starting reads VMIs that no cache has, since they are not marked. The result is never nil.
func (v *View) starting(ctx context.Context) (map[string]*vmi.VMI, error) {
	members := v.pool().Starting()
	found := map[string]*vmi.VMI{}
	if v.observer.Live.Infra == nil {
		return found, nil // A plan reads only the user cluster through its Observer.
	}
	for _, m := range members[:min(len(members), maxStartingReads)] {
		instance, err := v.startingVMI(ctx, m.Name)
		if err != nil {
			return nil, err
		}
		if instance != nil && !v.Excludes(instance) {
			found[m.Name] = instance
		}
	}
	return found, nil
}

func (v *View) startingVMI(ctx context.Context, name string) (*vmi.VMI, error) {
	type key string
	recent := v.observer.Recent
	if recent != nil && !v.live() {
		if instance, found := recent.Get(key(name)); found {
			return instance.(*vmi.VMI), nil
		}
	}
	instance, err := get[vmi.VMI](ctx, v.observer.Live.Infra, "VMI", v.observer.InfraNamespace, name)
	if err == nil && recent != nil {
		recent.Set(key(name), instance, startingCachedFor)
	}
	return instance, err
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

// host reads the infra node. It ignores errors, since the result only describes the evacuation and must
// delay nothing.
func (v *View) host(ctx context.Context) *snapshot.Host {
	if missing, err := v.observer.InfraRights.Missing(ctx, access.Hosts().Rights); err != nil || len(missing) > 0 {
		return &snapshot.Host{}
	}
	host, err := get[corev1.Node](ctx, v.observer.Live.Infra, "host", "", v.Record.Spec.Host)
	if err != nil || host == nil {
		return &snapshot.Host{}
	}
	return &snapshot.Host{Readable: true, Cordoned: host.Spec.Unschedulable, Down: node.Silent(host) && !node.HasTaint(host, corev1.TaintNodeOutOfService)}
}
