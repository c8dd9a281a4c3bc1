package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/history"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/phrase"
)

// maxMessageBytes is small, because each of 1,000 hosts may have a message.
const maxMessageBytes = 320

// pass takes one maintenance a step forward. It changes the status of m, which is a copy.
type pass struct {
	*reconciler
	*snapshot
	m   *v1alpha1.HostMaintenance
	now time.Time

	// next is when to look again, or 0 if a watch will tell.
	next time.Duration
}

// run is given the error of the sync, so that the status can tell of it.
func (p *pass) run(ctx context.Context, syncErr error) error {
	if p.DryRun {
		p.summarize(because(v1alpha1.MaintenanceReasonDryRun, "The hub runs with --dry-run; kubectl evacuator plan shows what would happen"), nil)
		return nil
	}
	var errs []error
	for i := range p.m.Status.Hosts {
		h := &p.m.Status.Hosts[i]
		history.NoteCutOffs(h, p.findVMI, p.now)
		if p.m.Status.StartedAt == nil || h.Phase == v1alpha1.HostDone {
			continue
		}
		phase := h.Phase
		if err := p.advance(ctx, h); err != nil {
			errs = append(errs, fmt.Errorf("host %s: %w", h.Name, err))
		}
		if phase.Active() || phase != h.Phase {
			history.Fit(h, len(p.m.Status.Hosts))
		}
	}
	hold, err := p.beginHosts(ctx)
	err = errors.Join(append(errs, err)...)
	p.summarize(hold, cmp.Or(err, syncErr))
	return err
}

func (p *pass) advance(ctx context.Context, h *v1alpha1.HostStatus) error {
	n := p.nodes[h.Name]
	// The cache may neither miss a reboot nor fail a host.
	if h.Phase.Active() || n == nil && h.Phase == v1alpha1.HostPending {
		var err error
		n, err = host.Get(ctx, p.infra.Clientset, h.Name)
		if _, deleted := errors.AsType[*host.UnknownError](err); deleted {
			p.finish(h, v1alpha1.HostFailed, because(v1alpha1.MaintenanceReasonHostDeleted, "The host's Node no longer exists"))
			return nil
		}
		if err != nil {
			return err
		}
	}
	switch h.Phase {
	case v1alpha1.HostDraining:
		return p.drain(ctx, h, n)
	case v1alpha1.HostEmpty:
		return p.work(ctx, h, n)
	case v1alpha1.HostFailed:
		return p.recover(ctx, h, n)
	default:
		return nil
	}
}

func (p *pass) finish(h *v1alpha1.HostStatus, phase v1alpha1.HostPhase, why cause) {
	history.EndDrain(h, p.now)
	setCause(h, why)
	h.Phase, h.FinishedAt = phase, p.instant()
	if phase == v1alpha1.HostDone {
		h.Work = nil
	}
}

// cause is a reason with its message. The zero value is none.
type cause = order.Obstacle

func because(reason v1alpha1.MaintenanceReason, format string, args ...any) cause {
	return cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func setCause(h *v1alpha1.HostStatus, why cause) {
	h.Reason, h.Message = why.Reason, phrase.Shorten(phrase.Steady(why.Message), maxMessageBytes)
}

func (p *pass) instant() *v1alpha1.Instant { return new(v1alpha1.NewInstant(p.now)) }

func (p *pass) lookAgainAt(moment time.Time) {
	p.next = sooner(p.next, max(moment.Sub(p.now), time.Millisecond))
}

// poll looks again soon after a host has come further, and less often over a long wait.
func (p *pass) poll(cameFurther time.Time) {
	p.next = sooner(p.next, min(max(p.now.Sub(cameFurther)/20, minPoll), maxPoll))
}
