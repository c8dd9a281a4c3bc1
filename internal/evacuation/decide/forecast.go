package decide

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/placement"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

// EffectType is a kind of thing that an evacuation does to a workload.
type EffectType string

const (
	// EffectLost means that data is destroyed, or a pod that nothing recreates.
	EffectLost EffectType = "Lost"
	// EffectForced means that a deadline deletes the pods, whatever guards them.
	EffectForced EffectType = "Forced"
	// EffectDown means that the workload has no Ready pod for a time.
	EffectDown EffectType = "Down"
	// EffectPending means that one of its pods finds no node, while others keep serving.
	EffectPending EffectType = "Pending"
	// EffectHolds means that the evacuation waits for the workload.
	EffectHolds EffectType = "Holds"
	// EffectSurged means that its only pod leaves once a second one is Ready.
	EffectSurged EffectType = "Surged"
	// EffectPaced means that its pods leave a few at a time.
	EffectPaced EffectType = "Paced"
	// EffectMoves means that its pods are evicted, and start on other nodes.
	EffectMoves EffectType = "Moves"
)

// Harms reports whether the tenant loses data or service.
func (t EffectType) Harms() bool {
	return t == EffectLost || t == EffectForced || t == EffectDown || t == EffectPending
}

// These reasons of effects are not those of blockers.
const (
	ReasonDataLoss     v1alpha1.Reason = "DataLoss"
	ReasonLocalData    v1alpha1.Reason = "LocalData"
	ReasonBarePods     v1alpha1.Reason = "BarePods"
	ReasonDoNotDisrupt v1alpha1.Reason = "DoNotDisrupt"
)

// Effect is one thing that an evacuation would do to a workload.
type Effect struct {
	Type EffectType `json:"type"`
	// Reason is set for what holds the evacuation or deserves a warning.
	Reason      v1alpha1.Reason `json:"reason,omitempty"`
	Message     string          `json:"message,omitempty"`
	NeedsPerson bool            `json:"needsPerson"`
}

// WorkloadForecast is what an evacuation would do to one workload. A bare pod, a
// claim that no pod uses and a Node whose disk would be wiped each count as a workload.
type WorkloadForecast struct {
	workload.Ref
	// Pods is the number of its pods on the node, and Replicas the number that it should have in all, if it has replicas.
	Pods, Replicas int
	Effects        []Effect
}

// Forecast is what a whole evacuation would do, where a Decision has only its next step.
type Forecast struct {
	// Needs names a part that the snapshot lacks. If it is set, nothing else is.
	Needs snapshot.Part
	// Workloads is empty if the VM migrates.
	Workloads []WorkloadForecast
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
	f := &forecaster{Evaluation: &strategy.Evaluation{Snapshot: &supposed, Now: now, Status: status.DeepCopy(), Preview: true}, effects: map[workload.Ref][]Effect{}}
	notePolicy(f.Evaluation)
	noteDeadlines(f.Evaluation)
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

func (f *forecaster) draining() bool { return undo.ChangesOf(f.Node).Draining }

// clusterAtDrain returns the cluster as it would be when the node's drain begins. VMs that migrate stay,
// replacements have joined, and if this node has to wait for the budget, the nodes that use it now are back.
func (f *forecaster) clusterAtDrain() *snapshot.Cluster {
	cluster := *f.Cluster
	cluster.Records, cluster.Nodes = nil, slices.Clone(cluster.Nodes)
	for _, m := range f.Cluster.Members() {
		if m.Record == nil {
			continue
		}
		status := &m.Record.Status
		back := !f.Status.Claimed && m.Claimed()
		if status.Strategy == v1alpha1.StrategyMigrate || back && status.Strategy == v1alpha1.StrategyRestart {
			continue
		}
		cluster.Records = append(cluster.Records, *m.Record)
		replaced := status.Strategy == v1alpha1.StrategyReplace && status.ReplacementNode == "" && !f.Forced
		if (replaced || back && status.Strategy == v1alpha1.StrategyDelete) && replaceable(m) {
			cluster.Nodes = append(cluster.Nodes, *replacementFor(m))
		}
	}
	return &cluster
}

func replaceable(m budget.Member) bool {
	return m.Node != nil && m.Machine != nil && m.Machine.MachineSetUID != ""
}

// replacementFor returns a Node of the member's size, with only the labels and taints that its Machine and its
// kubelet are sure to give it. Its zone is not among those, unless the Machine names it.
func replacementFor(m budget.Member) *corev1.Node {
	name := "replacement-of-" + m.Node.Name
	labels := map[string]string{corev1.LabelHostname: name}
	for _, key := range []string{corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelInstanceTypeStable} {
		if value, found := m.Node.Labels[key]; found {
			labels[key] = value
		}
	}
	maps.Copy(labels, m.Machine.NodeLabels)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: m.Machine.NodeTaints},
		Status: corev1.NodeStatus{
			Allocatable: m.Node.Status.Allocatable,
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

func (f *forecaster) foreseeRoom() snapshot.Part {
	chosen, targets := f.Status.Strategy, strategy.OnNodesThatStay
	gated := f.Policy != nil && chosen != "" && !f.Forced
	if gated && chosen != v1alpha1.StrategyReplace {
		targets = strategy.OnAnyOpenNode
	}
	unplaced, result := f.Unplaced(f.PodsToMove(), targets)
	f.unplaced, f.noRoom = map[workload.Ref][]placement.Unplaced{}, map[workload.Ref]string{}
	for _, pod := range unplaced {
		f.unplaced[pod.Workload] = append(f.unplaced[pod.Workload], pod)
	}
	if result.Needs != "" || !gated || f.draining() || node.Dead(f.Node, f.Now) {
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
	decision := Preview(&later, slices.MaxFunc([]time.Time{f.Now, f.Status.ForceAt.Time}, time.Time.Compare))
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
	case blocker == nil || f.draining():
		return false
	case blocker.Reason == v1alpha1.ReasonBudgetExhausted && f.Policy != nil:
		self := budget.Member{Name: f.Record.Spec.VMI.Name, Node: f.Node, Machine: f.Machine, Record: f.Record}
		return budget.NewPool(&f.Cluster.Inventory, self, f.Deployment, f.Policies).Scale(f.Policy.MaxUnavailable) == 0
	default:
		return blocker.Reason.NeedsPerson()
	}
}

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
		return refOf(f.Pods.Evictable[i])
	}
	return workload.Ref{Kind: "PersistentVolumeClaim", Namespace: volume.Claim.Namespace, Name: volume.Claim.Name}
}

