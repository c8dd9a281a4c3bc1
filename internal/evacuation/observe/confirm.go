package observe

import (
	"context"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// confirm reads the Nodes that the decision may have counted on, and their VMIs, unless they have been read already.
// It reports whether it has read any, in which case the decision must be made again.
func (v *View) confirm(ctx context.Context, decision decide.Decision) (bool, error) {
	if !v.live() || v.Cluster == nil || !decision.Status.Claimed || !decision.NeedsLiveSnapshot() {
		return false, nil
	}
	names := v.countedOn()
	if len(names) == 0 {
		return false, nil
	}
	wanted, cached := v.wantedVMIs(names), v.scope != nil && !v.scope.liveNodes.IsSuperset(names)
	var group errgroup.Group
	if len(wanted) > 0 {
		group.Go(func() error { return v.readVMIs(ctx, wanted) })
	}
	if cached {
		group.Go(func() error { return v.scope.readNodes(ctx, names) })
	}
	return len(wanted) > 0 || cached, group.Wait()
}

// countedOn names the other Nodes that a decision to take the node down may count on: those that run
// other replicas, those that have room for its pods, and those that share its local volumes.
func (v *View) countedOn() sets.Set[string] {
	names := sets.KeySet(v.Neighbours)
	if v.Pods != nil {
		for _, w := range v.Pods.Workloads {
			for _, pod := range workload.Running(w.Pods) {
				names.Insert(pod.Node)
			}
		}
	}
	if v.Storage != nil {
		for _, volume := range v.Storage.Volumes {
			for i := 0; volume.OnNodeDisk && i < len(v.Cluster.Nodes); i++ {
				if volume.ReachableFrom(&v.Cluster.Nodes[i]) {
					names.Insert(v.Cluster.Nodes[i].Name)
				}
			}
		}
	}
	if v.Node != nil {
		names.Delete(v.Node.Name)
	}
	return names.Delete("")
}
