package observe

import (
	"context"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/placement"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/process/access"
)

const parallelReads = 16

// attachmentsOf is the key in Observer.Recent for the VolumeAttachments that a node's drain waits for.
type attachmentsOf string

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
	if options.Rules, err = v.observer.Machines.DrainRules(ctx, v.pass.reader(v.observer.Live.Machines, anyTime), v.userReader(anyTime), asAttached(v.Machine)); err != nil {
		return nil, err
	}
	recent, key := v.observer.Recent, attachmentsOf(v.Node.Name)
	if recent == nil {
		return drain.Survey(ctx, v.userReader(anyTime), v.Node.Name, options)
	}
	if last, found := recent.Get(key); found {
		options.LastAttachments = last.([]string)
	}
	found, err := drain.Survey(ctx, v.userReader(anyTime), v.Node.Name, options)
	if err == nil {
		recent.Set(key, found.Attachments, volumesKeptFor)
	}
	return found, err
}

// asAttached puts back the label that a detach has removed, since a drain rule may select the Machine by it.
func asAttached(m *machine.Machine) *machine.Machine {
	if m == nil {
		return nil
	}
	return undo.Reattach(m)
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
	return readEach(ctx, v.userReader(anyTime), sets.List(names), drain.PodsOn)
}

// successors reads the pods that have no node, in the namespaces whose workloads the evacuation has moved.
func (v *View) successors(ctx context.Context) (map[string][]workload.Pod, error) {
	namespaces := sets.New[string]()
	for _, moved := range v.Record.Status.Workloads {
		namespaces.Insert(moved.Namespace)
	}
	return readEach(ctx, v.userReader(anyTime), sets.List(namespaces), drain.UnscheduledIn)
}

func readEach[T any](ctx context.Context, reader client.Reader, names []string, read func(context.Context, client.Reader, string) (T, error)) (map[string]T, error) {
	results := make([]T, len(names))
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
	byName := map[string]T{}
	for i, name := range names {
		byName[name] = results[i]
	}
	return byName, nil
}
