package strategy

import (
	"fmt"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

// LocalVolumes returns the volumes whose data only this node has. A copy on a node that must leave too does not count.
// The Result names a part of the snapshot that it lacks.
func (e *Evaluation) LocalVolumes() ([]workload.Volume, Result) {
	if e.Storage == nil {
		return nil, Result{Needs: snapshot.PartStorage}
	}
	var local []workload.Volume
	for _, volume := range e.Storage.Volumes {
		if !volume.OnNodeDisk {
			continue
		}
		if e.Cluster == nil {
			return nil, Result{Needs: snapshot.PartCluster}
		}
		if !slices.ContainsFunc(e.inventory().Members(), func(m budget.Member) bool {
			return m.Up() && m.Node.Name != e.LastKnownNode().Name && m.Record == nil && volume.ReachableFrom(m.Node)
		}) {
			local = append(local, volume)
		}
	}
	return local, Result{}
}

// DataLoss says which data the strategy would destroy, or returns "". The Result names a part of the snapshot that it lacks.
func (e *Evaluation) DataLoss(name v1alpha1.Strategy) (string, Result) {
	if name == v1alpha1.StrategyMigrate || e.LastKnownNode() == nil {
		return "", Result{}
	}
	if name == v1alpha1.StrategyRestart && e.VM == nil {
		return "", Result{Needs: snapshot.PartVM}
	}
	local, result := e.LocalVolumes()
	var names []string
	for _, volume := range local {
		names = append(names, volume.String())
	}
	switch {
	case result.Stops():
		return "", result
	case name != v1alpha1.StrategyRestart && len(local) > 0:
		return "deleting the Machine would destroy the local volume " + phrase.Names(names), Result{}
	case name == v1alpha1.StrategyRestart && e.VM.RootWiped:
		return fmt.Sprintf("a restart would wipe the VM's root disk %s, which is not persistent", phrase.Quote(e.VM.WipedDisks[0])), Result{}
	case name == v1alpha1.StrategyRestart && len(e.VM.WipedDisks) > 0 && len(local) > 0:
		return fmt.Sprintf("a restart would wipe the VM's disk %s, which may hold the local volume %s", phrase.Quote(e.VM.WipedDisks[0]), phrase.Names(names)), Result{}
	default:
		return "", Result{}
	}
}

// protectsData reports whether strategies that would destroy data are ruled out.
func (e *Evaluation) protectsData() bool { return e.Policy != nil && !e.Policy.DiscardLocalVolumes }

// mayLoseData reports whether a deadline allows that after all. For a control-plane node none does.
func (e *Evaluation) mayLoseData() bool { return e.Forced && !e.Status.ControlPlane }

// awaitStorage holds while it is not known whether the node has local volumes.
func awaitStorage(e *Evaluation) Result {
	switch {
	case e.Policy == nil || e.LastKnownNode() == nil:
		return Result{}
	case e.Storage == nil:
		return Result{Needs: snapshot.PartStorage}
	case e.Storage.Failure != "" && !e.mayLoseData():
		return Wait(v1alpha1.ReasonStepFailed, "Retrying: %s", e.Storage.Failure).pollSince(e.Record.Spec.StartedAt.Time)
	default:
		return Result{}
	}
}

// withoutData returns those of the replacements that a cancel may remove. If each of them holds
// data that the policy protects, the Result waits for a person.
func withoutData(e *Evaluation, replacements []budget.Member) ([]budget.Member, Result) {
	if governing := e.Policies.Named(e.Status.Policy); governing != nil && governing.DiscardLocalVolumes {
		return replacements, Result{}
	}
	if e.ReplacementVolumes == nil {
		return nil, Result{Needs: snapshot.PartReplacementVolumes}
	}
	empty := budget.Filter(replacements, func(m budget.Member) bool { return m.Node == nil || len(e.ReplacementVolumes[m.Node.Name]) == 0 })
	if len(empty) == 0 {
		name := replacements[0].Node.Name
		return nil, Wait(v1alpha1.ReasonRollbackBlocked,
			"Removing the replacement, Node %s, would destroy the local volume %s; move the data, or raise the replicas of %s %s by one to keep both nodes",
			name, e.ReplacementVolumes[name][0], e.Deployment.Kind(), e.Deployment.Name)
	}
	return empty, Result{}
}
