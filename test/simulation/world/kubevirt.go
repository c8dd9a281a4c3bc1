package world

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// This file is KubeVirt.

type (
	// VMI is a VirtualMachineInstance.
	VMI       = kubevirtv1.VirtualMachineInstance
	migration = kubevirtv1.VirtualMachineInstanceMigration
)

func (w *World) createVM(name string) {
	vm := &kubevirtv1.VirtualMachine{ObjectMeta: inPool(InfraNamespace, name)}
	vm.Finalizers, vm.Spec.RunStrategy = []string{kubevirtv1.VirtualMachineControllerFinalizer}, new(kubevirtv1.RunStrategyAlways)
	w.Infra.Create(vm)
}

func (w *World) runVMs() {
	for _, vm := range All[kubevirtv1.VirtualMachine](w.Infra) {
		switch vmi := Get[VMI](w.Infra, vm.Name); {
		case vmi == nil && vm.DeletionTimestamp != nil:
			Edit(w.Infra, vm, func(vm *kubevirtv1.VirtualMachine) { vm.Finalizers = nil })
		case vmi == nil:
			vmi = &VMI{ObjectMeta: inPool(InfraNamespace, vm.Name)}
			vmi.OwnerReferences, vmi.Finalizers = controlledBy(vm), []string{kubevirtv1.VirtualMachineInstanceFinalizer}
			vmi.Spec.EvictionStrategy, vmi.Status.Phase = new(kubevirtv1.EvictionStrategyExternal), kubevirtv1.Scheduling
			w.Infra.Create(vmi)
		case vmi.DeletionTimestamp != nil:
			w.shutDown(vmi)
		case vm.DeletionTimestamp != nil:
			w.Infra.Delete(vmi)
		case vmi.Status.Phase == kubevirtv1.Scheduling && w.takes("start", vmi, 0, 2*time.Second):
			Edit(w.Infra, vmi, w.start)
		}
	}
}

func (w *World) start(vmi *VMI) {
	if vmi.Status.Phase, vmi.Status.NodeName = kubevirtv1.Running, otherHost; !w.started {
		vmi.Status.NodeName = firstHost
	}
	if w.shape.Migratable {
		vmi.Status.Conditions = []kubevirtv1.VirtualMachineInstanceCondition{{Type: kubevirtv1.VirtualMachineInstanceIsMigratable, Status: corev1.ConditionTrue}}
	}
}

func (w *World) shutDown(vmi *VMI) {
	switch {
	case vmi.IsFinal():
		Edit(w.Infra, vmi, func(vmi *VMI) { vmi.Finalizers = nil })
	case w.takes("shutdown", vmi, 0, 4*time.Second):
		Edit(w.Infra, vmi, func(vmi *VMI) { vmi.Status.Phase = kubevirtv1.Succeeded })
	}
}

// Mark sets or clears the mark of a VMI that is still on its first host.
func (w *World) Mark(name string, marked bool) {
	vmi := Get[VMI](w.Infra, name)
	if vmi == nil || vmi.Status.NodeName != firstHost || vmi.DeletionTimestamp != nil || marked == (vmi.Status.EvacuationNodeName != "") {
		return
	}
	Edit(w.Infra, vmi, func(vmi *VMI) {
		if vmi.Status.EvacuationNodeName = ""; marked {
			vmi.Status.EvacuationNodeName = firstHost
		}
	})
}

// MarkNew marks a running VMI that was not there at the start, as a drain of its host would.
func (w *World) MarkNew(name string) {
	if vmi := Get[VMI](w.Infra, name); vmi != nil && vmi.Status.Phase == kubevirtv1.Running && vmi.DeletionTimestamp == nil {
		Edit(w.Infra, vmi, func(vmi *VMI) { vmi.Status.EvacuationNodeName = vmi.Status.NodeName })
	}
}

// runMigrations fails one in three. One that is deleted while it runs is aborted, unless it ends first.
func (w *World) runMigrations() {
	for _, m := range All[migration](w.Infra) {
		vmi := Get[VMI](w.Infra, m.Spec.VMIName)
		moveTo := func(phase kubevirtv1.VirtualMachineInstanceMigrationPhase) {
			Edit(w.Infra, m, func(m *migration) {
				if m.Status.Phase, m.Finalizers = phase, nil; !m.IsFinal() {
					m.Finalizers = []string{kubevirtv1.VirtualMachineInstanceMigrationFinalizer}
				}
			})
		}
		switch running := m.Status.Phase == kubevirtv1.MigrationRunning; {
		case m.IsFinal():
		case vmi == nil || !running && (m.DeletionTimestamp != nil || vmi.DeletionTimestamp != nil):
			moveTo(kubevirtv1.MigrationFailed)
		case m.Status.Phase == kubevirtv1.MigrationPhaseUnset:
			moveTo(kubevirtv1.MigrationScheduling)
		case !running && w.takes("target", m, 0, 2*time.Second):
			Edit(w.Infra, vmi, func(vmi *VMI) {
				vmi.Status.MigrationState = &kubevirtv1.VirtualMachineInstanceMigrationState{MigrationUID: m.UID, SourceNode: vmi.Status.NodeName, TargetNode: otherHost, StartTimestamp: new(now())}
			})
			moveTo(kubevirtv1.MigrationRunning)
		case running && w.takes("transfer", m, 0, 4*time.Second):
			moveTo(w.endTransfer(vmi, vmi.DeletionTimestamp == nil && w.Chance(67) && (m.DeletionTimestamp == nil || w.Chance(30))))
		}
	}
}

func (w *World) endTransfer(vmi *VMI, succeeds bool) kubevirtv1.VirtualMachineInstanceMigrationPhase {
	Edit(w.Infra, vmi, func(vmi *VMI) {
		if state := vmi.Status.MigrationState; state != nil {
			state.Completed, state.Failed, state.EndTimestamp = true, !succeeds, new(now())
		}
		if succeeds {
			vmi.Status.NodeName, vmi.Status.EvacuationNodeName = otherHost, ""
		}
	})
	if succeeds {
		return kubevirtv1.MigrationSucceeded
	}
	return kubevirtv1.MigrationFailed
}
