package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const drainTimeout = 2 * time.Minute

// drainRun is one drain, of a host and a pool of its own.
type drainRun struct {
	rig     *harness.Rig
	host    string
	pool    *fixture.Pool
	shop    *fixture.App
	leaving []string // the Machines on the host

	harness.Report
	untilFree time.Duration
}

func runDrain(ctx context.Context, rig *harness.Rig, name string) (*drainRun, error) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	d := &drainRun{rig: rig}
	if err := d.setUp(ctx, rig.Scenario(name)); err != nil {
		return nil, err
	}
	return d, d.drain(ctx)
}

func (d *drainRun) setUp(ctx context.Context, scenario *fixture.Scenario) error {
	hosts, err := scenario.AddHosts(ctx, 2)
	if err != nil {
		return err
	}
	d.host = hosts[0]
	if d.pool, err = scenario.Pool("pool").On(d.host, onHost).On(hosts[1], poolSize-onHost).Create(ctx); err != nil {
		return err
	}
	if d.shop, err = d.pool.App("shop").Replicas(poolSize).OnePerNode().Create(ctx); err != nil {
		return err
	}
	members, err := d.pool.Members(ctx)
	for _, member := range members {
		if member.Host == d.host {
			d.leaving = append(d.leaving, member.VMI)
		}
	}
	return errors.Join(err, d.pool.SetKnob(ctx, knob.BootDelay, bootTime.String()))
}

func (d *drainRun) drain(ctx context.Context) error {
	inPool := client.MatchingLabels{fixture.PoolLabel: d.pool.Name}
	subject := harness.Subject{Nodes: inPool, Machines: inPool, Pods: client.MatchingLabels{fixture.AppLabel: d.shop.Name}, PodsNeeded: podsNeeded}
	watcher, err := harness.Watch(ctx, d.rig.User, subject)
	if err != nil {
		return err
	}
	fmt.Printf("  $ kubectl %s\n\n", strings.Join(harness.DrainArgs(d.host), " "))
	p := &progress{host: d.host, began: time.Now(), said: map[string]string{}}
	stopPrinting, err := p.follow(ctx, d.rig.User, subject)
	if err != nil {
		return err
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		out, err := d.rig.InfraAdmin.Kubectl(groupCtx, harness.DrainArgs(d.host)...)
		if err == nil {
			lines := strings.Split(strings.TrimSpace(out), "\n")
			p.say("kubectl", lines[len(lines)-1])
		}
		return err
	})
	group.Go(func() error {
		if err := d.rig.WaitHostEmpty(groupCtx, d.host); err != nil {
			return err
		}
		d.untilFree = time.Since(p.began)
		p.say("host", good(d.host+" is empty"))
		return errors.Join(d.pool.WaitWhole(groupCtx), d.shop.WaitReady(groupCtx))
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := stopPrinting(); err != nil {
		return err
	}
	p.say("pool", good("back at full size, and none of its nodes is on "+d.host))

	if d.Report, err = watcher.Report(ctx); err == nil && !slices.Equal(d.DeletedMachines, d.leaving) {
		err = fmt.Errorf("the Machines %v were deleted, but %v were on the host", d.DeletedMachines, d.leaving)
	}
	return err
}
