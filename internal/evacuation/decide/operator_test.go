package decide_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// This file plays the reconciler in the model. Deciding and carrying out are
// apart, so that tests can interleave reconciles as workers and rival leaders do.

// intention is a decision that has not been carried out yet.
type intention struct {
	vm       *vm
	snapshot *snapshot.Snapshot
	decide.Decision
}

func (w *world) openRecord(v *vm) *v1alpha1.Evacuation {
	if e := w.records[v.name]; e != nil && !e.Status.Phase.Finished() {
		return e
	}
	return nil
}

func (w *world) undoNoteOf(v *vm) (undo.Owner, bool) {
	for _, other := range w.all() {
		var objects []metav1.Object
		if other.node != nil {
			objects = append(objects, other.node)
		}
		if other.machine != nil && other.machine.DeletionTimestamp == nil {
			objects = append(objects, other.machine)
		}
		for _, object := range objects {
			if owner, found := undo.OwnerNamed(object, "tenant", v.name); found {
				return owner, true
			}
		}
	}
	return undo.Owner{}, false
}

// observe returns nil if there is no work for the VM.
func (w *world) observe(v *vm) *snapshot.Snapshot {
	owner, changed := w.undoNoteOf(v)
	s := &snapshot.Snapshot{
		Settings: w.settings, Record: w.openRecord(v).DeepCopy(), Machine: v.machine.DeepCopy(), Node: v.node.DeepCopy(),
		MachineAPI: machinecontroller.Provider{}.API(), Policies: policy.NewSet(w.policies), HasUndoNotes: changed,
	}
	if w.settings.ManagementNamespace != "" {
		s.MachineAPI = clusterapi.Provider{}.API()
	}
	if v.vmi != nil {
		s.VMI = v.vmi.DeepCopy()
	}
	if v.machine != nil {
		s.Set, s.Deployment = new(*w.set), new(*w.deployment)
	}
	if i := slices.IndexFunc(w.all(), func(other *vm) bool { return undo.OnNotice(other.node) }); i >= 0 && len(w.policies) == 0 {
		s.OnNotice = w.all()[i].node.Name
	}
	if w.paused {
		s.Pause = pause.Paused("The cluster is paused")
	}
	if s.Record != nil {
		return s
	}
	if asks := w.settings.ShouldEvacuate(v.vmi); asks && (owner.VMIUID != v.vmi.UID || owner.Host != v.vmi.Host) {
		owner = undo.Owner{VMIUID: v.vmi.UID, Host: v.vmi.Host, StartedAt: v1alpha1.NewInstant(w.now)}
	} else if !changed {
		return nil
	}
	var history record.History
	if last := w.records[v.name]; last != nil {
		history = record.History{*last}
	}
	s.Record = record.Draft(history.NextName(v.name), v1alpha1.EvacuationSpec{
		VMI: v1alpha1.Reference{Namespace: "tenant", Name: v.name, UID: owner.VMIUID}, Host: owner.Host, StartedAt: owner.StartedAt,
	})
	return s
}

func (w *world) fill(s *snapshot.Snapshot, v *vm, part snapshot.Part) {
	switch part {
	case snapshot.PartCluster:
		s.Cluster = w.cluster()
	case snapshot.PartPods:
		s.Pods = w.survey(v)
	case snapshot.PartNeighbours:
		s.Neighbours = map[string][]workload.Pod{}
		for _, pod := range w.pods() {
			s.Neighbours[pod.Node] = append(s.Neighbours[pod.Node], pod)
		}
	case snapshot.PartSuccessors:
		s.Successors = map[string][]workload.Pod{appNamespace: w.pods()}
	case snapshot.PartStorage:
		s.Storage = new(v.storage)
	case snapshot.PartReplacementVolumes:
		s.ReplacementVolumes = map[string][]workload.Volume{}
		for _, other := range w.all() {
			if other.node != nil {
				s.ReplacementVolumes[other.node.Name] = other.storage.Volumes
			}
		}
	case snapshot.PartMigrations:
		s.Migrations = &snapshot.Migrations{Items: slices.Clone(v.migrations)}
	case snapshot.PartStarting:
		s.Starting = w.vmisByName()
	case snapshot.PartPoolVMIs:
		s.Cluster.VMIs = w.memberVMIs()
	case snapshot.PartVM:
		if s.VM = new(v.disks); v.vmi != nil {
			s.VM.RunStrategy = kubevirtv1.RunStrategyAlways
		}
	case snapshot.PartVMILabels:
		s.VMILabels = map[string]string{}
	case snapshot.PartHost:
		s.Host = &snapshot.Host{Readable: w.host.Readable, Down: w.host.Readable && w.host.Down}
	case snapshot.PartHeartbeat:
		if s.Heartbeat = (&snapshot.Heartbeat{Unreadable: w.leasesForbidden}); !w.leasesForbidden {
			s.Heartbeat.Last = w.heartbeat(v)
		}
	}
}

