package kubevirt

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/simulator"
)

// evacuationBackoff is a shortened form of upstream's 20 seconds, which double.
const evacuationBackoff = time.Second

func (s *simulation) addEvacuations() error {
	vmiOf := func(migration client.Object) client.ObjectKey {
		return client.ObjectKey{Namespace: migration.GetNamespace(), Name: migration.GetLabels()[kubevirtv1.MigrationSelectorLabel]}
	}
	return s.Controller("evacuation").
		For(&kubevirtv1.VirtualMachineInstance{}, builder.OnlyMetadata).
		WatchesRawSource(s.Events(kubevirtv1.VirtualMachineInstanceMigrationGroupVersionKind, vmiOf)).
		Complete(simulator.Reconciler(s.Cluster, s.evacuate))
}

// evacuate migrates a marked VMI whose strategy asks KubeVirt to. It never touches an External one.
func (s *simulation) evacuate(ctx context.Context, vmi *kubevirtv1.VirtualMachineInstance) (reconcile.Result, error) {
	strategy := s.evictionStrategy(vmi)
	migrates := strategy == kubevirtv1.EvictionStrategyLiveMigrate || strategy == kubevirtv1.EvictionStrategyLiveMigrateIfPossible
	if !migrates || !vmi.IsRunning() || !vmi.IsMigratable() || vmi.Status.EvacuationNodeName != vmi.Status.NodeName {
		return reconcile.Result{}, nil
	}
	migrations, err := s.migrationsOf(ctx, vmi)
	if err != nil {
		return reconcile.Result{}, err
	}
	for i := range migrations {
		earlier := &migrations[i]
		// The second case is a migration that finished after the VMI was read.
		if !earlier.IsFinal() || movedSince(vmi, earlier) {
			return reconcile.Result{}, nil
		}
		if earlier.Status.Phase == kubevirtv1.MigrationFailed {
			if wait := s.timers.Remaining(earlier, "backoff", evacuationBackoff); wait > 0 {
				return reconcile.Result{RequeueAfter: wait}, nil
			}
		}
	}
	return reconcile.Result{}, s.Create(ctx, newEvacuationMigration(vmi))
}

// newEvacuationMigration is unstructured because spec.priority is newer than the Go types.
func newEvacuationMigration(vmi *kubevirtv1.VirtualMachineInstance) *unstructured.Unstructured {
	priority := systemCritical
	if vmi.Annotations[evictionSourceAnnotation] == descheduler {
		priority = systemMaintenance
	}
	migration := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"vmiName": vmi.Name, "priority": priority}}}
	migration.SetGroupVersionKind(kubevirtv1.VirtualMachineInstanceMigrationGroupVersionKind)
	migration.SetNamespace(vmi.Namespace)
	migration.SetGenerateName("kubevirt-evacuation-")
	migration.SetAnnotations(map[string]string{kubevirtv1.EvacuationMigrationAnnotation: vmi.Status.NodeName})
	return migration
}

func movedSince(vmi *kubevirtv1.VirtualMachineInstance, migration *kubevirtv1.VirtualMachineInstanceMigration) bool {
	return migration.Status.Phase == kubevirtv1.MigrationSucceeded && migration.Status.MigrationState.SourcePod == currentLauncherName(vmi)
}
