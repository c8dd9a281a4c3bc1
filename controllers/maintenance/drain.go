package maintenance

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
	"github.com/evacuator/evacuator/internal/maintenance/history"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func (p *pass) drainer(hostName string, forceAt *v1alpha1.Instant) *hostdrain.Drainer {
	options := hostdrain.Options{
		Host: hostName, Owner: requestOwner(p.m), DefaultStrategy: p.DefaultEvictionStrategy, MigrateAtOnce: true,
		Force: p.m.Spec.Drain.Force, DeleteEmptyDirData: p.m.Spec.Drain.DeleteEmptyDirData, IgnoreDaemonSets: true, GracePeriodSeconds: -1,
	}
	if forceAt != nil {
		// A request keeps whole seconds, and would be rewritten for ever with any fraction.
		options.Deadline = new(metav1.NewTime(forceAt.Time).Rfc3339Copy())
	}
	return &hostdrain.Drainer{Options: options, Infra: p.infra, Clock: p.Clock}
}

// beginDrain only changes the status. The host is cordoned once that is stored.
func (p *pass) beginDrain(h *v1alpha1.HostStatus) {
	h.Phase, h.StartedAt, h.Drain = v1alpha1.HostDraining, p.instant(), &v1alpha1.HostDrainStatus{}
	if h.Skipped != nil {
		h.Skipped.RetryAt = nil
	}
	setCause(h, because(v1alpha1.MaintenanceReasonVMsLeaving, "The drain is beginning"))
	history.Track(h, p.observation(h, nil))
}

// forceAt counts the earlier attempts, so that a deadline which is longer than skipAfter still comes.
// Each attempt gets some time, so that a tenant who has just ended a pause is not forced at once.
func (p *pass) forceAt(h *v1alpha1.HostStatus) *v1alpha1.Instant {
	settings := p.m.Spec.Drain
	if settings.Deadline == nil {
		return nil
	}
	left := settings.Deadline.Duration
	if h.Skipped != nil {
		left = max(left-time.Duration(h.Skipped.Seconds)*time.Second, min(left, settings.SkipAfter.Duration/2))
	}
	return new(v1alpha1.NewInstant(h.StartedAt.Add(left)))
}

func (p *pass) drain(ctx context.Context, h *v1alpha1.HostStatus, n *corev1.Node) error {
	p.poll(cameFurtherAt(h))
	if c := claim.Of(n); c == nil {
		return nil
	} else if c.UID != p.m.UID {
		// Another shard's maintenance has begun the host at the same moment, and was first.
		history.EndDrain(h, p.now)
		h.Phase, h.StartedAt = v1alpha1.HostPending, nil
		setCause(h, order.InUse(c.Name))
		return nil
	}

	// A VM is stored before it is asked to leave, or a crash could keep it out of the history.
	if slices.ContainsFunc(p.onHost[h.Name], func(v *vmi.VMI) bool { return !history.Tracks(h, v) }) {
		history.Track(h, p.observation(h, nil))
		return nil
	}

	var state hostdrain.State
	if h.Drain.State != nil {
		_ = json.Unmarshal(h.Drain.State.Raw, &state) // Without its state, a drain resumes as if it were started again.
	}
	h.Drain.ForceAt = p.forceAt(h)
	first := !state.Started
	result, err := p.drainer(h.Name, h.Drain.ForceAt).Pass(ctx, &state)
	if first && result != nil && result.ServedUnknown {
		p.warnOfUnknownServed(ctx, n)
	}
	h.Drain.State = stateToStore(h.Drain.State, state)

	var stall cause
	switch {
	case hostdrain.IsCalledOff(err):
		p.finish(h, v1alpha1.HostFailed, because(v1alpha1.MaintenanceReasonInterrupted, "The drain was called off: %v", err))
		return nil
	case hostdrain.IsBlocked(err):
		stall, err = undrainable(err), nil
		result = cmp.Or(result, &hostdrain.Progress{})
	case result == nil:
		return err
	}
	history.Update(h, p.observation(h, result.VMs))
	// The cache is a second witness that no VM is left, and has to catch up for the history in any case.
	if result.Drained && len(h.Drain.VMs) == 0 && err == nil {
		history.EndDrain(h, p.now)
		h.Phase, h.EmptyAt, h.Work = v1alpha1.HostEmpty, p.instant(), &v1alpha1.WorkStatus{BootID: n.Status.NodeInfo.BootID}
		p.assessWork(h, n, nil, nil)
		return nil
	}
	p.await(h, waitOf(result, stall))
	return err
}

