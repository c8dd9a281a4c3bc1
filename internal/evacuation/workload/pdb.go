package workload

import (
	"fmt"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

// StuckAfter is how long something that usually takes seconds may last before a person is asked for.
const StuckAfter = 5 * time.Minute

// operatorTimeout is how long after the cordon an operator may keep blocking evictions with its PodDisruptionBudget.
const operatorTimeout = 15 * time.Minute

// PDB is the state of a PodDisruptionBudget, as it concerns one pod.
type PDB struct {
	Name string
	// Allows is true if it allows the pod's eviction now.
	Allows bool
	// Disruptions is the number of Ready pods that it would let go now.
	Disruptions int
	// NeverAllows is true if it would allow none even with all its pods healthy.
	NeverAllows bool
	// Broken says why Kubernetes cannot work out the budget, which then allows nothing.
	Broken string
	// Operator is the kind and name of the object that controls the budget, if any.
	Operator string
}

// Guarded reports whether a PodDisruptionBudget has a say in the pod's eviction.
func (p Pod) Guarded() bool { return len(p.PDBs) > 0 }

// GuardedByOperator reports whether an operator manages that PodDisruptionBudget.
func (p Pod) GuardedByOperator() bool { return p.Guarded() && p.PDBs[0].Operator != "" }

// Blocked reports whether the Eviction API would refuse the pod now.
func (p Pod) Blocked() bool { return len(p.PDBs) > 1 || p.Guarded() && !p.PDBs[0].Allows }

// Explain names the worst obstacle among the pods that a drain waits for. The
// reason needs a person only if waiting cannot help. cordonedAt is zero before the drain.
func Explain(pods []Pod, cordonedAt, now time.Time) (v1alpha1.Reason, string) {
	running := Running(pods)
	if message := neverAllowed(running, !cordonedAt.IsZero() && now.Sub(cordonedAt) >= operatorTimeout); message != "" {
		return v1alpha1.ReasonPDBNeverAllows, message
	}
	unready := Filter(running, func(pod Pod) bool { return !pod.Ready })
	if pdbs, blocked := blockedBy(unready, func(pdb PDB) bool { return !pdb.Allows && pdb.Operator == "" }); len(blocked) > 0 {
		reason := v1alpha1.ReasonPDBBlocked
		if slices.ContainsFunc(blocked, func(pod Pod) bool { return now.Sub(pod.ReadinessSince) >= StuckAfter }) {
			reason = v1alpha1.ReasonWorkloadUnhealthy
		}
		return reason, fmt.Sprintf("PodDisruptionBudget %s blocks %s, which is itself not Ready; "+
			"fix the workload, or set unhealthyPodEvictionPolicy: AlwaysAllow in it to let such a pod go", pdbNames(pdbs), Names(blocked))
	}
	if stuck := Filter(pods, func(pod Pod) bool { return pod.Terminating && now.Sub(pod.GraceEnds) >= StuckAfter }); len(stuck) > 0 {
		return v1alpha1.ReasonPodsStuck, fmt.Sprintf("Still terminating long after the grace period: %s; check the node's kubelet and the pods' finalizers", Names(stuck))
	}
	if pdbs, blocked := blockedBy(running, func(pdb PDB) bool { return !pdb.Allows }); len(blocked) > 0 {
		message := fmt.Sprintf("PodDisruptionBudget %s allows no disruption now and blocks %s", pdbNames(pdbs), Names(blocked))
		if i := slices.IndexFunc(pdbs, func(pdb PDB) bool { return pdb.Operator != "" }); i >= 0 {
			message += fmt.Sprintf("; the operator of %s manages it, and is expected to allow the eviction once the node is cordoned", pdbs[i].Operator)
		}
		return v1alpha1.ReasonPDBBlocked, message
	}
	return v1alpha1.ReasonPodsLeaving, "Waiting for pods to leave: " + Names(pods)
}

// neverAllowed returns "" unless someone must change a budget or its workload.
func neverAllowed(pods []Pod, operatorsHadTime bool) string {
	if pdbs, blocked := blockedBy(pods, func(pdb PDB) bool { return pdb.Broken != "" && !pdb.Allows }); len(blocked) > 0 {
		return fmt.Sprintf("PodDisruptionBudget %s blocks %s, because Kubernetes cannot tell how many pods it should have (%s); give it a whole number as minAvailable",
			pdbNames(pdbs), Names(blocked), phrase.Quote(pdbs[0].Broken))
	}
	if pdbs, blocked := blockedBy(pods, func(pdb PDB) bool { return pdb.NeverAllows && pdb.Operator == "" }); len(blocked) > 0 {
		return fmt.Sprintf("PodDisruptionBudget %s can never allow a disruption, even with all its pods healthy, and so blocks %s; relax it or add replicas", pdbNames(pdbs), Names(blocked))
	}
	for _, pod := range pods {
		if len(pod.PDBs) > 1 {
			return fmt.Sprintf("Pod %s has more than one PodDisruptionBudget (%s), so Kubernetes can never evict it; keep one", pod, pdbNames(pod.PDBs))
		}
	}
	// Relaxing an operator's budget is what loses data, so that is never the advice.
	if pdbs, blocked := blockedBy(pods, func(pdb PDB) bool { return pdb.NeverAllows && operatorsHadTime }); len(blocked) > 0 {
		return fmt.Sprintf("PodDisruptionBudget %s still blocks %s, %s after the node was cordoned; check why the operator of %s does not move the pod",
			pdbNames(pdbs), Names(blocked), operatorTimeout, pdbs[0].Operator)
	}
	return ""
}

func blockedBy(pods []Pod, blocks func(PDB) bool) (pdbs []PDB, blocked []Pod) {
	for _, pod := range pods {
		for _, pdb := range pod.PDBs {
			if blocks(pdb) {
				pdbs, blocked = append(pdbs, pdb), append(blocked, pod)
			}
		}
	}
	return pdbs, blocked
}

func pdbNames(pdbs []PDB) string {
	var names []string
	for _, pdb := range pdbs {
		names = append(names, pdb.Name)
	}
	return phrase.Names(names)
}
