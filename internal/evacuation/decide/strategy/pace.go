package strategy

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Evictions are paced across all the cluster's drains in the way that budgets are kept: a drain stores
// a claim for the pods that it wants to evict, reads everyone's claims again, and evicts only if the
// workload can still spare them. Of two drains that race, at least one sees the other's claim.
// The claims are in the Node's undo note, so that they also work with the CRDs of release v0.1.

const (
	// claimUsableFor is how long a drain may act on its claim before it must renew it.
	claimUsableFor = 30 * time.Second
	// claimHonouredFor is how long other drains respect it. The margin covers a request that is under way, which
	// admission webhooks can delay by more than half a minute.
	claimHonouredFor = 3 * claimUsableFor
	// claimUrgentFor is how long evictions that have just become possible go ahead of storing further
	// claims. It is short, so that an eviction that keeps being refused does not hold up other workloads.
	claimUrgentFor = 5 * time.Second
	// A poll reads the pods of each workload on the node, so the more there are, the further apart the polls.
	pollSpacingPerWorkload, maxPollSpacing = 50 * time.Millisecond, time.Second
	// pacedShare is the part of a workload that may be down at once, if it has no PodDisruptionBudget: a quarter.
	pacedShare = 4
)

// round collects the evictions that one decision calls for, workload by workload.
type round struct {
	*Evaluation
	evict []workload.Pod
	// waits say why other pods stay for now.
	waits []Result
	// claims are those that must be stored before their pods are evicted.
	claims map[string]undo.EvictionClaim
	// urgent is true if some of the evictions have just become possible.
	urgent bool
	// lastProgress sets how often the drain looks again.
	lastProgress time.Time
}

func newRound(e *Evaluation) *round {
	return &round{Evaluation: e, claims: map[string]undo.EvictionClaim{}, lastProgress: e.cordonedAt()}
}

func (r *round) evicts(pod workload.Pod) bool {
	return slices.ContainsFunc(r.evict, func(other workload.Pod) bool {
		return other.UID == pod.UID && other.NamespacedName == pod.NamespacedName
	})
}

// add sorts the running pods of one workload into those to evict, to claim first, and to keep for now. w is nil
// for bare pods and those of Jobs. The Result is zero unless something must be read or done first.
func (r *round) add(w *workload.Workload, pods []workload.Pod) Result {
	if w != nil && slices.ContainsFunc(pods, r.AwaitsSurge) {
		return r.addSurge(w, pods)
	}
	if wait := r.awaitTakeover(w, pods[0]); wait.Stops() {
		r.waits = append(r.waits, wait)
		return Result{}
	}
	if !mayHaveSeveral(w) {
		r.evict = append(r.evict, pods...)
		return Result{}
	}
	if r.Cluster == nil {
		return Result{Needs: snapshot.PartCluster}
	}
	r.addReplicas(w, pods)
	return Result{}
}

// addReplicas is add for a workload that may have several replicas, and so is paced.
func (r *round) addReplicas(w *workload.Workload, pods []workload.Pod) {
	state := r.replicasOf(w)
	r.lastProgress = later(r.lastProgress, state.lastChange)
	otherDrains, claimedByOthers := r.othersClaims(w, state)
	// An attempt could succeed just as a pod that is about to go down turns Ready.
	mayAttempt := len(state.serving) > 1 && len(r.falselyHealthy(w)) == 0
	var chosen, next, unready, blocked, kept []workload.Pod
	for _, pod := range pods {
		switch {
		case state.desired <= 1:
			r.evict = append(r.evict, pod)
		case pod.Blocked() && (!pod.Ready || mayAttempt || pod.PDBs[0].NeverAllows):
			// It is tried although its PodDisruptionBudget will refuse, since some operators take the attempt as their cue to move the pod.
			r.evict, blocked = append(r.evict, pod), append(blocked, pod)
		case !pod.Ready:
			// It is claimed too, since it may become Ready before it is evicted, and another drain would then rely on it.
			unready = append(unready, pod)
		case len(chosen)+claimedByOthers < r.spare(state, pod):
			chosen = append(chosen, pod)
		case !pod.Guarded() && state.recovering > 0 && !r.stalled(state) && len(chosen)+len(next)+claimedByOthers < pacedLimit(state):
			// It is claimed while it waits, so that it can go as soon as the workload has recovered.
			next, kept = append(next, pod), append(kept, pod)
		default:
			kept = append(kept, pod)
		}
	}
	if len(kept) > 0 && claimedByOthers > 0 && len(state.serving) >= state.desired {
		r.waits = append(r.waits, Wait(v1alpha1.ReasonWorkloadsRecovering, "The drain of %s is evicting pods of %s, so %s must wait", phrase.Names(otherDrains), w, workload.Names(kept)))
	} else if len(kept) > 0 {
		r.waits = append(r.waits, r.awaitRecovery(w, state, kept))
	}
	if wait := r.reportBlockingPDB(w, state, blocked); wait.Stops() {
		r.waits = append(r.waits, wait)
	}
	r.claimOrEvict(w, state, slices.Concat(chosen, unready), next, otherDrains)
}