func (w *world) vmisByName() map[string]*vmi.VMI {
	vmis := map[string]*vmi.VMI{}
	for _, v := range w.all() {
		if vmis[v.name] = nil; v.vmi != nil {
			vmis[v.name] = v.vmi.DeepCopy()
		}
	}
	return vmis
}

// memberVMIs leaves out the missing VMI of a node that has no Machine, as the observer does.
func (w *world) memberVMIs() map[string]*vmi.VMI {
	vmis := w.vmisByName()
	maps.DeleteFunc(vmis, func(name string, instance *vmi.VMI) bool { return instance == nil && w.vms[name].machine == nil })
	return vmis
}

func (w *world) cluster() *snapshot.Cluster {
	cluster := &snapshot.Cluster{}
	if w.set != nil {
		cluster.Sets = append(cluster.Sets, *w.set)
	}
	for _, v := range w.all() {
		if e := w.openRecord(v); e != nil {
			cluster.Records = append(cluster.Records, *e.DeepCopy())
		} else if w.settings.ShouldEvacuate(v.vmi) {
			cluster.WithoutRecord = append(cluster.WithoutRecord, v.name)
		}
		if e := w.records[v.name]; e != nil && e.HoldsOthers() {
			cluster.CutOffs = append(cluster.CutOffs, *e.DeepCopy())
		}
		if v.machine != nil {
			cluster.Machines = append(cluster.Machines, *v.machine.DeepCopy())
		}
		if v.node != nil {
			cluster.Nodes = append(cluster.Nodes, *v.node.DeepCopy())
		}
	}
	return cluster
}

func (w *world) think(v *vm, next decide.Func) *intention {
	s := w.observe(v)
	if s == nil {
		return nil
	}
	for {
		decision := next(s, w.now)
		if decision.Needs == "" {
			return &intention{vm: v, snapshot: s, Decision: decision}
		}
		w.fill(s, v, decision.Needs)
	}
}

// carryOut reports whether it changed anything. Like an API server, it refuses a write whose precondition fails.
func (w *world) carryOut(i *intention) bool {
	if i.Step == nil {
		return w.store(i)
	}
	if w.refuses != nil && w.refuses(i.Step) {
		i.Status = decide.Blocked(i.snapshot.Record, i.Status, v1alpha1.ReasonStepFailed, "a webhook says no", w.now)
		return w.store(i)
	}
	changed := w.perform(i.vm, i.Step)
	return i.Status.Blocker != nil && w.store(i) || changed
}

func (w *world) store(i *intention) bool {
	seen, stored := i.snapshot.Record, w.records[i.vm.name]
	if record.Stored(seen) && (stored == nil || stored.ResourceVersion != seen.ResourceVersion) ||
		!record.Stored(seen) && stored != nil && (stored.Name == seen.Name || !stored.Status.Phase.Finished()) ||
		equality.Semantic.DeepEqual(seen.Status, i.Status) {
		return false
	}
	stored = seen.DeepCopy()
	stored.Status = i.Status
	w.touch(stored)
	w.records[i.vm.name] = stored
	return true
}