// stateToStore keeps what is stored if that says the same, since the API server orders the keys in its own way.
func stateToStore(stored *runtime.RawExtension, state hostdrain.State) *runtime.RawExtension {
	text, _ := json.Marshal(state) // This type always encodes.
	if stored != nil && jsonpatch.Equal(stored.Raw, text) {
		return stored
	}
	return &runtime.RawExtension{Raw: text}
}

// observation goes by the cache, which was read before the entries and so never has a VM leave before they do.
func (p *pass) observation(h *v1alpha1.HostStatus, entries []progress.Entry) history.Observation {
	return history.Observation{
		OnHost: p.onHost[h.Name], Find: p.findVMI, Now: p.now,
		// The drain has read which clusters are served, and has an entry for each of their VMs.
		MoverOf: func(v *vmi.VMI) host.Mover {
			if slices.ContainsFunc(entries, func(e progress.Entry) bool { return e.UID == v.UID }) {
				return host.Evacuator
			}
			return host.MoverOf(v, p.DefaultEvictionStrategy)
		},
		Forced: func(uid types.UID) bool {
			return slices.ContainsFunc(entries, func(e progress.Entry) bool { return e.UID == uid && e.Outcome == v1alpha1.OutcomeForced })
		},
	}
}

func cameFurtherAt(h *v1alpha1.HostStatus) time.Time {
	latest := h.StartedAt.Time
	for _, move := range h.Moves {
		if move.At != nil && move.At.After(latest) {
			latest = move.At.Time
		}
	}
	return latest
}

// await says what the host waits for, and skips it once it has waited too long for a person or a pause.
func (p *pass) await(h *v1alpha1.HostStatus, w wait) {
	setCause(h, w.cause)
	if !w.stalled {
		if !w.undecided {
			h.Drain.StalledSince = nil
		}
		return
	}
	h.Drain.StalledSince = cmp.Or(h.Drain.StalledSince, p.instant())
	skipAfter := p.m.Spec.Drain.SkipAfter.Duration
	if due := h.Drain.StalledSince.Add(skipAfter); due.After(p.now) {
		p.lookAgainAt(due)
		return
	}
	// Other tenants' evacuations would be cancelled halfway, only to be done again.
	if w.othersMoving {
		return
	}

	retryAt := p.now.Add(skipAfter)
	if w.until != nil && w.until.After(p.now) && w.until.Time.Before(retryAt) {
		retryAt = w.until.Time
	}
	earlier := ptr.Deref(h.Skipped, v1alpha1.SkippedAttempts{})
	h.Skipped = &v1alpha1.SkippedAttempts{
		Count: earlier.Count + 1, Seconds: history.Seconds(time.Duration(earlier.Seconds)*time.Second + p.now.Sub(h.StartedAt.Time)),
		StartedAt: *h.StartedAt, EndedAt: *p.instant(), RetryAt: new(v1alpha1.NewInstant(retryAt)),
	}
	history.EndDrain(h, p.now)
	h.Phase, h.StartedAt = v1alpha1.HostPending, nil
	setCause(h, because(v1alpha1.MaintenanceReasonSkipped, "Back in service until %s at the earliest. %s", phrase.Time(retryAt), w.Message))
}
