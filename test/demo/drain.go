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

const actTimeout = 2 * time.Minute

// act is one drain, of a host and a pool of its own.
type act struct {
	rig     *harness.Rig
	host    string
	pool    *fixture.Pool
	shop    *fixture.App
	leaving []string // the Machines on the host

	harness.Report
	untilFree time.Duration
}

func play(ctx context.Context, rig *harness.Rig, name string) (*act, error) {
	ctx, cancel := context.WithTimeout(ctx, actTimeout)
	defer cancel()
	a := &act{rig: rig}
	if err := a.setUp(ctx, rig.Scenario(name)); err != nil {
		return nil, err
	}
	return a, a.drain(ctx)
}

func (a *act) setUp(ctx context.Context, scenario *fixture.Scenario) error {
	hosts, err := scenario.AddHosts(ctx, 2)
	if err != nil {
		return err
	}
	a.host = hosts[0]
	if a.pool, err = scenario.Pool("pool").On(a.host, onHost).On(hosts[1], poolSize-onHost).Create(ctx); err != nil {
		return err
	}
	if a.shop, err = a.pool.App("shop").Replicas(poolSize).OnePerNode().Create(ctx); err != nil {
		return err
	}
	members, err := a.pool.Members(ctx)
	for _, member := range members {
		if member.Host == a.host {
			a.leaving = append(a.leaving, member.VMI)
		}
	}
	return errors.Join(err, a.pool.SetKnob(ctx, knob.BootDelay, bootTime.String()))
}

func (a *act) drain(ctx context.Context) error {
	inPool := client.MatchingLabels{fixture.PoolLabel: a.pool.Name}
	subject := harness.Subject{Nodes: inPool, Machines: inPool, Pods: client.MatchingLabels{fixture.AppLabel: a.shop.Name}, PodsNeeded: podsNeeded}
	watcher, err := harness.Watch(ctx, a.rig.User, subject)
	if err != nil {
		return err
	}
	fmt.Printf("  $ kubectl %s\n\n", strings.Join(harness.DrainArgs(a.host), " "))
	n := &narrator{host: a.host, began: time.Now(), said: map[string]string{}}
	stopNarrating, err := n.follow(ctx, a.rig.User, subject)
	if err != nil {
		return err
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		out, err := a.rig.InfraAdmin.Kubectl(groupCtx, harness.DrainArgs(a.host)...)
		if err == nil {
			lines := strings.Split(strings.TrimSpace(out), "\n")
			n.say("kubectl", lines[len(lines)-1])
		}
		return err
	})
	group.Go(func() error {
		if err := a.rig.WaitHostEmpty(groupCtx, a.host); err != nil {
			return err
		}
		a.untilFree = time.Since(n.began)
		n.say("host", good(a.host+" is empty"))
		return errors.Join(a.pool.WaitWhole(groupCtx), a.shop.WaitReady(groupCtx))
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := stopNarrating(); err != nil {
		return err
	}
	n.say("pool", good("whole again, and none of its nodes is on "+a.host))

	if a.Report, err = watcher.Report(ctx); err == nil && !slices.Equal(a.DeletedMachines, a.leaving) {
		err = fmt.Errorf("the Machines %v were deleted, but %v were on the host", a.DeletedMachines, a.leaving)
	}
	return err
}
