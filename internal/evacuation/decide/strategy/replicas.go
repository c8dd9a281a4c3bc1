package strategy

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// replicas is the state of a workload's pods across the whole cluster.
type replicas struct {
	// desired is the number of pods that it should have.
	desired int
	// serving are the Ready pods that can be relied on.
	serving []workload.Pod
	// goingDown is the number of Ready pods that are about to go down with a VM. A PodDisruptionBudget still counts them.
	goingDown int
	// recovering is the number of missing or unready replicas that are still worth waiting for.
	recovering int
	// lastChange is the latest time at which one of its pods was evicted or created.
	lastChange time.Time
	// lastProgress is the latest time at which one was evicted or became Ready.
	lastProgress time.Time
}

// drains is the state of the cluster's nodes and drains, as it bears on pods.
type drains struct {
	members map[string]budget.Member
	// claims has the eviction claims of each node, by workload.
	claims map[string]map[string]undo.EvictionClaim
}

// drains needs the snapshot's Cluster.
func (e *Evaluation) drains() *drains {
	if e.knownDrains == nil {
		e.knownDrains = &drains{members: map[string]budget.Member{}, claims: map[string]map[string]undo.EvictionClaim{}}
		for _, m := range append(e.inventory().Members(), e.Self()) {
			if m.Node == nil {
				continue
			}
			e.knownDrains.members[m.Node.Name] = m
			if claims := undo.ChangesOf(m.Node).Evictions; claims != nil {
				e.knownDrains.claims[m.Node.Name] = claims
			}
		}
	}
	return e.knownDrains
}

// goingDown reports whether a pod will go down without an eviction, whatever its status says: its node
// is going down, or it has come back to a node that is being drained.
func (d *drains) goingDown(pod workload.Pod) bool {
	if d.nodeGoingDown(pod.Node) {
		return true
	}
	m := d.members[pod.Node]
	if m.Record == nil {
		return false
	}
	cordonedAt, cordoned := m.Record.Status.TimeOf(v1alpha1.StepCordoned)
	return m.Node.Spec.Unschedulable && cordoned && pod.CameAfter(cordonedAt)
}

// nodeGoingDown reports whether a node is not Ready, or its VM is gone or being removed.
func (d *drains) nodeGoingDown(nodeName string) bool {
	m := d.members[nodeName]
	// A restarted node is uncordoned once it is back, and its new pods are then as good as any.
	return !m.Up() || m.Record != nil && m.Node.Spec.Unschedulable && m.Record.Status.Reached(v1alpha1.StepDeleted)
}

// replicasOf needs the snapshot's Cluster.
func (e *Evaluation) replicasOf(w *workload.Workload) replicas {
	running := workload.Running(w.Pods)
	r := replicas{desired: len(running), lastChange: e.cordonedAt()}
	if slices.ContainsFunc(w.Pods, func(pod workload.Pod) bool { return pod.Terminating && e.Now.Before(pod.GraceEnds) }) {
		// Some controllers recreate a pod only once it is gone. Until then, its sibling must not pass for a single replica.
		r.desired = max(r.desired, min(len(w.Pods), 2))
	}
	for _, claims := range e.drains().claims {
		// A claim remembers the size of a workload whose controller has yet to recreate an evicted pod.
		if claim, found := claims[w.String()]; found {
			r.desired, r.lastChange = max(r.desired, claim.Replicas), later(r.lastChange, claim.At.Time)
		}
	}
	r.desired = ptr.Deref(w.Replicas, r.desired)
	r.lastProgress = r.lastChange
	timeout, starting := e.podReadyTimeout(), 0
	for _, pod := range running {
		r.lastChange = later(r.lastChange, pod.Created)
		switch goingDown := e.drains().goingDown(pod); {
		case pod.Ready && !goingDown:
			r.serving, r.lastProgress = append(r.serving, pod), later(r.lastProgress, pod.ReadinessSince)
		case pod.Ready:
			r.goingDown, starting = r.goingDown+1, starting+1
		case e.Now.Sub(pod.Created) < timeout:
			starting++
		}
	}
	if e.Now.Sub(r.lastChange) < timeout {
		r.recovering = min(starting+max(r.desired-len(running), 0), max(r.desired-len(r.serving), 0))
	}
	return r
}

// podReadyTimeout is how long pods get to become Ready. With pacing off, that still settles when to ask for a person.
func (e *Evaluation) podReadyTimeout() time.Duration {
	return cmp.Or(e.Policy.PodReadyTimeout, workload.StuckAfter)
}

// stalled reports whether the workload has had its time to recover. A pod that is created
// again and again, and never becomes Ready, extends that time only once.
func (e *Evaluation) stalled(r replicas) bool {
	return e.Now.Sub(r.lastChange) >= e.podReadyTimeout() || e.Now.Sub(r.lastProgress) >= 2*e.podReadyTimeout()
}

