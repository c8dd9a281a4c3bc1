// Package history keeps the account of a maintenance: which VMs have left each host, how,
// and what they waited for. It works on the HostMaintenance's status, and does no I/O.
package history

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// cutOffShowsWithin bounds the moves that NoteCutOffs looks at.
const cutOffShowsWithin = 5 * time.Minute

// Observation is one look at the VMs of a host that drains.
type Observation struct {
	// OnHost are the VMs that are on the host.
	OnHost []*vmi.VMI
	// Find returns the VMI of a name, wherever it is, or nil.
	Find func(types.NamespacedName) *vmi.VMI
	// MoverOf says who moves a VM.
	MoverOf func(*vmi.VMI) host.Mover
	// Forced reports whether a VM that has left was still running at its forcing deadline.
	Forced func(types.UID) bool
	Now    time.Time
}

// Tracks reports whether the VM is among those that the host's drain waits for.
func Tracks(h *v1alpha1.HostStatus, v *vmi.VMI) bool {
	return slices.ContainsFunc(h.Drain.VMs, func(vm v1alpha1.LeavingVM) bool { return vm.UID == v.UID })
}

// Track adds the VMs that are new on the host, and leaves the others as they are.
func Track(h *v1alpha1.HostStatus, o Observation) {
	for _, v := range o.OnHost {
		if !Tracks(h, v) {
			vm := observe(v, o)
			vm.Outcome = cmp.Or(vm.Outcome, defaultOutcome(o.MoverOf(v)))
			h.Drain.VMs = append(h.Drain.VMs, vm)
		}
	}
}

// Update records the VMs that have left the host since the last observation, and what the others wait for.
func Update(h *v1alpha1.HostStatus, o Observation) {
	Track(h, o)
	var staying []v1alpha1.LeavingVM
	for _, before := range h.Drain.VMs {
		i := slices.IndexFunc(o.OnHost, func(v *vmi.VMI) bool { return v.UID == before.UID })
		if i < 0 {
			addWait(h, before, o.Now)
			h.Moves = append(h.Moves, moveOf(before, h.Name, o))
			continue
		}
		now := observe(o.OnHost[i], o)
		now.Outcome = cmp.Or(now.Outcome, before.Outcome)
		if now.Reason == before.Reason {
			now.Since = before.Since
		} else {
			addWait(h, before, o.Now)
		}
		staying = append(staying, now)
	}
	h.Drain.VMs = staying
	slices.SortFunc(h.Drain.VMs, func(a, b v1alpha1.LeavingVM) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// NoteCutOffs corrects the host's recent migrations whose node has turned out to be cut off. A
// tenant's manager knows that only up to a minute after the VM has left.
func NoteCutOffs(h *v1alpha1.HostStatus, find func(types.NamespacedName) *vmi.VMI, now time.Time) {
	for i := range h.Moves {
		move := &h.Moves[i]
		if move.Outcome != v1alpha1.OutcomeMigrated || move.At == nil || now.Sub(move.At.Time) > cutOffShowsWithin {
			continue
		}
		if v := find(types.NamespacedName{Namespace: move.Namespace, Name: move.VM}); v != nil && v.Host == move.To {
			if status := annotation.Status(v); status != nil && status.VMIUID == v.UID && status.Outcome == v1alpha1.OutcomeCutOff {
				move.Outcome = v1alpha1.OutcomeCutOff
			}
		}
	}
}

// EndDrain closes the waits of the VMs that are still on the host, and drops the state of the drain.
func EndDrain(h *v1alpha1.HostStatus, now time.Time) {
	if h.Drain == nil {
		return
	}
	for _, vm := range h.Drain.VMs {
		addWait(h, vm, now)
	}
	h.Drain = nil
}

// observe leaves the outcome empty if the VMI has a status annotation that does not hint at one.
func observe(v *vmi.VMI, o Observation) v1alpha1.LeavingVM {
	vm := v1alpha1.LeavingVM{Namespace: v.Namespace, Name: v.Name, UID: v.UID, Since: v1alpha1.NewInstant(o.Now)}
	entry, found := progress.FromVMI(v, o.Now)
	mover, status := o.MoverOf(v), annotation.Status(v)
	// The mover can change in mid-drain, when a cluster begins or stops being served.
	if mover != host.Evacuator || status == nil {
		vm.Outcome = defaultOutcome(mover)
	}
	if !found || entry.Phase.Finished() || mover != host.Evacuator {
		return vm
	}
	vm.Reason = entry.Reason
	if entry.Until != nil && entry.Until.Year() < 9999 { // A later year could get a fifth digit in UTC, which the API server refuses.
		vm.Until = new(v1alpha1.NewInstant(entry.Until.Time))
	}
	var strategy v1alpha1.Strategy
	if status != nil && entry.Phase != "" {
		strategy = status.Strategy
	}
	// A manager of release v0.1 names no strategy, so its phase has to do.
	switch {
	case entry.Reason == v1alpha1.ReasonManagedByClusterAPI:
		vm.Outcome = defaultOutcome(host.ClusterAPI)
	case strategy == v1alpha1.StrategyReplace || entry.Phase == v1alpha1.PhaseReplacing:
		vm.Outcome = v1alpha1.OutcomeReplaced
	case strategy == v1alpha1.StrategyRestart || entry.Phase == v1alpha1.PhaseRestarting:
		vm.Outcome = v1alpha1.OutcomeRestarted
	case strategy == v1alpha1.StrategyDelete:
		vm.Outcome = v1alpha1.OutcomeDeleted
	}
	return vm
}

// defaultOutcome is how a VM has left if its VMI is gone and nothing else is known.
func defaultOutcome(mover host.Mover) v1alpha1.Outcome {
	switch mover {
	case host.Evacuator:
		return v1alpha1.OutcomeDeleted
	case host.ClusterAPI:
		return v1alpha1.OutcomeRestarted
	case host.Shutdown:
		return v1alpha1.OutcomeStopped
	default:
		return v1alpha1.OutcomeRemovedExternally
	}
}

func moveOf(vm v1alpha1.LeavingVM, from string, o Observation) v1alpha1.Move {
	move := v1alpha1.Move{Namespace: vm.Namespace, VM: vm.Name, Count: 1, Outcome: vm.Outcome, At: new(v1alpha1.NewInstant(o.Now))}
	switch v := o.Find(types.NamespacedName{Namespace: vm.Namespace, Name: vm.Name}); {
	case v != nil && v.UID == vm.UID && v.Host != from:
		move.Outcome, move.To = v1alpha1.OutcomeMigrated, v.Host
	case o.Forced(vm.UID):
		move.Outcome = v1alpha1.OutcomeForced
	}
	return move
}

// addWait adds the time that the VM has waited for its present reason. Less than half a second is left out.
func addWait(h *v1alpha1.HostStatus, vm v1alpha1.LeavingVM, now time.Time) {
	if seconds := Seconds(now.Sub(vm.Since.Time)); vm.Reason != "" && seconds > 0 {
		h.Waits = mergeWaits(append(h.Waits, v1alpha1.Wait{Namespace: vm.Namespace, Reason: vm.Reason, Seconds: seconds}))
	}
}

// Seconds rounds a duration for the status. It is at most a year, so that sums stay within range.
func Seconds(d time.Duration) int32 {
	return int32(min(max(d, 0), 365*24*time.Hour).Round(time.Second).Seconds())
}
