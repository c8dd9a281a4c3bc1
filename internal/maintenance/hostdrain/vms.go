package hostdrain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// PhaseLeft is the phase of a VM that is off the host. Its status annotation may be gone with its VMI.
const PhaseLeft v1alpha1.Phase = "Left"

// requestAll checks every VM before it writes any request, so that it does not undo part of a cancel.
func (d *Drainer) requestAll(ctx context.Context, state *State, c *contents, external []*vmi.VMI) error {
	for _, v := range external {
		key, known := client.ObjectKeyFromObject(v), state.vm(v.UID)
		if known != nil && known.Requested && withdrawn(v, d.Owner) {
			return &WithdrawnError{Host: d.Host, VM: key}
		}
		if known == nil && state.Started && c.toleratesCordon(key) {
			return &BlockedError{fmt.Errorf("VM %s has come to host %s in spite of the cordon, and its replacement might too; remove its toleration and run the drain again", key, d.Host)}
		}
	}
	state.Started = true
	var errs []error
	for _, v := range external {
		if state.vm(v.UID) == nil {
			state.VMs = append(state.VMs, VMState{Namespace: v.Namespace, Name: v.Name, UID: v.UID})
		}
		switch err := annotation.AddRequest(ctx, d.Infra.VMIs, v, d.Owner, d.Deadline, d.Clock.Now()); {
		case err == nil:
			state.vm(v.UID).Requested = true
		case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
			// The VMI has changed, and the next pass reads it again.
		default:
			errs = append(errs, fmt.Errorf("requesting the evacuation of VM %s: %w", client.ObjectKeyFromObject(v), err))
		}
	}
	return errors.Join(errs...)
}

// leaveToProvider forgets the VMs of a cluster that has stopped being served, and takes back their requests.
func (d *Drainer) leaveToProvider(ctx context.Context, state *State, unserved []*vmi.VMI) error {
	for _, v := range unserved {
		state.VMs = slices.DeleteFunc(state.VMs, func(vm VMState) bool { return vm.UID == v.UID })
		// After a conflict the next pass tries again. A mark outranks the request meanwhile.
		if err := annotation.WithdrawRequest(ctx, d.Infra.VMIs, v, d.Owner); lookup.IgnoreAbsent(err, v.Name) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("withdrawing the request on VM %s: %w", client.ObjectKeyFromObject(v), err)
		}
	}
	return nil
}

func (d *Drainer) earlierDeadline(external []*vmi.VMI) *metav1.Time {
	earliest := d.Deadline
	for _, v := range external {
		if request, _ := predicate.Request(v); request != nil && request.Deadline != nil && (earliest == nil || request.Deadline.Before(earliest)) {
			earliest = request.Deadline
		}
	}
	if earliest.Equal(d.Deadline) {
		return nil
	}
	return earliest
}

// withdrawn reports whether someone has removed a request that the owner had made. A request that is
// void or malformed was not withdrawn. Nor was one that a v0.1 plugin has rewritten without its owner.
func withdrawn(v *vmi.VMI, owner string) bool {
	if !metav1.HasAnnotation(v.ObjectMeta, v1alpha1.RequestAnnotation) {
		return true
	}
	requests, _ := predicate.Requests(v)
	return len(requests) > 0 && annotation.RequestOf(v, owner) == nil && annotation.RequestOf(v, "") == nil
}

// noteDepartures records which VMs have left since the last pass, and where to.
func (d *Drainer) noteDepartures(ctx context.Context, state *State, external []*vmi.VMI) error {
	for i := range state.VMs {
		vm := &state.VMs[i]
		if j := slices.IndexFunc(external, func(v *vmi.VMI) bool { return v.UID == vm.UID }); j >= 0 {
			vm.Left, vm.MigratedTo = false, ""
			vm.ForceAt, vm.DeletedAt = forceAt(external[j]), external[j].DeletionTimestamp
			vm.noteMark(external[j], d.Clock.Now())
			continue
		}
		if vm.Left {
			continue
		}
		v, err := d.Infra.FindVMI(ctx, client.ObjectKey{Namespace: vm.Namespace, Name: vm.Name})
		if err != nil {
			return err
		}
		if v != nil && v.Host != d.Host {
			if err := d.removeVoidRequests(ctx, v); err != nil {
				return err
			}
			if v.UID == vm.UID {
				vm.MigratedTo = v.Host
			}
		}
		vm.Left, vm.DeletedAt = true, cmp.Or(vm.DeletedAt, new(metav1.NewTime(d.Clock.Now())))
	}
	return nil
}

// forceAt prefers the manager's own deadline to the request's, since a policy can bring it closer and a pause can postpone it.
func forceAt(v *vmi.VMI) *metav1.Time {
	if progress.WithProvider(v) {
		return nil
	}
	if status, _ := annotation.ReadStatus(v); status != nil && status.VMIUID == v.UID && status.ForceAt != nil {
		return status.ForceAt
	}
	if request, _ := predicate.Request(v); request != nil {
		return request.Deadline
	}
	return nil
}

// removeVoidRequests cleans up a VM that has migrated, so that an old deadline cannot apply if the VM ever returns.
func (d *Drainer) removeVoidRequests(ctx context.Context, v *vmi.VMI) error {
	if !metav1.HasAnnotation(v.ObjectMeta, v1alpha1.RequestAnnotation) || predicate.Asks(v) {
		return nil
	}
	if err := annotation.RemoveRequests(ctx, d.Infra.VMIs, v.DeepCopy()); lookup.IgnoreAbsent(err, v.Name) != nil {
		return fmt.Errorf("removing the void request of VM %s: %w", client.ObjectKeyFromObject(v), err)
	}
	return nil
}

// describeVMs returns an entry for each VM that is still on the host, and for each that has left.
func (d *Drainer) describeVMs(state *State, external []*vmi.VMI) []progress.Entry {
	var entries []progress.Entry
	for _, v := range external {
		entry, found := progress.FromVMI(v, d.Clock.Now())
		if !found || !entry.Requested && !entry.Marked {
			entry = progress.Entry{Host: v.Host, Namespace: v.Namespace, VMI: v.Name, UID: v.UID, Phase: v1alpha1.PhaseWaiting, Message: "The request is not written yet"}
		}
		if known := state.vm(v.UID); known != nil {
			if why := known.whyOverdue(d.Clock.Now()); why != "" {
				entry.NeedsPerson, entry.Message = true, why
			}
		}
		entries = append(entries, entry)
	}
	for _, vm := range state.VMs {
		if !vm.Left {
			continue
		}
		entry := progress.Entry{Host: d.Host, Namespace: vm.Namespace, VMI: vm.Name, UID: vm.UID, Phase: PhaseLeft}
		if vm.MigratedTo != "" {
			entry.Outcome, entry.Message = v1alpha1.OutcomeMigrated, "It runs on host "+vm.MigratedTo
		} else if vm.forced() {
			entry.Outcome, entry.Message = v1alpha1.OutcomeForced, "It was still running when its forcing deadline passed at "+phrase.Time(vm.ForceAt.Time)
		}
		entries = append(entries, entry)
	}
	progress.Sort(entries)
	return entries
}
