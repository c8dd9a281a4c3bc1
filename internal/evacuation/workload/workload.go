// Package workload describes what runs on a node, and what keeps it from leaving.
package workload

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

// cordonLag allows for a scheduler that sees the cordon late, and for clocks that differ.
const cordonLag = time.Minute

// Workload is what runs on a node.
type Workload struct {
	// Pods are those that a drain must move.
	Pods []Pod
	// HasEssentialPod is true if a pod stays because it must finish the job.
	HasEssentialPod bool
	// Holds are the hold-until annotations of all unfinished pods, by pod.
	Holds map[string]string
	// Volumes are the attached volumes that no staying pod uses. They are looked up only once the drain has begun.
	Volumes []string
}

// Pod is a pod that a drain must move.
type Pod struct {
	types.NamespacedName
	UID         types.UID
	Created     time.Time
	Terminating bool
	// IgnoresCordon is true if the pod may be scheduled on a cordoned node.
	IgnoresCordon bool
	// LocalData is true if the pod has an emptyDir volume, which eviction loses.
	LocalData bool
	// Bare is true if no controller will recreate the pod.
	Bare bool
	// PDBs are the PodDisruptionBudgets that have a say in the pod's eviction.
	PDBs []PDB
}

// PDB is the state of a PodDisruptionBudget.
type PDB struct {
	Name string
	// Allows is true if it allows an eviction now.
	Allows bool
	// NeverAllows is true if it would allow none even with all its pods healthy.
	NeverAllows bool
}

// Remaining returns the pods that a drain begun at cordonedAt still waits for. A
// pod that has come back in spite of the cordon, by a toleration or by naming
// its node, would only come back again.
func (w *Workload) Remaining(cordonedAt time.Time) []Pod {
	var remaining []Pod
	for _, pod := range w.Pods {
		cameBackAfter := cordonedAt.Add(cordonLag)
		if pod.IgnoresCordon {
			cameBackAfter = cordonedAt.Truncate(time.Second)
		}
		if pod.Created.Before(cameBackAfter) {
			remaining = append(remaining, pod)
		}
	}
	return remaining
}

// Running returns the pods that have not begun to shut down.
func Running(pods []Pod) []Pod {
	var running []Pod
	for _, pod := range pods {
		if !pod.Terminating {
			running = append(running, pod)
		}
	}
	return running
}

// Names lists pods for a message.
func Names(pods []Pod) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.String())
	}
	return phrase.Names(names)
}

// Explain names the worst obstacle among the pods.
func Explain(pods []Pod) (v1alpha1.Reason, string) {
	running := Running(pods)
	if message := blockedBy(running, "can never allow a disruption, even with all its pods healthy, and so blocks", func(pdb PDB) bool { return pdb.NeverAllows }); message != "" {
		return v1alpha1.ReasonPDBNeverAllows, message + "; relax it or add replicas"
	}
	for _, pod := range running {
		if len(pod.PDBs) > 1 {
			return v1alpha1.ReasonPDBNeverAllows, fmt.Sprintf(
				"Pod %s has more than one PodDisruptionBudget (%s), so Kubernetes can never evict it; keep one", pod, pdbNames(pod.PDBs))
		}
	}
	if message := blockedBy(running, "allows no disruption now and blocks", func(pdb PDB) bool { return !pdb.Allows }); message != "" {
		return v1alpha1.ReasonPDBBlocked, message
	}
	return v1alpha1.ReasonPodsLeaving, "Waiting for pods to leave: " + Names(pods)
}

func blockedBy(pods []Pod, does string, blocks func(PDB) bool) string {
	var pdbs []PDB
	var blocked []Pod
	for _, pod := range pods {
		for _, pdb := range pod.PDBs {
			if blocks(pdb) {
				pdbs, blocked = append(pdbs, pdb), append(blocked, pod)
			}
		}
	}
	if len(blocked) == 0 {
		return ""
	}
	return strings.Join([]string{"PodDisruptionBudget", pdbNames(pdbs), does, Names(blocked)}, " ")
}

func pdbNames(pdbs []PDB) string {
	var names []string
	for _, pdb := range pdbs {
		names = append(names, pdb.Name)
	}
	return phrase.Names(names)
}
