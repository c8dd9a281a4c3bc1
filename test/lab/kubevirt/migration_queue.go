package kubevirt

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	defaultMigrationsPerCluster = 5
	defaultMigrationsPerHost    = 2

	systemCritical    = "system-critical"
	systemMaintenance = "system-maintenance"
)

// priorityRanks orders the values of spec.priority. A migration without one, as any user's is, comes last.
var priorityRanks = map[string]int{systemCritical: 100, "user-triggered": 50, systemMaintenance: 20}

// contender is an unfinished migration that has a slot or wants one.
type contender struct {
	*kubevirtv1.VirtualMachineInstanceMigration
	host string
	rank int
}

func (c contender) started() bool {
	return c.Status.Phase != kubevirtv1.MigrationPhaseUnset && c.Status.Phase != kubevirtv1.MigrationPending
}

// hasSlot reports whether the limits leave room for the migration, after those that run and those that
// wait with a higher priority. Equals start in no particular order.
func (m *migration) hasSlot(ctx context.Context) (bool, error) {
	var installation kubevirtv1.KubeVirt
	if err := m.Get(ctx, client.ObjectKey{Namespace: namespace, Name: installationName}, &installation); err != nil {
		return false, err
	}
	limits := cmp.Or(installation.Spec.Configuration.MigrationConfiguration, &kubevirtv1.MigrationConfiguration{})
	perCluster := ptr.Deref(limits.ParallelMigrationsPerCluster, defaultMigrationsPerCluster)
	perHost := ptr.Deref(limits.ParallelOutboundMigrationsPerNode, defaultMigrationsPerHost)

	contenders, err := m.contenders(ctx)
	self := slices.IndexFunc(contenders, func(c contender) bool { return c.UID == m.obj.UID })
	if self < 0 {
		return false, err
	}
	var running uint32
	leaving := map[string]uint32{}
	for _, other := range contenders {
		if other.started() {
			running++
			leaving[other.host]++
		}
	}
	for _, other := range contenders {
		// One that a quota refuses takes no slot.
		overtakes := other.rank > contenders[self].rank && !hasCondition(other.VirtualMachineInstanceMigration, rejectedByQuota)
		if overtakes && !other.started() && leaving[other.host] < perHost {
			running++
			leaving[other.host]++
		}
	}
	return running < perCluster && leaving[m.vmi.Status.NodeName] < perHost, nil
}

// contenders lists without types, because spec.priority is newer than the Go types.
func (s *simulation) contenders(ctx context.Context) ([]contender, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kubevirtv1.VirtualMachineInstanceMigrationGroupVersionKind)
	if err := s.List(ctx, &list); err != nil {
		return nil, err
	}
	var contenders []contender
	for _, item := range list.Items {
		priority, _, _ := unstructured.NestedString(item.Object, "spec", "priority")
		c := contender{VirtualMachineInstanceMigration: &kubevirtv1.VirtualMachineInstanceMigration{}, rank: priorityRanks[priority]}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, c.VirtualMachineInstanceMigration); err != nil {
			return nil, err
		}
		if c.IsFinal() {
			continue
		}
		vmi, err := simulator.Find[kubevirtv1.VirtualMachineInstance](ctx, s, c.Namespace, c.Spec.VMIName)
		if err != nil {
			return nil, err
		}
		if vmi != nil && (c.started() || canStartMigrating(vmi)) {
			c.host = vmi.Status.NodeName
			contenders = append(contenders, c)
		}
	}
	return contenders, nil
}

func canStartMigrating(vmi *kubevirtv1.VirtualMachineInstance) bool {
	return vmi.IsRunning() && vmi.DeletionTimestamp == nil && !knob.On(vmi, knob.MigrationNeverStarts)
}
