package kubevirt

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// vmFinalizer holds a VMI until its VM has seen it end, and a VM until its VMI is gone.
const vmFinalizer = kubevirtv1.VirtualMachineControllerFinalizer

func (s *simulation) addVMs() error {
	return s.Controller("vm").
		For(&kubevirtv1.VirtualMachine{}, builder.OnlyMetadata).
		WatchesRawSource(s.Events(kubevirtv1.VirtualMachineInstanceGroupVersionKind, client.ObjectKeyFromObject)).
		Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, s.syncVM(ctx, req.NamespacedName)
		}))
}

func (s *simulation) syncVM(ctx context.Context, key client.ObjectKey) error {
	vm, err := simulator.Find[kubevirtv1.VirtualMachine](ctx, s, key.Namespace, key.Name)
	if err != nil {
		return err
	}
	vmi, err := simulator.Find[kubevirtv1.VirtualMachineInstance](ctx, s, key.Namespace, key.Name)
	if err != nil {
		return err
	}
	if vmi != nil && (vmi.IsFinal() || vm == nil) {
		if err := s.Change(ctx, vmi, func() { controllerutil.RemoveFinalizer(vmi, vmFinalizer) }); err != nil {
			return err
		}
	}

	switch {
	case vm == nil:
		return nil
	case vm.DeletionTimestamp == nil:
		return s.runVM(ctx, vm, vmi)
	case vmi != nil:
		return s.Remove(ctx, vmi)
	default:
		return s.Change(ctx, vm, func() { controllerutil.RemoveFinalizer(vm, vmFinalizer) })
	}
}

// runVM follows the run strategy. vmi is nil if there is none.
func (s *simulation) runVM(ctx context.Context, vm *kubevirtv1.VirtualMachine, vmi *kubevirtv1.VirtualMachineInstance) error {
	strategy, err := vm.RunStrategy()
	if err != nil {
		return err
	}
	if err := s.Change(ctx, vm, func() { controllerutil.AddFinalizer(vm, vmFinalizer) }); err != nil {
		return err
	}
	if err := s.ChangeStatus(ctx, vm, func() { setVMStatus(vm, vmi, strategy) }); err != nil {
		return err
	}

	if vmi == nil {
		if knob.On(vm, knob.HoldRestart) {
			return nil
		}
		asked := nextRequest(vm).Action == kubevirtv1.StartRequest
		if asked && strategy == kubevirtv1.RunStrategyHalted {
			return s.Change(ctx, vm, func() { setRunning(vm, true) })
		}
		if asked || strategy == kubevirtv1.RunStrategyAlways || strategy == kubevirtv1.RunStrategyOnce {
			return s.Create(ctx, newVMI(vm))
		}
		return nil
	}
	clearsEndedVMI := strategy == kubevirtv1.RunStrategyAlways || strategy == kubevirtv1.RunStrategyRerunOnFailure
	asked := stops(nextRequest(vm), vmi) && strategy != kubevirtv1.RunStrategyOnce
	if asked || strategy == kubevirtv1.RunStrategyHalted || clearsEndedVMI && vmi.IsFinal() {
		return s.Remove(ctx, vmi)
	}
	return nil
}

// nextRequest returns the first entry of the VM's stateChangeRequests, the only one that KubeVirt acts
// on. It is empty if there is none.
func nextRequest(vm *kubevirtv1.VirtualMachine) stateChange {
	if len(vm.Status.StateChangeRequests) == 0 {
		return stateChange{}
	}
	return vm.Status.StateChangeRequests[0]
}

func stops(request stateChange, vmi *kubevirtv1.VirtualMachineInstance) bool {
	return request.Action == kubevirtv1.StopRequest && vmi != nil && request.UID != nil && *request.UID == vmi.UID
}

// fulfilled reports whether a request is done: a stop once its VMI is gone, and a start once there is
// a new VMI.
func fulfilled(request stateChange, vmi *kubevirtv1.VirtualMachineInstance) bool {
	if request.Action == kubevirtv1.StopRequest {
		return !stops(request, vmi)
	}
	return request.Action == kubevirtv1.StartRequest && vmi != nil && vmi.DeletionTimestamp == nil && !vmi.IsFinal()
}

func setVMStatus(vm *kubevirtv1.VirtualMachine, vmi *kubevirtv1.VirtualMachineInstance, strategy kubevirtv1.VirtualMachineRunStrategy) {
	// RerunOnFailure runs only on request: once at first, and after each failure.
	firstRun := vmi == nil && vm.Status.RunStrategy != strategy
	failed := vmi != nil && vmi.Status.Phase == kubevirtv1.Failed && vmi.DeletionTimestamp == nil
	switch {
	case fulfilled(nextRequest(vm), vmi):
		vm.Status.StateChangeRequests = vm.Status.StateChangeRequests[1:]
	case strategy == kubevirtv1.RunStrategyRerunOnFailure && (firstRun || failed) && len(vm.Status.StateChangeRequests) == 0:
		vm.Status.StateChangeRequests = []stateChange{{Action: kubevirtv1.StartRequest}}
	}
	vm.Status.RunStrategy = strategy
	vm.Status.Created = vmi != nil
	vm.Status.Ready = vmi != nil && vmi.IsRunning()
}

func newVMI(vm *kubevirtv1.VirtualMachine) *kubevirtv1.VirtualMachineInstance {
	template := vm.Spec.Template
	return &kubevirtv1.VirtualMachineInstance{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       vm.Namespace,
			Name:            vm.Name,
			Labels:          template.ObjectMeta.Labels,
			Annotations:     template.ObjectMeta.Annotations,
			Finalizers:      []string{vmFinalizer},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(vm, kubevirtv1.VirtualMachineGroupVersionKind)},
		},
		Spec: template.Spec,
	}
}
