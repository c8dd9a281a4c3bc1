package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

const drainTimeout = 2 * time.Minute

// drainRun is one drain, and what it did to the tenant.
type drainRun struct {
	*tenant
	results       map[string]result // by the workload's name
	fewestServing int               // of the web nodes
	untilEmpty    time.Duration
}

// result is what one workload went through.
type result struct {
	harness.WorkloadReport
	stillDown, dataLost bool
}

func runDrain(ctx context.Context, rig *harness.Rig, name string) (*drainRun, error) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	t, err := newTenant(ctx, rig, name)
	if err != nil {
		return nil, err
	}
	inScenario := client.MatchingLabels{fixture.ScenarioLabel: t.Name}
	subject := harness.Subject{Nodes: client.MatchingLabels{fixture.PoolLabel: t.web.Name}, Pods: inScenario, VMIs: inScenario, Infra: t.Infra}
	watcher, err := harness.Watch(ctx, t.User, subject)
	if err != nil {
		return nil, err
	}

	fmt.Printf("  $ kubectl %s\n\n", strings.Join(harness.DrainArgs(t.host), " "))
	p := &progress{tenant: t, began: time.Now(), said: map[string]string{}}
	stopPrinting, err := p.follow(ctx, subject)
	if err != nil {
		return nil, err
	}
	d := &drainRun{tenant: t, results: map[string]result{}}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return rig.InfraAdmin.Drain(groupCtx, t.host) })
	group.Go(func() error {
		if err := t.WaitHostEmpty(groupCtx, t.host); err != nil {
			return err
		}
		d.untilEmpty = time.Since(p.began)
		p.say("host", good(t.host+" is empty"))
		return d.awaitRecovery(groupCtx, p)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return d, errors.Join(stopPrinting(), d.measure(ctx, watcher))
}

// awaitRecovery waits until the pools are whole again, and every workload that still has its data is Ready.
func (d *drainRun) awaitRecovery(ctx context.Context, p *progress) error {
	if err := errors.Join(d.web.WaitWhole(ctx), d.db.WaitWhole(ctx)); err != nil {
		return err
	}
	for _, w := range d.workloads {
		lost, err := d.dataLost(ctx, w)
		if err != nil {
			return err
		}
		if lost {
			p.say(w.name+" data", bad("lost: its volume was on a node that has been deleted"))
		} else if err := w.app.WaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *drainRun) measure(ctx context.Context, watcher *harness.Watcher) error {
	report, err := watcher.Report(ctx)
	if err != nil {
		return err
	}
	d.fewestServing = report.FewestServing
	for _, w := range d.workloads {
		ready, podsErr := w.app.ReadyPods(ctx)
		lost, dataErr := d.dataLost(ctx, w)
		if err := errors.Join(podsErr, dataErr); err != nil {
			return err
		}
		d.results[w.name] = result{WorkloadReport: report.Workloads[w.app.Name], stillDown: len(ready) == 0, dataLost: lost}
	}
	return nil
}
