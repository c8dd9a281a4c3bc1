package progress

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// OfMigration says how far KubeVirt has come with a VM's live migration. Both results are empty if the VM is known to have none.
func OfMigration(v *vmi.VMI, migrations host.Migrations) (v1alpha1.Reason, string) {
	key := client.ObjectKeyFromObject(v)
	migration := migrations.Unfinished[key]
	if why, found := migrations.Unschedulable[key]; found {
		return v1alpha1.ReasonNoRoom, "KubeVirt cannot live-migrate the VM, because no other host takes its target pod; uncordon or add a host. The scheduler says " + phrase.Quote(why)
	}
	switch {
	case migration == nil && !v.Migrating:
		return "", ""
	case migration == nil:
	case migration.DeletionTimestamp != nil:
		return v1alpha1.ReasonMigrationAborting, Explain(v1alpha1.ReasonMigrationAborting)
	case slices.ContainsFunc(migration.Status.Conditions, rejectedByQuota):
		return v1alpha1.ReasonNoRoom, fmt.Sprintf("KubeVirt cannot live-migrate the VM, because a ResourceQuota in namespace %s has no room for its target pod; raise the quota", v.Namespace)
	case waits(migration) && migrations.LastFailed[key]:
		return v1alpha1.ReasonMigrationBackoff, Explain(v1alpha1.ReasonMigrationBackoff)
	case waits(migration):
		return v1alpha1.ReasonMigrationQueued, Explain(v1alpha1.ReasonMigrationQueued)
	}
	return v1alpha1.ReasonMigrationInProgress, "KubeVirt is live-migrating the VM"
}

// WaitingForKubeVirt is the message for a marked VM of which OfMigration knows nothing.
const WaitingForKubeVirt = "Waiting for KubeVirt to live-migrate the VM"

func waits(migration *kubevirtv1.VirtualMachineInstanceMigration) bool {
	return migration.Status.Phase == kubevirtv1.MigrationPhaseUnset || migration.Status.Phase == kubevirtv1.MigrationPending
}

func rejectedByQuota(condition kubevirtv1.VirtualMachineInstanceMigrationCondition) bool {
	return condition.Type == kubevirtv1.VirtualMachineInstanceMigrationRejectedByResourceQuota && condition.Status == corev1.ConditionTrue
}

// AddMigration says what KubeVirt's own migration of a marked VM waits for. While that runs, the reason stays NotExternal.
func (e *Entry) AddMigration(v *vmi.VMI, migrations host.Migrations) {
	switch reason, message := OfMigration(v, migrations); reason {
	case "":
		e.Message = WaitingForKubeVirt
	case v1alpha1.ReasonMigrationInProgress:
		e.Message = message
	default:
		// Unlike Evacuator, KubeVirt has no other strategy to fall back on.
		e.Reason, e.Message, e.NeedsPerson = reason, message, reason == v1alpha1.ReasonNoRoom
	}
}
