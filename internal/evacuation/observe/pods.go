package observe

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/placement"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/process/access"
)

const (
	parallelReads = 8
	// volumesCachedFor spares a read of all PersistentVolumes for each event, while an evacuation only waits.
	volumesCachedFor = 10 * time.Second
)

func (v *View) pods(ctx context.Context) (*workload.OnNode, error) {
	options := drain.Options{Attached: undo.ChangesOf(v.Node).Draining}
	if governing := v.Policies.For(v.NodeLabels()); governing != nil && governing.SurgeSingleReplica {
		missing, err := v.observer.missingUserRights(ctx, access.UserSurge())
		if err != nil {
			return nil, err
		}
		options.Surge = len(missing) == 0
	}
	var err error
	if options.Rules, err = v.observer.Machines.DrainRules(ctx, v.observer.Live.Machines, v.observer.Live.User, v.Machine); err != nil {
		return nil, err
	}
	return drain.Survey(ctx, v.observer.Live.User, v.Node.Name, options)
}

// storage reports a failure in its result, since a forcing deadline must be able to go on without it.
func (v *View) storage(ctx context.Context) *snapshot.Storage {
	n, recent := v.LastKnownNode(), v.observer.Recent
	if recent != nil && !v.live {
		if storage, found := recent.Get(n.Name); found {
			return storage.(*snapshot.Storage)
		}
	}
	storage := &snapshot.Storage{}
	missing, err := v.observer.missingUserRights(ctx, slices.Concat(access.UserChecks(), access.UserSurge()))
	if err == nil {
		storage.MissingRights = access.Describe(missing)
		storage.Volumes, err = drain.RestrictedVolumes(ctx, v.observer.Live.User, n)
	}
	if storage.Forbidden = apierrors.IsForbidden(err); err != nil && !storage.Forbidden {
		storage.Failure = phrase.Steady(err.Error())
	} else if recent != nil {
		recent.Set(n.Name, storage, volumesCachedFor)
	}
	return storage
}

func (v *View) replacementVolumes(ctx context.Context) (map[string][]workload.Volume, error) {
	found, newcomers := map[string][]workload.Volume{}, undo.DetachedOf(v.Machine).Newcomers
	for _, m := range v.Cluster.Members() {
		if m.Node == nil || m.Machine == nil || !newcomers.Include(m.Machine) {
			continue
		}
		volumes, err := drain.RestrictedVolumes(ctx, v.observer.Live.User, m.Node)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		found[m.Node.Name] = slices.DeleteFunc(volumes, func(volume workload.Volume) bool { return !volume.OnNodeDisk })
	}
	return found, nil
}

func (o *Observer) missingUserRights(ctx context.Context, rights []access.Right) ([]access.Right, error) {
	if o.UserRights == nil {
		return nil, nil
	}
	return o.UserRights.Missing(ctx, rights)
}

// neighbours reads the pods of the nodes that could take this node's, and of those that are being drained too.
func (v *View) neighbours(ctx context.Context) (map[string][]workload.Pod, error) {
	// A drain may count only on nodes that stay, or also on those that are queued, so the best of both are read.
	staying, queued := v.Cluster.SchedulableNodes(v.Node.Name)
	names := sets.New[string]()
	for _, nodes := range [][]*corev1.Node{staying, queued} {
		names.Insert(placement.Room{Nodes: nodes, Volumes: v.Storage.Volumes}.NodesToRead(v.Pods.Evictable)...)
	}
	for _, member := range v.Cluster.Members() {
		if member.Claimed() && member.Node != nil && member.Node.Name != v.Node.Name {
			names.Insert(member.Node.Name)
		}
	}
	return readEach(ctx, v.observer.Live.User, sets.List(names), drain.PodsOn)
}

// successors reads the pods of the namespaces whose workloads the evacuation has moved.
func (v *View) successors(ctx context.Context) (map[string][]workload.Pod, error) {
	namespaces := sets.New[string]()
	for _, moved := range v.Record.Status.Workloads {
		namespaces.Insert(moved.Namespace)
	}
	return readEach(ctx, v.observer.Live.User, sets.List(namespaces), drain.PodsIn)
}

func readEach(ctx context.Context, reader client.Reader, names []string, read func(context.Context, client.Reader, string) ([]workload.Pod, error)) (map[string][]workload.Pod, error) {
	results := make([][]workload.Pod, len(names))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, name := range names {
		group.Go(func() (err error) {
			results[i], err = read(ctx, reader, name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	pods := map[string][]workload.Pod{}
	for i, name := range names {
		pods[name] = results[i]
	}
	return pods, nil
}
