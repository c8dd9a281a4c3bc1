package watcher

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// checkData checks invariant 9: data outlives the move.
func (t *checker) checkData(s *takenStep) {
	if !s.step.Removes() || s.users.ever(s.mayLoseData) {
		return
	}
	if s.step == DeleteVMI {
		if !s.infras.ever(func(i Infra) bool { return i.VMIs[s.vmi] != nil && !restartWipesRoot(i.VMIs[s.vmi]) }) {
			t.violation("harm: %s of %s wiped its root disk", s.step, s.vmi)
		}
		return
	}
	t.wrongThroughout(s, func(u User) string {
		for name, pv := range u.Volumes {
			if node := u.NodeOf(s.vmi); node != nil && pv.Spec.ClaimRef != nil && onDiskOf(node, pv) {
				return "destroyed the local volume " + name
			}
		}
		return ""
	})
}

func (s *takenStep) mayLoseData(u User) bool {
	policy := u.Policies[s.pool]
	return policy == nil || policy.Spec.Drain.LocalVolumes == "Discard" || s.forced && !isControlPlane(u.NodeOf(s.vmi))
}

func onDiskOf(node *corev1.Node, pv *corev1.PersistentVolume) bool {
	return (pv.Spec.Local != nil || pv.Spec.HostPath != nil) && pv.Spec.NodeAffinity != nil && volume.CheckNodeAffinity(pv, node.Labels) == nil
}

// restartWipesRoot relies on the lab, whose VMs have their root disk first.
func restartWipesRoot(vmi *kubevirtv1.VirtualMachineInstance) bool {
	volumes := vmi.Spec.Volumes
	return len(volumes) > 0 && (volumes[0].ContainerDisk != nil || volumes[0].Ephemeral != nil)
}