// spare returns how many more Ready pods the workload can lose now. The last one is never among them.
func (r *round) spare(state replicas, pod workload.Pod) int {
	allButOne := len(state.serving) - 1
	switch {
	case pod.Guarded():
		return min(allButOne, pod.PDBs[0].Disruptions-state.goingDown)
	case r.Policy.PodReadyTimeout == 0:
		return allButOne
	default:
		return min(allButOne, pacedLimit(state)-state.recovering)
	}
}

// Pace returns how many Ready pods their workload can lose now, and what these would wait for if that is too few. It needs the snapshot's Cluster.
func (e *Evaluation) Pace(w *workload.Workload, pods []workload.Pod) (int, Result) {
	state := e.replicasOf(w)
	return newRound(e).spare(state, pods[0]), e.awaitRecovery(w, state, pods)
}

func pacedLimit(state replicas) int { return max(state.desired/pacedShare, 1) }

// othersClaims returns the other nodes that are about to evict pods of the workload, and the number of those pods.
func (r *round) othersClaims(w *workload.Workload, state replicas) (nodes []string, pods int) {
	for name, claims := range r.drains().claims {
		claim := claims[w.String()]
		claimed := workload.Filter(state.serving, func(pod workload.Pod) bool { return slices.Contains(claim.Pods, pod.UID) })
		if name != r.Node.Name && len(claimed) > 0 && r.Now.Sub(claim.At.Time) < claimHonouredFor {
			nodes, pods = append(nodes, name), pods+len(claimed)
		}
	}
	return nodes, pods
}

// claimOrEvict evicts the chosen pods if the stored claim is for exactly those and the next ones, and
// otherwise claims them all.
func (r *round) claimOrEvict(w *workload.Workload, state replicas, chosen, next []workload.Pod, otherDrains []string) {
	stored := r.drains().claims[r.Node.Name][w.String()]
	var claimed, wanted []types.UID
	evicted := sets.New(stored.Pods...)
	for _, pod := range workload.Running(w.Pods) {
		evicted.Delete(pod.UID)
		if slices.Contains(stored.Pods, pod.UID) && r.Now.Sub(stored.At.Time) < claimUsableFor {
			claimed = append(claimed, pod.UID)
		}
	}
	for _, pod := range slices.Concat(chosen, next) {
		wanted = append(wanted, pod.UID)
	}
	covered := sets.New(claimed...).HasAll(wanted...)
	// Where claims collide, the first node by name keeps its claim and the others withdraw theirs.
	goesFirst := len(otherDrains) > 0 && r.Node.Name < slices.Min(otherDrains)
	if r.Preview || covered && (len(claimed) == len(wanted) || goesFirst) {
		r.evict = append(r.evict, chosen...)
		r.urgent = r.urgent || len(chosen) > 0 && r.Now.Sub(state.lastProgress) < claimUrgentFor
		return
	}
	// Evicted pods stay claimed, since another drain may have read them as Ready before it reads this claim.
	r.claims[w.String()] = undo.EvictionClaim{Pods: append(wanted, sets.List(evicted)...), Replicas: state.desired, At: v1alpha1.NewInstant(r.Now)}
}

func (r *round) storeClaims() Result {
	if len(r.claims) == 0 || r.urgent {
		return Result{}
	}
	return patchNode(r.Node, undo.ClaimEvictions(r.Node, r.owner(), r.claims), "claim the next evictions from Node %s")
}

// pollSpacing slows the polls of a drain that waits for pods to start, which takes seconds anyway.
func (r *round) pollSpacing() time.Duration {
	if len(r.waits) == 0 {
		return 0
	}
	return min(time.Duration(len(r.Pods.Workloads))*pollSpacingPerWorkload, maxPollSpacing)
}