// mayHaveSeveral spares the look at the cluster for a workload that is known to have one replica.
func mayHaveSeveral(w *workload.Workload) bool {
	return w != nil && (w.Replicas == nil || *w.Replicas > 1)
}

// awaitRecovery is the wait of a workload that cannot spare these pods.
func (e *Evaluation) awaitRecovery(w *workload.Workload, r replicas, pods []workload.Pod) Result {
	if !e.stalled(r) {
		return Wait(v1alpha1.ReasonWorkloadsRecovering, "%s has %d of %d replicas Ready; waiting for more before evicting %s", w, len(r.serving), r.desired, workload.Names(pods))
	}
	return Wait(v1alpha1.ReasonWorkloadUnhealthy,
		"%s has %d of %d replicas Ready on nodes that stay up, and cannot spare %s; find out why its other pods are not Ready there, or delete the pod yourself",
		w, len(r.serving), r.desired, workload.Names(pods))
}

// reportBlockingPDB asks for a person once a PodDisruptionBudget has waited too long for replicas that are not Ready.
func (e *Evaluation) reportBlockingPDB(w *workload.Workload, r replicas, blocked []workload.Pod) Result {
	blocked = workload.Filter(blocked, func(pod workload.Pod) bool { return pod.Ready && pod.PDBs[0].Operator == "" })
	ready := len(r.serving) + r.goingDown
	if len(blocked) == 0 || ready >= r.desired || !e.stalled(r) {
		return Result{}
	}
	return Wait(v1alpha1.ReasonWorkloadUnhealthy, "PodDisruptionBudget %s blocks %s, because %s has only %d of %d replicas Ready; find out why the others are not",
		blocked[0].PDBs[0].Name, workload.Names(blocked), w, ready, r.desired)
}

// awaitReplicaElsewhere keeps a VM from going down under all the Ready replicas of a workload that has several.
func awaitReplicaElsewhere(e *Evaluation, w *workload.Workload, pods []workload.Pod) Result {
	ready := workload.Filter(workload.Running(pods), func(pod workload.Pod) bool { return pod.Ready })
	if !mayHaveSeveral(w) || len(ready) == 0 {
		return Result{}
	}
	if e.Cluster == nil {
		return Result{Needs: snapshot.PartCluster}
	}
	if r := e.replicasOf(w); r.desired > 1 && len(r.serving) == 0 {
		return e.awaitRecovery(w, r, ready).pollSince(r.lastChange)
	}
	return Result{}
}

// awaitPDBRoom keeps a VM from going down under more Ready pods than their PodDisruptionBudget allows. The budget
// still counts the pods that go down with other VMs, so those are subtracted. Of two drains, the first by name goes first.
func awaitPDBRoom(e *Evaluation, w *workload.Workload, pods []workload.Pod) Result {
	guarded := workload.Filter(pods, func(pod workload.Pod) bool { return pod.Ready && pod.Guarded() })
	if !mayHaveSeveral(w) || len(guarded) == 0 {
		return Result{}
	}
	if e.Cluster == nil {
		return Result{Needs: snapshot.PartCluster}
	}
	lost := workload.Filter(workload.Running(w.Pods), func(pod workload.Pod) bool {
		return pod.Ready && (e.drains().nodeGoingDown(pod.Node) || e.drains().goingDown(pod) && pod.Node <= e.Node.Name)
	})
	if len(lost) <= guarded[0].PDBs[0].Disruptions {
		return Result{}
	}
	r := e.replicasOf(w)
	return e.awaitRecovery(w, r, guarded).pollSince(r.lastChange)
}

// awaitTruePDB holds evictions that a PodDisruptionBudget could allow only because it counts pods which go down with
// other VMs. It has the order of awaitPDBRoom.
func awaitTruePDB(e *Evaluation, w *workload.Workload, guarded []workload.Pod) Result {
	if !mayHaveSeveral(w) || len(guarded) == 0 {
		return Result{}
	}
	if e.Cluster == nil {
		return Result{Needs: snapshot.PartCluster}
	}
	lost := workload.Filter(e.falselyHealthy(w), func(pod workload.Pod) bool { return e.drains().nodeGoingDown(pod.Node) || pod.Node < e.Node.Name })
	if len(lost) == 0 || len(lost)+len(guarded) <= guarded[0].PDBs[0].Disruptions {
		return Result{}
	}
	r := e.replicasOf(w)
	return e.awaitRecovery(w, r, guarded).pollSince(r.lastChange)
}

// falselyHealthy returns the workload's pods on other nodes that will go down without an eviction, and that a
// PodDisruptionBudget counts as healthy, or will once they are Ready.
func (e *Evaluation) falselyHealthy(w *workload.Workload) []workload.Pod {
	return workload.Filter(workload.Running(w.Pods), func(pod workload.Pod) bool {
		return pod.Node != e.Node.Name && e.drains().goingDown(pod) && (pod.Ready || node.Ready(e.drains().members[pod.Node].Node))
	})
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
