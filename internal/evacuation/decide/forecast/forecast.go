// Package forecast says what a whole evacuation would do to the workloads of its node. It
// asks the same rules as the manager's decisions do, and like them it is a pure function.
package forecast

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/placement"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// Forecast is what a whole evacuation would do, where a Decision has only its next step.
type Forecast struct {
	// Needs names a part that the snapshot lacks. If it is set, nothing else is.
	Needs snapshot.Part
	// Workloads is empty if the VM migrates.
	Workloads []Workload
	// Delay is the window, notice or hold that the node's drain would wait for. Replace boots its replacement meanwhile.
	Delay *v1alpha1.Blocker
	// Forced is true if the node's drain could not begin before a deadline forces it.
	Forced bool
	// StrandedVolumes would outlive the node, but no node that is sure to come or stay could use them.
	StrandedVolumes []workload.Volume
}

// Foresee says what the evacuation would do to the node's workloads, given the status that Preview or the manager
// has decided. The snapshot must have no pause, and its Cluster the records of all the nodes that would leave.
func Foresee(s *snapshot.Snapshot, status *v1alpha1.EvacuationStatus, now time.Time) Forecast {
	switch {
	case s.Node == nil || status.Strategy == v1alpha1.StrategyMigrate:
		return Forecast{}
	case s.Cluster == nil:
		return Forecast{Needs: snapshot.PartCluster}
	case s.Storage == nil:
		return Forecast{Needs: snapshot.PartStorage}
	case s.Pods == nil:
		return Forecast{Needs: snapshot.PartPods}
	}
	supposed := *s
	f := &forecaster{Evaluation: decide.Resume(&supposed, status, now), effects: map[workload.Ref][]Effect{}}
	supposed.Cluster = f.clusterAtDrain()
	for _, stage := range []func() snapshot.Part{f.foreseeRoom, f.foreseeForce, f.foreseeData} {
		if needs := stage(); needs != "" {
			return Forecast{Needs: needs}
		}
	}
	if f.Status.Strategy != "" {
		for ref, pods := range byWorkloadOrPod(workload.Running(f.PodsToMove())) {
			f.foreseeWorkload(ref, pods)
		}
	}
	return Forecast{Workloads: f.workloads(), Delay: f.delay(), Forced: f.forced, StrandedVolumes: f.strandedVolumes()}
}

type forecaster struct {
	*strategy.Evaluation
	effects map[workload.Ref][]Effect
	// unplaced are the pods that would fit on no other node.
	unplaced map[workload.Ref][]placement.Unplaced
	// noRoom says for each workload why its unplaced pods would keep the drain from beginning.
	noRoom map[workload.Ref]string
	forced bool
}

func (f *forecaster) add(ref workload.Ref, effectType EffectType, reason v1alpha1.Reason, format string, args ...any) {
	f.effects[ref] = append(f.effects[ref], Effect{Type: effectType, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (f *forecaster) hold(ref workload.Ref, reason v1alpha1.Reason, message string, needsPerson bool) {
	f.effects[ref] = append(f.effects[ref], Effect{Type: EffectHolds, Reason: reason, Message: message, NeedsPerson: needsPerson})
}

func (f *forecaster) foreseeRoom() snapshot.Part {
	chosen, targets := f.Status.Strategy, strategy.OnNodesThatStay
	gated := f.Policy != nil && chosen != "" && !f.Forced
	if gated && chosen != v1alpha1.StrategyReplace {
		targets = strategy.OnAnySchedulableNode
	}
	unplaced, result := f.Unplaced(f.PodsToMove(), targets)
	f.unplaced, f.noRoom = map[workload.Ref][]placement.Unplaced{}, map[workload.Ref]string{}
	for _, pod := range unplaced {
		f.unplaced[pod.Workload] = append(f.unplaced[pod.Workload], pod)
	}
	if result.Needs != "" || !gated || f.Draining() || f.Dead() {
		return result.Needs
	}
	needRoom := f.PodsThatNeedRoom()
	for ref, pods := range f.unplaced {
		switch {
		case !slices.ContainsFunc(needRoom, func(pod workload.Pod) bool { return pod.NamespacedName == pods[0].NamespacedName }):
		case chosen == v1alpha1.StrategyReplace:
			f.noRoom[ref] = fmt.Sprintf("No node that stays can take pod %s, nor can a replacement with only the labels and taints of its Machine (%s)", pods[0], pods[0].Why)
		case f.Deadlock(pods) != "":
			f.noRoom[ref] = f.Deadlock(pods)
		}
	}
	return ""
}

// foreseeForce finds out whether only a deadline would begin the drain, and which strategy it would then use.
func (f *forecaster) foreseeForce() snapshot.Part {
	if f.Status.ForceAt == nil || !f.Forced && !f.neverBegins() {
		return ""
	}
	later := *f.Snapshot
	later.Record = f.Record.DeepCopy()
	later.Record.Status = *f.Status.DeepCopy()
	decision := decide.Preview(&later, slices.MaxFunc([]time.Time{f.Now, f.Status.ForceAt.Time}, time.Time.Compare))
	// No deadline gives a VM a Machine, or destroys a control-plane node's data.
	if f.forced = decision.Status.Strategy != ""; f.forced {
		f.Status.Strategy = decision.Status.Strategy
	}
	return decision.Needs
}

// neverBegins reports whether the drain would wait for a person, or for a budget that lets no node go.
func (f *forecaster) neverBegins() bool {
	blocker := f.Status.Blocker
	switch {
	case len(f.noRoom) > 0:
		return true
	case blocker == nil || f.Draining():
		return false
	case blocker.Reason == v1alpha1.ReasonBudgetExhausted && f.Policy != nil:
		return budget.NewPool(&f.Cluster.Inventory, f.Self(), f.Deployment, f.Policies).Scale(f.Policy.MaxUnavailable) == 0
	default:
		return blocker.Reason.NeedsPerson()
	}
}

func (f *forecaster) delay() *v1alpha1.Blocker {
	if f.Policy == nil || f.Status.Strategy == "" || f.Draining() || f.Dead() {
		return nil
	}
	wait := f.Delay()
	if wait.Reason == "" {
		return nil
	}
	return &v1alpha1.Blocker{Reason: wait.Reason, Message: wait.Message, Until: decide.WholeSecond(wait.Until)}
}

func (f *forecaster) workloads() []Workload {
	pods := byWorkloadOrPod(workload.Running(f.Pods.Evictable))
	var forecasts []Workload
	for _, ref := range slices.SortedFunc(maps.Keys(f.effects), workload.Ref.Compare) {
		forecast := Workload{Ref: ref, Pods: len(pods[ref]), Effects: f.effects[ref]}
		if w := f.Pods.Workloads[ref]; w != nil {
			forecast.Replicas = desiredReplicas(w)
		}
		forecasts = append(forecasts, forecast)
	}
	return forecasts
}

func byWorkloadOrPod(pods []workload.Pod) map[workload.Ref][]workload.Pod {
	grouped := map[workload.Ref][]workload.Pod{}
	for _, pod := range pods {
		grouped[pod.WorkloadOrSelf()] = append(grouped[pod.WorkloadOrSelf()], pod)
	}
	return grouped
}
