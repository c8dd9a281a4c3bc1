package strategy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/placement"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Targets says which nodes may be counted on to take pods.
type Targets bool

const (
	// OnNodesThatStay leaves out the nodes that are waiting for their own evacuation.
	OnNodesThatStay Targets = false
	// OnAnySchedulableNode includes them.
	OnAnySchedulableNode Targets = true
)

// Unplaced returns those of the node's pods that would fit on no other node. The Result names a part of the snapshot that it lacks.
func (e *Evaluation) Unplaced(pods []workload.Pod, targets Targets) ([]placement.Unplaced, Result) {
	switch {
	case !slices.ContainsFunc(pods, placement.NeedsNode):
		return nil, Result{}
	case e.Cluster == nil:
		return nil, Result{Needs: snapshot.PartCluster}
	case e.Storage == nil:
		return nil, Result{Needs: snapshot.PartStorage}
	case e.Neighbours == nil:
		return nil, Result{Needs: snapshot.PartNeighbours}
	}
	nodes, queued := e.inventory().SchedulableNodes(e.Node.Name)
	if targets == OnAnySchedulableNode {
		nodes = append(nodes, queued...)
	}
	// The pods of drains that are ahead of this one need room too.
	var ahead []workload.Pod
	self := e.Self()
	for _, m := range e.inventory().Members() {
		if m.Node != nil && m.Node.Name != e.Node.Name && m.Claimed() && (undo.ChangesOf(m.Node).Draining || budget.Compare(m.Record, self.Record) < 0) {
			ahead = append(ahead, workload.Filter(e.Neighbours[m.Node.Name], func(pod workload.Pod) bool {
				return pod.Workload.Kind != "DaemonSet" && pod.Workload.Kind != "Node" && pod.Surged == nil
			})...)
		}
	}
	room := placement.Room{Nodes: nodes, Pods: e.Neighbours, Volumes: e.Storage.Volumes, Workloads: e.Pods.Workloads}
	return room.Place(pods, ahead), Result{}
}

// PodsThatNeedRoom leaves out the pods whose local volumes the policy discards, since no node could ever take them.
func (e *Evaluation) PodsThatNeedRoom() []workload.Pod {
	return workload.Filter(e.PodsToMove(), func(pod workload.Pod) bool {
		return !e.Policy.DiscardLocalVolumes || !slices.ContainsFunc(e.Storage.Volumes, func(v workload.Volume) bool { return v.OnNodeDisk && v.UsedBy(pod) })
	})
}

// awaitRoom lets Replace drain once the node's pods fit on nodes that stay.
func awaitRoom(e *Evaluation, pool *budget.Pool) Result {
	if e.Pods == nil {
		return Result{Needs: snapshot.PartPods}
	}
	unplaced, result := e.Unplaced(e.PodsThatNeedRoom(), OnNodesThatStay)
	if len(unplaced) == 0 {
		return result
	}
	problem := fmt.Sprintf("No node that stays can take pod %s (%s)", unplaced[0], unplaced[0].Why)
	if changing := bootingOrDraining(e, pool); len(changing) > 0 {
		return Wait(v1alpha1.ReasonReplacementPending, "%s; waiting for %s to finish booting or draining", problem, phrase.Names(budget.Names(changing)))
	}
	return Wait(v1alpha1.ReasonNoRoomForPods, "%s; add a node that can, or change the pod's constraints", problem)
}

// bootingOrDraining returns the pool's members that are booting or being drained. Room may come when they are done.
func bootingOrDraining(e *Evaluation, pool *budget.Pool) []budget.Member {
	return budget.Filter(pool.Others, func(m budget.Member) bool {
		joining := m.Machine.Alive() && !m.Machine.Failed && !pool.Available(m, e.Now) && e.Now.Sub(m.Machine.CreationTimestamp.Time) < e.Policy.ReplaceTimeout
		return joining || m.Claimed() || m.Record != nil && m.Record.Status.SurgeClaimed
	})
}

// awaitDrainable keeps Delete and Restart from cordoning a node whose drain could not end. They bring no node
// before this one has gone, so pods that fit nowhere else stay Pending until then. That is accepted, unless a
// PodDisruptionBudget or a workload's last replica would wait for those pods to be Ready.
func awaitDrainable(e *Evaluation, pool *budget.Pool) Result {
	unplaced, result := e.Unplaced(e.PodsThatNeedRoom(), OnAnySchedulableNode)
	if len(unplaced) == 0 {
		return result
	}
	problem := cmp.Or(e.Deadlock(unplaced), uselessReplacement(e, pool, unplaced))
	if problem == "" {
		return Result{}
	}
	if changing := bootingOrDraining(e, pool); len(changing) > 0 {
		return Wait(v1alpha1.ReasonBudgetExhausted, "%s; waiting for %s to finish booting or draining", problem, phrase.Names(budget.Names(changing)))
	}
	advice := "add a node that can take the pods"
	if e.Deployment != nil && !e.Policy.Lists(v1alpha1.StrategyReplace) {
		advice += ", or put Replace first in policy " + e.Policy.Name
	}
	return Wait(v1alpha1.ReasonNoRoomForPods, "%s; %s", problem, advice)
}

// Deadlock says why the drain would wait for pods that can be Ready only after it, or returns "".
func (e *Evaluation) Deadlock(unplaced []placement.Unplaced) string {
	lostByWorkload, lostByPDB := map[workload.Ref]int{}, map[string]int{}
	for _, pod := range unplaced {
		if !pod.Ready {
			continue
		}
		stranded := fmt.Sprintf("No other node can take pod %s (%s), and %s adds no node before the drain", pod, pod.Why, e.Status.Strategy)
		lostByWorkload[pod.Workload]++
		if w := e.Pods.Workloads[pod.Workload]; mayHaveSeveral(w) {
			if r := e.replicasOf(w); r.desired > 1 && lostByWorkload[pod.Workload] >= len(r.serving) {
				return fmt.Sprintf("%s, so %s would have no Ready replica", stranded, w)
			}
		}
		for _, pdb := range pod.PDBs {
			// An operator allows the eviction only after the cordon, and one that never allows has a blocker of its own.
			if lostByPDB[pdb.Name]++; lostByPDB[pdb.Name] > max(pdb.Disruptions, 1) && pdb.Operator == "" && !pdb.NeverAllows {
				return fmt.Sprintf("%s, so PodDisruptionBudget %s would never let the drain end", stranded, pdb.Name)
			}
		}
	}
	return ""
}

// uselessReplacement says why a Machine that has come in another's place is no capacity for these pods, or
// returns "". The next replacement would be no better, and the workload would shrink node by node.
func uselessReplacement(e *Evaluation, pool *budget.Pool, unplaced []placement.Unplaced) string {
	if e.Status.Strategy != v1alpha1.StrategyDelete {
		return ""
	}
	for _, m := range pool.Others {
		if m.Machine == nil || !m.Serves() || !m.Machine.CreationTimestamp.After(e.Record.Spec.StartedAt.Time) {
			continue
		}
		for _, pod := range unplaced {
			if why := placement.Refusal(m.Node, pod.Pod, e.Storage.Volumes); why != "" {
				return fmt.Sprintf("No other node can take pod %s, and the pool's new Node %s is ruled out by %s", pod, m.Node.Name, why)
			}
		}
	}
	return ""
}
