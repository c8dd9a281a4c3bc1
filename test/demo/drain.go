package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

const drainTimeout = 4 * time.Minute

// kubectlDrain and pluginDrain return the command line that empties a host.
func kubectlDrain(host string) string { return "kubectl " + strings.Join(harness.DrainArgs(host), " ") }
func pluginDrain(host string) string  { return "kubectl evacuator drain " + host }

// drainRun is one drain, and what it did to the tenant.
type drainRun struct {
	*tenant
	results map[string]result // by the workload's name
	// These count web nodes.
	fewestServing, servingAfterwards int
	untilEmpty                       time.Duration
}

// result is what one workload went through.
type result struct {
	harness.WorkloadReport
	stillDown, dataLost bool
}

func runDrain(ctx context.Context, rig *harness.Rig, name string, command func(host string) string) (*drainRun, error) {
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

	fmt.Printf("  $ %s\n\n", command(t.host))
	p := &progress{tenant: t, began: time.Now(), said: map[string]string{}}
	stopPrinting, err := p.follow(ctx, subject)
	if err != nil {
		return nil, err
	}
	d := &drainRun{tenant: t, results: map[string]result{}}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return rig.InfraAdmin.RunTyped(groupCtx, command(t.host)) })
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

// awaitRecovery waits until the pools' nodes are back, and every workload that still has its data is Ready.
func (d *drainRun) awaitRecovery(ctx context.Context, p *progress) error {
	for _, pool := range d.pools {
		if err := pool.WaitBack(ctx); err != nil {
			return err
		}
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
	var nodes corev1.NodeList
	if err := d.User.List(ctx, &nodes, client.MatchingLabels{fixture.PoolLabel: d.web.Name}); err != nil {
		return err
	}
	d.fewestServing = report.FewestServing
	d.servingAfterwards = harness.Count(nodes.Items, func(node corev1.Node) bool { return harness.Serves(&node) })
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