// foreseeWorkload takes the workload's running pods on the node.
func (f *forecaster) foreseeWorkload(ref workload.Ref, pods []workload.Pod) {
	if local := workload.Filter(pods, func(pod workload.Pod) bool { return pod.LocalData }); len(local) > 0 {
		f.add(ref, EffectLost, ReasonLocalData, "The drain loses the emptyDir data of %s", workload.Names(local))
	}
	if pods[0].Bare() {
		f.add(ref, EffectLost, ReasonBarePods, "Nothing will recreate %s", pods[0])
	}
	if message := f.noRoom[ref]; message != "" {
		f.hold(ref, v1alpha1.ReasonNoRoomForPods, message, !f.forced)
	}
	surged := !f.forced && len(f.unplaced[ref]) == 0 && f.AwaitsSurge(pods[0])
	stuck := !surged && f.foreseeRefusal(ref, pods)
	f.foreseeAnnotations(ref, pods)
	forced := f.forced || stuck && f.Status.ForceAt != nil
	switch {
	case forced:
		f.add(ref, EffectForced, "", "The deadline at %s deletes its pods, whatever guards them", phrase.Time(f.Status.ForceAt.Time))
	case stuck || f.noRoom[ref] != "":
		return
	case surged:
		f.add(ref, EffectSurged, "", "Its only pod is evicted once a second one is Ready")
		return
	}
	if w := f.Pods.Workloads[ref]; w != nil && !w.Gone {
		f.foreseeService(w, pods, forced)
	}
	if len(f.effects[ref]) == 0 {
		f.add(ref, EffectMoves, "", "")
	}
}

// foreseeRefusal notes what would keep the pods from being evicted, and reports whether waiting cannot end that.
func (f *forecaster) foreseeRefusal(ref workload.Ref, pods []workload.Pod) bool {
	cordonedAt, _ := f.Status.TimeOf(v1alpha1.StepCordoned)
	reason, message := workload.Explain(pods, cordonedAt, f.Now)
	if w := f.Pods.Workloads[ref]; reason == v1alpha1.ReasonPodsLeaving && f.Policy != nil && w != nil && replicasOf(w) > 1 && len(ready(pods)) > 0 {
		if spare, wait := f.Pace(w, ready(pods)); spare <= 0 {
			reason, message = wait.Reason, wait.Message
		}
	}
	if reason != v1alpha1.ReasonPodsLeaving {
		f.hold(ref, reason, message, reason.NeedsPerson() && f.Status.ForceAt == nil)
	}
	return reason.NeedsPerson()
}

func (f *forecaster) foreseeAnnotations(ref workload.Ref, pods []workload.Pod) {
	if f.Policy != nil {
		if wait := f.HoldOf(pods); wait.Reason != "" {
			f.hold(ref, wait.Reason, wait.Message, wait.Reason.NeedsPerson() && f.WaitsEnd.IsZero())
		}
	}
	ignored := workload.Filter(pods, func(pod workload.Pod) bool {
		return pod.DoNotDisrupt != "" && (f.Policy == nil || !pod.RunsToCompletion)
	})
	if len(ignored) > 0 {
		f.add(ref, EffectMoves, ReasonDoNotDisrupt,
			"The annotation %s does not keep %s from being evicted. It holds a drain only under a policy, and only for a pod that ends by itself; for any other, use %s",
			ignored[0].DoNotDisrupt, workload.Names(ignored), v1alpha1.HoldUntilAnnotation)
	}
}