func (w *world) perform(v *vm, s step.Step) bool {
	switch s := s.(type) {
	case step.PatchNode:
		return w.ifCurrent(s.Before, func(target *vm) { target.node = s.After.DeepCopy(); w.touch(target.node) })
	case step.UpdateMachine:
		return w.ifCurrent(s.Before, func(target *vm) { target.machine = s.After.DeepCopy(); w.touch(target.machine) })
	case step.SetNodeCondition:
		return w.ifCurrent(s.Node, func(target *vm) {
			target.node.Status.Conditions = withoutCondition(target.node, v1alpha1.NodeEvacuating)
			if s.Condition != nil {
				target.node.Status.Conditions = append(target.node.Status.Conditions, *s.Condition)
			}
			w.touch(target.node)
		})
	case step.DeleteMachine:
		return w.ifCurrent(s.Machine, func(target *vm) { w.terminate(target.machine) })
	case step.DeleteVMI:
		return w.ifCurrent(s.VMI, func(target *vm) { w.terminate(target.vmi) })
	case step.EvictPods:
		return w.stopPods(v, s.Pods, w.mayEvict)
	case step.DeletePods:
		return w.stopPods(v, s.Pods, func(workload.Pod) bool { return true })
	case step.PatchPod:
		i := slices.IndexFunc(v.pods, func(pod workload.Pod) bool { return pod.Object == s.Before })
		if i >= 0 {
			v.pods[i].Object, v.pods[i].Surged = s.After, undo.SurgedOf(s.After)
		}
		return i >= 0
	case step.CreateMigration:
		if slices.ContainsFunc(v.migrations, func(m snapshot.Migration) bool { return m.Name == s.Name || !m.Ended() }) {
			return false
		}
		v.migrations = append(v.migrations, snapshot.Migration{Name: s.Name, Ours: true})
		return true
	case step.AbortMigration:
		i := slices.IndexFunc(v.migrations, func(m snapshot.Migration) bool { return m.Name == s.Name })
		if i >= 0 {
			v.migrations[i].Aborting = true
		}
		return i >= 0
	default:
		panic(fmt.Sprintf("the model does not know the step %T", s))
	}
}

// ifCurrent relies on resource versions being unique in the whole world.
func (w *world) ifCurrent(seen metav1.Object, write func(*vm)) bool {
	version := seen.GetResourceVersion()
	for _, v := range w.all() {
		if v.node != nil && v.node.ResourceVersion == version || v.machine != nil && v.machine.ResourceVersion == version || v.vmi != nil && v.vmi.ResourceVersion == version {
			write(v)
			return true
		}
	}
	return false
}

func (w *world) stopPods(v *vm, pods []workload.Pod, allowed func(workload.Pod) bool) (changed bool) {
	for i := range v.pods {
		pod := &v.pods[i]
		if !pod.Terminating && slices.ContainsFunc(pods, func(named workload.Pod) bool { return named.Name == pod.Name }) && allowed(*pod) {
			changed, pod.Terminating, pod.GraceEnds = true, true, w.now.Add(gracePeriod)
		}
	}
	return changed
}

// maxRounds is far more than the longest run of decisions with no help from the world.
const maxRounds = 200

// reconcile runs until every evacuation waits, and panics if that never happens.
func (w *world) reconcile(carryOut func(*intention) bool) {
	for range maxRounds {
		changed := false
		for _, v := range w.all() {
			if i := w.think(v, decide.Next); i != nil {
				changed = carryOut(i) || changed
			}
		}
		if !changed {
			return
		}
	}
	panic("the operator does not stop writing")
}

// live lets the operator and every other controller run for some rounds of a few seconds each.
func (w *world) live(rounds int, carryOut func(*intention) bool) {
	for range rounds {
		w.reconcile(carryOut)
		w.now = w.now.Add(3 * time.Second)
		for _, v := range w.all() {
			w.boot(v)
			w.reap(v)
			w.runMigration(v, true)
		}
		w.runSet()
		w.startPods(func() bool { return true })
		w.recreatePods()
		w.schedulePods(func(int) int { return 0 })
	}
	w.reconcile(carryOut)
}
