package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const (
	webNodes       = 4
	webNodesOnHost = 3
	shopReplicas   = 3
	bootTime       = 3 * time.Second
	startTime      = 2 * time.Second
)

// tenant is the nodes and workloads that one drain acts on. Each drain has its own, on its own two hosts.
type tenant struct {
	*fixture.Scenario
	host, otherHost string
	web             *fixture.Pool
	pools           []*fixture.Pool // web among them
	workloads       []workload
}

type workload struct {
	name     string
	replicas int
	app      *fixture.App
}

func newTenant(ctx context.Context, rig *harness.Rig, name string) (*tenant, error) {
	t := &tenant{Scenario: rig.Scenario(name)}
	hosts, err := t.AddHosts(ctx, 2)
	if err != nil {
		return nil, err
	}
	t.host, t.otherHost = hosts[0], hosts[1]
	if t.web, err = t.Pool("web").On(t.host, webNodesOnHost).Create(ctx); err != nil {
		return nil, err
	}
	t.pools = append(t.pools, t.web)
	// The workloads start before the other host has a node, so that all their pods are on the host to drain.
	if err := errors.Join(t.start(ctx, "shop", shopReplicas, t.web.App), t.start(ctx, "login", 1, t.web.App)); err != nil {
		return nil, err
	}
	// The demo of Cluster API is about one pool.
	if t.Managed == nil {
		if err := t.addDatabase(ctx); err != nil {
			return nil, err
		}
	}
	for _, w := range t.workloads {
		if err := w.app.WaitReady(ctx); err != nil {
			return nil, err
		}
	}
	errs := []error{t.growWebPool(ctx)}
	for _, pool := range t.pools {
		errs = append(errs, pool.SetKnob(ctx, knob.BootDelay, bootTime.String()))
	}
	return t, errors.Join(errs...)
}

func (t *tenant) start(ctx context.Context, name string, replicas int32, builder func(name string) *fixture.AppBuilder) error {
	app, err := builder(name).Replicas(replicas).StartDelay(startTime).CreateWithoutWaiting(ctx)
	t.workloads = append(t.workloads, workload{name: name, replicas: int(replicas), app: app})
	return err
}

// addDatabase adds a node that can live-migrate, with a workload whose data is on its disk.
func (t *tenant) addDatabase(ctx context.Context) error {
	db, err := t.Pool("db").On(t.host, 1).Migratable().Knob(knob.MigrationDuration, "2s").Create(ctx)
	if err != nil {
		return err
	}
	t.pools = append(t.pools, db)
	nodes, err := db.Members(ctx)
	if err != nil {
		return err
	}
	return t.start(ctx, "database", 1, func(name string) *fixture.AppBuilder { return db.StatefulSet(name).LocalVolumes(nodes...) })
}

// growWebPool adds the remaining web nodes. The host is cordoned first, as its drain would do, so they start on the other.
func (t *tenant) growWebPool(ctx context.Context) error {
	if err := errors.Join(t.Cordon(ctx, t.host), t.web.Scale(ctx, webNodes)); err != nil {
		return err
	}
	return t.web.WaitWhole(ctx)
}

// dataLost reports whether one of the workload's local volumes is gone, or is on a node that no longer exists.
// A node's disk is deleted with its Machine, and the Machine that follows has another name and an empty disk.
func (t *tenant) dataLost(ctx context.Context, w workload) (bool, error) {
	var nodes corev1.NodeList
	if err := t.User.List(ctx, &nodes); err != nil {
		return false, fmt.Errorf("listing the nodes: %w", err)
	}
	for _, name := range w.app.Volumes {
		var pv corev1.PersistentVolume
		if err := t.User.Get(ctx, client.ObjectKey{Name: name}, &pv); err != nil {
			return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
		}
		if harness.Count(nodes.Items, func(node corev1.Node) bool { return volume.CheckNodeAffinity(&pv, node.Labels) == nil }) == 0 {
			return true, nil
		}
	}
	return false, nil
}