// foreseeService says whether a workload keeps serving while its pods leave.
func (f *forecaster) foreseeService(w *workload.Workload, pods []workload.Pod, forced bool) {
	serving := ready(pods)
	all := ready(w.Pods)
	leaving := workload.Filter(all, f.leaves)
	guarded := !forced && slices.ContainsFunc(serving, workload.Pod.Guarded)
	paced := f.Policy != nil && !forced
	unplaced := f.unplaced[w.Ref]
	// An operator moves the pod's work to another pod before it opens its budget.
	handedOver := guarded && pods[0].Guarded() && pods[0].PDBs[0].Operator != ""
	down := len(serving) > 0 && !handedOver && (replicasOf(w) <= 1 || !paced && !guarded && len(leaving) == len(all))
	switch {
	case down && len(unplaced) > 0:
		f.add(w.Ref, EffectDown, "", "It has no Ready pod until a node can take %s (%s)", unplaced[0], unplaced[0].Why)
	case down && replicasOf(w) <= 1:
		f.add(w.Ref, EffectDown, "", "It has one replica, and is down until that is Ready on another node%s", f.surgeAdvice(w))
	case down:
		f.add(w.Ref, EffectDown, "", "Every Ready pod is on a node that leaves, and nothing paces their eviction")
	case len(unplaced) > 0:
		f.add(w.Ref, EffectPending, "", "Pod %s stays Pending until a node can take it (%s)", unplaced[0], unplaced[0].Why)
	}
	if paced {
		f.foreseePace(w, serving, len(leaving))
	}
}

// foreseePace takes the workload's Ready pods on the node, and their number on all the nodes that leave.
func (f *forecaster) foreseePace(w *workload.Workload, serving []workload.Pod, leaving int) {
	if len(serving) == 0 || replicasOf(w) <= 1 {
		return
	}
	if spare, _ := f.Pace(w, serving); spare > 0 && spare < leaving {
		f.add(w.Ref, EffectPaced, "", "Its pods leave %d at a time, and the next wait until the new ones are Ready", spare)
	}
}

func (f *forecaster) surgeAdvice(w *workload.Workload) string {
	if w.Kind != workload.KindDeployment || f.Policy != nil && f.Policy.SurgeSingleReplica {
		return ""
	}
	return "; add a replica, or set drain.surge: SingleReplica in a policy"
}

// leaves reports whether the pod's node would be drained.
func (f *forecaster) leaves(pod workload.Pod) bool {
	return pod.Node == f.Node.Name || slices.ContainsFunc(f.Cluster.Records, func(record v1alpha1.Evacuation) bool {
		return record.Status.Node != nil && record.Status.Node.Name == pod.Node
	})
}

func (f *forecaster) delay() *v1alpha1.Blocker {
	if f.Policy == nil || f.Status.Strategy == "" || f.draining() || node.Dead(f.Node, f.Now) {
		return nil
	}
	wait := f.Delay()
	if wait.Reason == "" {
		return nil
	}
	return &v1alpha1.Blocker{Reason: wait.Reason, Message: wait.Message, Until: wholeSecond(wait.Until)}
}

func (f *forecaster) strandedVolumes() []workload.Volume {
	if f.Status.Strategy != v1alpha1.StrategyReplace && f.Status.Strategy != v1alpha1.StrategyDelete {
		return nil
	}
	nodes, _ := f.Cluster.OpenNodes(f.Node.Name)
	if self := (budget.Member{Node: f.Node, Machine: f.Machine}); replaceable(self) {
		nodes = append(nodes, replacementFor(self))
	}
	return slices.DeleteFunc(slices.Clone(f.Storage.Volumes), func(volume workload.Volume) bool {
		return volume.OnNodeDisk || slices.ContainsFunc(nodes, volume.ReachableFrom)
	})
}

func (f *forecaster) workloads() []WorkloadForecast {
	pods := byWorkloadOrPod(workload.Running(f.Pods.Evictable))
	var forecasts []WorkloadForecast
	for _, ref := range slices.SortedFunc(maps.Keys(f.effects), workload.Ref.Compare) {
		forecast := WorkloadForecast{Ref: ref, Pods: len(pods[ref]), Effects: f.effects[ref]}
		if w := f.Pods.Workloads[ref]; w != nil {
			forecast.Replicas = replicasOf(w)
		}
		forecasts = append(forecasts, forecast)
	}
	return forecasts
}

func byWorkloadOrPod(pods []workload.Pod) map[workload.Ref][]workload.Pod {
	grouped := map[workload.Ref][]workload.Pod{}
	for _, pod := range pods {
		grouped[refOf(pod)] = append(grouped[refOf(pod)], pod)
	}
	return grouped
}

func refOf(pod workload.Pod) workload.Ref {
	if pod.Bare() {
		return workload.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
	}
	return pod.Workload
}

func replicasOf(w *workload.Workload) int {
	return ptr.Deref(w.Replicas, len(workload.Running(w.Pods)))
}

func ready(pods []workload.Pod) []workload.Pod {
	return workload.Filter(pods, func(pod workload.Pod) bool { return pod.Ready && !pod.Terminating })
}
