package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// View is a snapshot that can fill in its own missing parts.
type View struct {
	snapshot.Snapshot

	name     string
	live     bool
	readers  Readers
	observer *Observer
}

func (o *Observer) newView(vmiName string, live bool) *View {
	view := &View{Snapshot: snapshot.Snapshot{Settings: o.Settings, MachineAPI: o.Machines.API()}, name: vmiName, live: live, readers: o.Cached, observer: o}
	if live {
		view.readers = o.Live
	}
	return view
}

// Decide runs the decision, and reads each part of the snapshot that it asks for. Pods are never cached,
// so a view from the cache returns as soon as they are needed.
func (v *View) Decide(ctx context.Context, next decide.Func, now time.Time) (decide.Decision, error) {
	for {
		decision := next(&v.Snapshot, now)
		if decision.Needs == "" || decision.Needs.OnlyLive() && !v.live {
			return decision, nil
		}
		// The parts are independent, and each live list can wait 100 ms for the API server's cache.
		var group errgroup.Group
		for _, part := range v.neededWith(decision.Needs, now) {
			group.Go(func() error { return v.Fill(ctx, part) })
		}
		if err := group.Wait(); err != nil {
			return decide.Decision{}, err
		}
	}
}

// neededWith returns the part, and the missing ones that an evacuation under a policy is sure to ask for next.
// Past a forcing deadline it reads no more than it must, so that a read that fails cannot hold the host.
func (v *View) neededWith(part snapshot.Part, now time.Time) []snapshot.Part {
	status := &v.Record.Status
	underWay := status.Policy != "" && v.Node != nil && v.ShouldEvacuate(v.VMI) && !status.Reached(v1alpha1.StepDeleted)
	forced := status.ForceAt != nil && !now.Before(status.ForceAt.Time)
	if !v.live || !underWay || forced || part != snapshot.PartCluster && part != snapshot.PartStorage {
		return []snapshot.Part{part}
	}
	var parts []snapshot.Part
	if v.Cluster == nil {
		parts = append(parts, snapshot.PartCluster)
	}
	if v.Storage == nil {
		parts = append(parts, snapshot.PartStorage)
	}
	if v.Pods == nil && (status.Claimed || status.Reached(v1alpha1.StepReplaced)) {
		parts = append(parts, snapshot.PartPods)
	}
	return parts
}

// Fill gathers one part.
func (v *View) Fill(ctx context.Context, part snapshot.Part) (err error) {
	if v.VMI != nil && v.Excludes(v.VMI) {
		// A tenant can create an Evacuation for any VMI. That must not reveal another cluster's VMI, or
		// let us abort its migrations.
		v.Migrations, v.VM, v.VMILabels = &snapshot.Migrations{}, &snapshot.VM{}, map[string]string{}
		if part == snapshot.PartMigrations || part == snapshot.PartVM || part == snapshot.PartVMILabels {
			return nil
		}
	}
	switch part {
	case snapshot.PartCluster:
		v.Cluster, err = v.cluster(ctx)
		return err
	case snapshot.PartPods:
		v.Pods, err = v.pods(ctx)
		return err
	case snapshot.PartNeighbours:
		v.Neighbours, err = v.neighbours(ctx)
		return err
	case snapshot.PartSuccessors:
		v.Successors, err = v.successors(ctx)
		return err
	case snapshot.PartReplacementVolumes:
		v.ReplacementVolumes, err = v.replacementVolumes(ctx)
		return err
	case snapshot.PartStorage:
		v.Storage = v.storage(ctx)
	case snapshot.PartMigrations:
		v.Migrations, err = v.migrations(ctx)
	case snapshot.PartStarting:
		v.Starting, err = v.starting(ctx)
	case snapshot.PartPoolVMIs:
		v.Cluster.VMIs, err = v.poolVMIs(ctx)
	case snapshot.PartVM:
		v.VM, err = v.vm(ctx)
	case snapshot.PartVMILabels:
		v.VMILabels, err = v.vmiLabels(ctx)
	case snapshot.PartHeartbeat:
		v.Heartbeat = v.heartbeat(ctx)
	case snapshot.PartHost:
		v.Host = v.host(ctx)
	default:
		return fmt.Errorf("a snapshot has no part %q", part)
	}
	if err != nil {
		return &InfraError{err}
	}
	return nil
}

// cluster reads the Evacuations before the Nodes. A node whose claim ends between the two reads then still
// counts as claimed, which is the safe side.
func (v *View) cluster(ctx context.Context) (*snapshot.Cluster, error) {
	cluster := &snapshot.Cluster{}
	records, err := v.records(ctx)
	if err != nil {
		return nil, err
	}
	for i := range records {
		switch e := &records[i]; {
		case record.Open(e, v.observer.InfraNamespace):
			cluster.Records = append(cluster.Records, *e)
		case record.Genuine(e, v.observer.InfraNamespace) && e.HoldsOthers():
			cluster.CutOffs = append(cluster.CutOffs, *e)
		}
	}
	slices.SortFunc(cluster.CutOffs, func(a, b v1alpha1.Evacuation) int { return strings.Compare(a.Name, b.Name) })
	var nodes corev1.NodeList
	// In parallel, since a live list can wait 100 ms for the API server's cache to catch up with etcd.
	var group errgroup.Group
	group.Go(func() (err error) {
		cluster.Machines, err = v.observer.Machines.ListMachines(ctx, v.machineReader())
		return err
	})
	group.Go(func() (err error) {
		cluster.Sets, err = v.observer.Machines.ListSets(ctx, v.machineReader())
		return err
	})
	group.Go(func() error {
		if err := v.readers.User.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
			return fmt.Errorf("listing Nodes: %w", err)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	cluster.Nodes = nodes.Items
	cluster.WithoutRecord, err = v.withoutRecord(ctx, cluster)
	return cluster, err
}

// records returns at least those Evacuations that other evacuations must take into account.
func (v *View) records(ctx context.Context) ([]v1alpha1.Evacuation, error) {
	var options []client.ListOption
	if !v.live {
		options = []client.ListOption{client.MatchingFields{inEffectIndex: yes}, client.UnsafeDisableDeepCopy}
	}
	var records v1alpha1.EvacuationList
	if err := v.readers.User.List(ctx, &records, options...); err != nil {
		return nil, fmt.Errorf("listing Evacuations: %w", err)
	}
	return records.Items, nil
}

func (v *View) withoutRecord(ctx context.Context, cluster *snapshot.Cluster) ([]string, error) {
	var asking vmi.List
	if err := v.observer.Cached.Infra.List(ctx, &asking, client.InNamespace(v.observer.InfraNamespace), client.MatchingFields{askingIndex: yes}); err != nil {
		return nil, &InfraError{err}
	}
	candidates := map[string]bool{}
	for i := range asking.Items {
		name := asking.Items[i].Name
		recorded := slices.ContainsFunc(cluster.Records, func(e v1alpha1.Evacuation) bool { return e.Spec.VMI.Name == name })
		if !recorded && v.ShouldEvacuate(&asking.Items[i]) {
			candidates[name] = true
		}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	var names []string
	for _, member := range cluster.Members() {
		if candidates[member.Name] {
			names = append(names, member.Name)
		}
	}
	return names, nil
}
