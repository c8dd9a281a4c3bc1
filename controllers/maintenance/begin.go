package maintenance

import (
	"context"
	"slices"
	"strings"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/maintenance/room"
)

// restFactor keeps choices that begin no host to a tenth of the hub's time, since each reads all hosts, pods and VMIs.
const restFactor = 10

// beginHosts begins the next hosts, if any may begin. It returns what holds the whole maintenance, if anything.
func (p *pass) beginHosts(ctx context.Context) (cause, error) {
	hold, err := p.admit(ctx)
	if err != nil || hold != (cause{}) || p.tooManyFailures() || !p.mayBeginAny() {
		return hold, err
	}
	p.next = sooner(p.next, idlePoll)
	if rest := p.nextChoice[p.m.UID]; p.now.Before(rest) {
		p.lookAgainAt(rest)
		return cause{}, nil
	}

	choice, err := p.choose(ctx)
	if err != nil || len(choice.Begin) == 0 {
		p.nextChoice[p.m.UID] = p.now.Add(restFactor * p.Clock.Since(p.now))
	}
	if err != nil {
		return cause{}, err
	}
	if len(choice.Begin) > 0 {
		if invalid, err := p.checkJob(ctx, choice.Begin[0]); err != nil || invalid != (cause{}) {
			return invalid, err
		}
	}
	for i := range p.m.Status.Hosts {
		h := &p.m.Status.Hosts[i]
		switch obstacle, found := choice.Obstacles[h.Name]; {
		case slices.Contains(choice.Begin, h.Name):
			p.beginDrain(h)
		case found || h.Phase == v1alpha1.HostPending && h.Reason != v1alpha1.MaintenanceReasonSkipped:
			setCause(h, obstacle)
		}
	}
	return cause{}, nil
}

func (p *pass) tooManyFailures() bool {
	return countHosts(&p.m.Status, v1alpha1.HostFailed) > p.m.Spec.MaxFailures
}

func (p *pass) maxUnavailable() int {
	return order.MaxUnavailable(p.m.Spec.MaxUnavailable, len(p.m.Status.Hosts))
}

// mayBeginAny tells from the cache whether a choice is worth its reads.
func (p *pass) mayBeginAny() bool {
	hosts := p.m.Status.Hosts
	unavailable, may := order.Unavailable(hosts, p.nodes), false
	for i := range hosts {
		may = may || order.MayBegin(&hosts[i], unavailable, p.maxUnavailable(), p.now)
		if skipped := hosts[i].Skipped; skipped != nil && skipped.RetryAt != nil && skipped.RetryAt.After(p.now) {
			p.lookAgainAt(skipped.RetryAt.Time)
		}
	}
	return may && order.Vacancies(hosts, p.maxUnavailable()) > 0
}

// choose reads the infra cluster live. A chosen host that could not be drained is set aside, and the choice is made again.
func (p *pass) choose(ctx context.Context) (order.Choice, error) {
	cluster, err := room.Read(ctx, p.infra.Clientset, room.Scope{}, room.Options{DefaultStrategy: p.DefaultEvictionStrategy, IgnoredTaints: order.SteeringTaints})
	if err != nil {
		return order.Choice{}, err
	}
	in := order.Input{Cluster: cluster, Hosts: p.m.Status.Hosts, MaxUnavailable: p.maxUnavailable(), Obstacles: map[string]order.Obstacle{}, Now: p.now}
	for name, uses := range p.uses {
		if i := slices.IndexFunc(uses, func(u claim.Use) bool { return u.Active() && u.Maintenance.UID != p.m.UID }); i >= 0 {
			in.Obstacles[name] = order.InUse(uses[i].Maintenance.Name)
			in.DrainedByOthers = append(in.DrainedByOthers, name)
		}
	}
	for hosts, i := cluster.Hosts(), 0; i < len(hosts); i++ {
		if c := claim.Of(&hosts[i]); c != nil && c.UID != p.m.UID {
			in.Obstacles[hosts[i].Name] = order.InUse(c.Name)
		}
	}
	for {
		choice, known := order.Next(in), len(in.Obstacles)
		for _, name := range choice.Begin {
			if err := p.drainer(name, nil).Check(ctx); hostdrain.IsBlocked(err) {
				in.Obstacles[name] = undrainable(err)
			} else if err != nil {
				return order.Choice{}, err
			}
		}
		if len(in.Obstacles) == known {
			return choice, nil
		}
	}
}

// asFields turns kubectl drain's advice into the fields that have the same effect.
var asFields = strings.NewReplacer("--force", "spec.drain.force", "--delete-emptydir-data", "spec.drain.deleteEmptyDirData")

func undrainable(err error) cause {
	return because(v1alpha1.MaintenanceReasonUndrainable, "The host cannot be drained: %s", asFields.Replace(err.Error()))
}
