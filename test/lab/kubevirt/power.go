package kubevirt

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/simulator"
)

type stateChange = kubevirtv1.VirtualMachineStateChangeRequest

// powerRequest is a call of start, stop or restart. It edits vm, in memory.
type powerRequest struct {
	vm       *kubevirtv1.VirtualMachine
	vmi      *kubevirtv1.VirtualMachineInstance // nil if there is none
	strategy kubevirtv1.VirtualMachineRunStrategy
}

// servePower only changes the run strategy or the VM's queue. The VM's controller does the rest, later.
func (s *simulation) servePower(handle func(*powerRequest) error) func(*http.Request, client.ObjectKey) error {
	return func(req *http.Request, key client.ObjectKey) (err error) {
		var opts struct {
			DryRun []string `json:"dryRun"`
		}
		if err := json.NewDecoder(req.Body).Decode(&opts); err != nil && !errors.Is(err, io.EOF) {
			return apierrors.NewBadRequest("malformed body: " + err.Error())
		}
		ctx, r := req.Context(), &powerRequest{vm: &kubevirtv1.VirtualMachine{}}
		if err := s.Get(ctx, key, r.vm); err != nil {
			return err
		}
		if r.vmi, err = simulator.Find[kubevirtv1.VirtualMachineInstance](ctx, s, key.Namespace, key.Name); err != nil {
			return err
		}
		if r.strategy, err = r.vm.RunStrategy(); err != nil {
			return err
		}
		stored := r.vm.DeepCopy()
		if err := handle(r); err != nil || len(opts.DryRun) > 0 {
			return err
		}
		// Upstream's patch tests only the field that it changes. This one conflicts on any change to the VM,
		// and so fails a little more often.
		if equality.Semantic.DeepEqual(stored.Spec, r.vm.Spec) {
			err = s.ChangeStatus(ctx, stored, func() { stored.Status = r.vm.Status })
		} else {
			err = s.Change(ctx, stored, func() { stored.Spec = r.vm.Spec })
		}
		if apierrors.IsConflict(err) {
			return r.conflict("jsonpatch test operation does not apply")
		}
		return err
	}
}

func start(r *powerRequest) error {
	switch {
	case r.live():
		return r.conflict("VM is already running")
	case r.strategy == kubevirtv1.RunStrategyHalted:
		setRunning(r.vm, true)
		return nil
	case r.strategy == kubevirtv1.RunStrategyAlways, r.strategy == kubevirtv1.RunStrategyOnce:
		return r.conflict("%s does not support manual start requests", r.strategy)
	case r.vmi == nil:
		return r.enqueue(stateChange{Action: kubevirtv1.StartRequest})
	case r.strategy == kubevirtv1.RunStrategyRerunOnFailure && r.vmi.Status.Phase == kubevirtv1.Failed:
		return r.conflict("%s does not support starting VM from failed state", r.strategy)
	default:
		return r.enqueue(r.stopRequest(), stateChange{Action: kubevirtv1.StartRequest})
	}
}

func stop(r *powerRequest) error {
	switch {
	case r.strategy == kubevirtv1.RunStrategyAlways, r.strategy == kubevirtv1.RunStrategyOnce:
		setRunning(r.vm, false)
		return nil
	case !r.live():
		return r.conflict("VM is not running")
	case r.strategy == kubevirtv1.RunStrategyHalted:
		return r.conflict("%s only supports manual stop requests with a shorter graceperiod", r.strategy)
	default:
		// A stop without a start replaces whatever is queued.
		r.vm.Status.StateChangeRequests = []stateChange{r.stopRequest()}
		return nil
	}
}

func restart(r *powerRequest) error {
	switch {
	case r.strategy == kubevirtv1.RunStrategyHalted, r.strategy == kubevirtv1.RunStrategyOnce:
		return r.conflict("%s does not support manual restart requests", r.strategy)
	case r.vmi == nil:
		return r.conflict("VM is not running")
	default:
		return r.enqueue(r.stopRequest(), stateChange{Action: kubevirtv1.StartRequest})
	}
}

func (r *powerRequest) live() bool { return r.vmi != nil && !r.vmi.IsFinal() }

func (r *powerRequest) stopRequest() stateChange {
	return stateChange{Action: kubevirtv1.StopRequest, UID: &r.vmi.UID}
}

// enqueue refuses with 500, where 409 would be expected.
func (r *powerRequest) enqueue(changes ...stateChange) error {
	if len(r.vm.Status.StateChangeRequests) > 0 {
		return apierrors.NewInternalError(errors.New("stop/start already underway"))
	}
	r.vm.Status.StateChangeRequests = changes
	return nil
}

func (r *powerRequest) conflict(format string, args ...any) error {
	return apierrors.NewConflict(kubevirtv1.Resource("virtualmachine"), r.vm.Name, fmt.Errorf(format, args...))
}

// setRunning sets spec.running or spec.runStrategy, whichever the VM has. So stopping and starting a
// VM changes Once to Always.
func setRunning(vm *kubevirtv1.VirtualMachine, running bool) {
	switch {
	case vm.Spec.RunStrategy == nil:
		vm.Spec.Running = &running
	case running:
		vm.Spec.RunStrategy = new(kubevirtv1.RunStrategyAlways)
	default:
		vm.Spec.RunStrategy = new(kubevirtv1.RunStrategyHalted)
	}
}
