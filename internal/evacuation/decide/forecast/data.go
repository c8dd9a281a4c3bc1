package forecast

import (
	"fmt"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

func (f *forecaster) foreseeData() snapshot.Part {
	chosen := f.Status.Strategy
	local, _ := f.LocalVolumes() // Foresee has asked for all that it needs.
	if chosen == "" {
		if blocker := f.Status.Blocker; blocker != nil && blocker.Reason == v1alpha1.ReasonLocalVolumes {
			for _, volume := range local {
				f.hold(f.userOf(volume), blocker.Reason, fmt.Sprintf("Volume %s is on the disk of Node %s, which stays so that the data is not destroyed", volume, f.Node.Name), true)
			}
		}
		return ""
	}
	loss, result := f.DataLoss(chosen)
	if loss == "" {
		return result.Needs
	}
	if chosen == v1alpha1.StrategyRestart {
		f.add(workload.Ref{Kind: "Node", Name: f.Node.Name}, EffectLost, ReasonDataLoss, "Data is lost, because %s", loss)
	}
	for _, volume := range local {
		f.add(f.userOf(volume), EffectLost, ReasonDataLoss, "Volume %s is destroyed with the disk of Node %s", volume, f.Node.Name)
	}
	return ""
}

// userOf returns the workload that uses the volume on the node, or else the volume's claim.
func (f *forecaster) userOf(volume workload.Volume) workload.Ref {
	if i := slices.IndexFunc(f.Pods.Evictable, volume.UsedBy); i >= 0 {
		return f.Pods.Evictable[i].WorkloadOrSelf()
	}
	return workload.Ref{Kind: "PersistentVolumeClaim", Namespace: volume.Claim.Namespace, Name: volume.Claim.Name}
}

func (f *forecaster) strandedVolumes() []workload.Volume {
	if f.Status.Strategy != v1alpha1.StrategyReplace && f.Status.Strategy != v1alpha1.StrategyDelete {
		return nil
	}
	nodes, _ := f.Cluster.SchedulableNodes(f.Node.Name)
	if self := f.Self(); replaceable(self) {
		nodes = append(nodes, replacementFor(self))
	}
	return slices.DeleteFunc(slices.Clone(f.Storage.Volumes), func(volume workload.Volume) bool {
		return volume.OnNodeDisk || slices.ContainsFunc(nodes, volume.ReachableFrom)
	})
}
