package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// View is a snapshot that can fill in its own missing parts.
type View struct {
	snapshot.Snapshot

	name     string
	readers  Readers
	observer *Observer
	// pass is nil for a view from the caches.
	pass *pass
	// scope is set if only some of the Cluster was read live.
	scope *scope
	// soughtVMIs names the other members whose VMI has been looked for.
	soughtVMIs sets.Set[string]
}

func (o *Observer) newView(vmiName string, live *pass) *View {
	view := &View{Snapshot: snapshot.Snapshot{Settings: o.Settings, MachineAPI: o.Machines.API()}, name: vmiName, pass: live, readers: o.Cached, observer: o}
	if live != nil {
		view.readers = Readers{User: view.userReader(anyTime), Infra: o.Live.Infra, Machines: view.machineReader(anyTime)}
	}
	return view
}

func (v *View) live() bool { return v.pass != nil }

// userReader reads the user cluster's API server, even for a view from the caches.
func (v *View) userReader(why purpose) client.Reader { return v.pass.reader(v.observer.Live.User, why) }

// Decide runs the decision, and reads each part of the snapshot that it asks for. Pods are never cached,
// so a view from the cache returns as soon as they are needed.
func (v *View) Decide(ctx context.Context, next decide.Func, now time.Time) (decide.Decision, error) {
	defer v.remember()
	for {
		var group errgroup.Group
		switch decision := next(&v.Snapshot, now); {
		case decision.Needs.OnlyLive() && !v.live():
			return decision, nil
		case decision.Needs != "":
			// The parts are independent, and each live list can wait 100 ms for the API server's cache.
			for _, part := range v.neededWith(decision.Needs, now) {
				group.Go(func() error { return v.Fill(ctx, part) })
			}
		default:
			if again, err := v.confirm(ctx, decision); err != nil {
				return decide.Decision{}, err
			} else if !again {
				return decision, nil
			}
		}
		if err := group.Wait(); err != nil {
			return decide.Decision{}, err
		}
	}
}

// underWay reports whether a policy has yet to get the VMI off its host.
func (v *View) underWay() bool {
	return v.Record.Status.Policy != "" && v.Node != nil && v.ShouldEvacuate(v.VMI) && v.VMI.DeletionTimestamp == nil && (v.Machine == nil || v.Machine.Alive())
}

// neededWith returns the part, and the missing ones that an evacuation under a policy is sure to ask for next.
// Past a forcing deadline it reads no more than it must, so that a read that fails cannot hold the host.
func (v *View) neededWith(part snapshot.Part, now time.Time) []snapshot.Part {
	status, parts := &v.Record.Status, []snapshot.Part{part}
	forced := status.ForceAt != nil && !now.Before(status.ForceAt.Time)
	if !v.live() || !v.underWay() || forced {
		return parts
	}
	if v.Cluster == nil && !undo.ChangesOf(v.Node).Draining {
		parts = append(parts, snapshot.PartCluster)
	}
	if v.Storage == nil {
		parts = append(parts, snapshot.PartStorage)
	}
	if v.Pods == nil && (status.Claimed || status.Reached(v1alpha1.StepReplaced)) {
		parts = append(parts, snapshot.PartPods)
	}
	if !slices.Contains(parts[1:], part) && part != snapshot.PartPods {
		return parts[:1]
	}
	slices.Sort(parts)
	return slices.Compact(parts)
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
		return v.readVMIs(ctx, v.wantedVMIs(nil))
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
