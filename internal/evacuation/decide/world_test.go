package decide_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	oldHost, newHost = "host-7", "host-8"
	gracePeriod      = 30 * time.Second
	templateHash     = "1234"
	controlPlane     = "node-role.kubernetes.io/control-plane"
)

// world is a model of both clusters with one pool. Its controllers act only when
// a test tells them to, so that any order of events can be played.
type world struct {
	now      time.Time
	serial   int
	settings snapshot.Settings
	policies []v1alpha1.EvacuationPolicy
	paused   bool

	// These are nil for a pool without Machines.
	set        *machine.Set
	deployment *machine.Deployment

	vms     map[string]*vm
	records map[string]*v1alpha1.Evacuation // the latest of each VMI

	apps []*app
	// unscheduled are the pods that have no node yet.
	unscheduled []workload.Pod

	migratable bool
	nodeLabels map[string]string
	// quotaFull keeps the set from creating Machines, and hostsFull keeps them from booting.
	quotaFull, hostsFull, pdbBlocks bool
	// infraLacks keeps the pods of new VMIs and the target pods of migrations from starting.
	infraLacks lack
	// host is what the operator can read of the old host, and leasesForbidden keeps it from seeing heartbeats.
	host            snapshot.Host
	leasesForbidden bool
	// migrationCutsOff silences a guest that migrates, and movesChangeAddress gives a new address to one that migrates or restarts.
	migrationCutsOff, movesChangeAddress bool
	// queueFull keeps migrations Pending.
	queueFull bool
	// refuses is an API server or a webhook that refuses a step.
	refuses func(step.Step) bool
	// scaledAway are the Machines that the set has deleted.
	scaledAway []string
}

type lack string

const (
	lacksNothing lack = ""
	lacksHosts   lack = "hosts"
	lacksQuota   lack = "quota"
)

// vm is all the objects of one name.
type vm struct {
	name       string
	vmi        *vmi.VMI
	machine    *machine.Machine
	node       *corev1.Node
	pods       []workload.Pod
	migrations []snapshot.Migration
	storage    snapshot.Storage
	disks      snapshot.VM
	// joined is true once the current VMI's kubelet has registered.
	joined  bool
	address string
	// cutOffAt is when its heartbeats stopped, if they have.
	cutOffAt time.Time
}

type poolShape struct {
	size                               int
	machines, controlPlane, migratable bool
}

func newWorld(shape poolShape, policy *v1alpha1.EvacuationPolicySpec) *world {
	w := &world{
		now: time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC), // a Monday
		vms: map[string]*vm{}, records: map[string]*v1alpha1.Evacuation{}, migratable: shape.migratable,
	}
	if policy != nil {
		w.policies = []v1alpha1.EvacuationPolicy{{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: *policy}}
	}
	if shape.controlPlane {
		w.nodeLabels = map[string]string{controlPlane: ""}
	}
	if shape.machines {
		w.deployment = &machine.Deployment{ObjectMeta: w.meta("workers")}
		w.set = &machine.Set{ObjectMeta: w.meta("workers-1234")}
		w.set.DeploymentUID, w.set.SelectsBy = w.deployment.UID, machine.Label{Key: machine.TemplateHashLabel, Value: templateHash}
		w.scale(shape.size)
	}
	for range shape.size {
		v := w.addVM()
		w.boot(v)
		v.vmi.Host = oldHost
		v.pods = []workload.Pod{{NamespacedName: types.NamespacedName{Namespace: "shop", Name: "web-" + v.name}}}
	}
	return w
}

func (w *world) meta(name string) metav1.ObjectMeta {
	w.serial++
	return metav1.ObjectMeta{
		Name: name, UID: types.UID("uid-" + strconv.Itoa(w.serial)), ResourceVersion: strconv.Itoa(w.serial),
		CreationTimestamp: metav1.NewTime(w.now).Rfc3339Copy(),
	}
}

// touch gives a changed object a new resource version.
func (w *world) touch(object metav1.Object) {
	w.serial++
	object.SetResourceVersion(strconv.Itoa(w.serial))
}

func (w *world) terminate(object metav1.Object) {
	object.SetDeletionTimestamp(new(metav1.NewTime(w.now)))
	w.touch(object)
}

func (w *world) all() []*vm {
	var vms []*vm
	for _, name := range slices.Sorted(maps.Keys(w.vms)) {
		vms = append(vms, w.vms[name])
	}
	return vms
}

func (w *world) addVM() *vm {
	v := &vm{name: fmt.Sprintf("vm%02d", len(w.vms)+1)}
	if w.set != nil {
		v.machine = &machine.Machine{ObjectMeta: w.meta(v.name)}
		v.machine.Namespace = metav1.NamespaceSystem
		v.machine.VMIName, v.machine.MachineSetUID, v.machine.Labels = v.name, w.set.UID, map[string]string{w.set.SelectsBy.Key: w.set.SelectsBy.Value}
	}
	w.startVMI(v)
	w.vms[v.name] = v
	return v
}

func (w *world) startVMI(v *vm) {
	v.vmi = &vmi.VMI{
		ObjectMeta: w.meta(v.name), Host: newHost, Phase: kubevirtv1.Running, HasVM: true,
		EvictionStrategy: kubevirtv1.EvictionStrategyExternal, Migratable: w.migratable,
	}
	v.vmi.Namespace, v.joined, v.migrations = "tenant", false, nil
}

func (w *world) boot(v *vm) {
	if v.vmi == nil || v.vmi.DeletionTimestamp != nil || v.joined {
		return
	}
	if w.schedule(v); w.hostsFull || w.infraLacks != lacksNothing {
		return
	}
	if v.node == nil {
		v.node = &corev1.Node{ObjectMeta: w.meta("node-" + v.name)}
		v.node.Labels, v.node.Spec.ProviderID = maps.Clone(w.nodeLabels), "kubevirt://"+v.name
		v.node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}
	}
	if v.machine != nil {
		v.machine.NodeName = v.node.Name
		w.touch(v.machine)
	}
	w.address(v)
	v.joined, v.node.Status.NodeInfo.BootID = true, "boot-"+string(v.vmi.UID)
	w.setReady(v, true)
}

func (w *world) address(v *vm) {
	if v.node == nil {
		return
	}
	if w.touch(v.node); v.address == "" || w.movesChangeAddress {
		v.address = fmt.Sprintf("2001:db8::%x", w.serial)
	}
	v.node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: v.address}}
}

// heartbeat is by a guest clock that is an hour fast.
func (w *world) heartbeat(v *vm) time.Time {
	return cmp.Or(v.cutOffAt, w.now).Truncate(2 * time.Second).Add(time.Hour)
}

// schedule writes on a VMI that has not booted what it lacks.
func (w *world) schedule(v *vm) {
	if v.vmi != nil && !v.joined {
		v.vmi.Unschedulable, v.vmi.OverQuota = w.infraLacks == lacksHosts, w.infraLacks == lacksQuota
	}
}

func (w *world) setReady(v *vm, ready bool) {
	if v.node == nil || ready && !v.joined {
		return
	}
	condition := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(w.now)}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	v.node.Status.Conditions = append(withoutCondition(v.node, corev1.NodeReady), condition)
	w.touch(v.node)
}

func withoutCondition(n *corev1.Node, unwanted corev1.NodeConditionType) []corev1.NodeCondition {
	return slices.DeleteFunc(slices.Clone(n.Status.Conditions), func(c corev1.NodeCondition) bool { return c.Type == unwanted })
}

func (w *world) mark(v *vm, marked bool) {
	if v.vmi == nil {
		return
	}
	if v.vmi.Mark = ""; marked {
		v.vmi.Mark = v.vmi.Host
	}
	w.touch(v.vmi)
}

func (w *world) scale(replicas int) {
	w.deployment.Replicas, w.set.Replicas = replicas, replicas
}

func (w *world) size() int {
	if w.set == nil {
		return len(w.vms)
	}
	return w.set.Replicas
}

func (w *world) counted() []*vm {
	return slices.DeleteFunc(w.all(), func(v *vm) bool {
		return v.machine == nil || v.machine.DeletionTimestamp != nil || v.machine.Labels[w.set.SelectsBy.Key] != templateHash
	})
}

// runSet is the MachineSet controller. Among Machines of equal priority it makes the worst choice: the oldest.
func (w *world) runSet() {
	if w.set == nil {
		return
	}
	for len(w.counted()) < w.size() && !w.quotaFull {
		w.addVM()
	}
	for counted := w.counted(); len(counted) > w.size(); counted = w.counted() {
		victim := counted[max(0, slices.IndexFunc(counted, func(v *vm) bool {
			return v.machine.DeleteFirst || v.machine.Failed
		}))]
		w.terminate(victim.machine)
		w.scaledAway = append(w.scaledAway, victim.name)
	}
}

// reap takes the next step of a deletion, as the kubelet, KubeVirt and machine-controller would.
func (w *world) reap(v *vm) {
	v.pods = slices.DeleteFunc(v.pods, func(pod workload.Pod) bool { return pod.Terminating })
	switch deleting := v.machine != nil && v.machine.DeletionTimestamp != nil; {
	case w.host.Down && v.vmi != nil && v.vmi.Host == oldHost:
		if deleting && v.vmi.DeletionTimestamp == nil {
			w.terminate(v.vmi)
		}
	case deleting && v.vmi == nil:
		v.machine, v.node, v.pods = nil, nil, nil
	case deleting && w.pdbBlocks && len(v.pods) > 0 && v.node != nil && v.node.Annotations[machinecontroller.SkipEvictionAnnotation] == "":
	case deleting:
		v.vmi, v.pods, v.joined = nil, nil, false
	case v.vmi != nil && v.vmi.DeletionTimestamp != nil:
		w.startVMI(v) // Its Node stays Ready for now.
	}
}

// runMigration takes each of the VM's migrations one phase on.
func (w *world) runMigration(v *vm, succeeds bool) {
	if v.vmi == nil {
		return
	}
	for i := range v.migrations {
		migration := &v.migrations[i]
		waits := !migration.Aborting && migration.Phase != kubevirtv1.MigrationRunning
		hasNoTarget := waits && migration.Phase != kubevirtv1.MigrationScheduling
		migration.OverQuota = false
		switch {
		case migration.Ended():
		case hasNoTarget && w.queueFull:
			migration.Phase = kubevirtv1.MigrationPending
		case hasNoTarget && w.infraLacks == lacksQuota:
			migration.Phase, migration.OverQuota = kubevirtv1.MigrationPending, true
		case waits && w.infraLacks == lacksHosts && succeeds:
			migration.Phase = kubevirtv1.MigrationScheduling
		case waits && w.infraLacks == lacksHosts:
			migration.Phase = kubevirtv1.MigrationFailed
		case waits:
			migration.Phase, v.vmi.Migrating = kubevirtv1.MigrationRunning, true
		case migration.Aborting || !succeeds:
			migration.Phase, v.vmi.Migrating = kubevirtv1.MigrationFailed, false
		default:
			migration.Phase, v.vmi.Migrating = kubevirtv1.MigrationSucceeded, false
			v.vmi.Host, v.vmi.Mark, v.vmi.MigratedAt = v.vmi.Host+"+", "", w.now
			if w.address(v); w.migrationCutsOff {
				v.cutOffAt = w.now
			}
		}
	}
	v.migrations = slices.DeleteFunc(v.migrations, func(m snapshot.Migration) bool { return m.Aborting && m.Ended() })
	w.touch(v.vmi)
}

// serves is the truth, which the Node's readiness may lag.
func (v *vm) serves() bool {
	return v.vmi != nil && v.node != nil && v.joined && v.vmi.DeletionTimestamp == nil && v.ready() && !v.node.Spec.Unschedulable &&
		(v.machine == nil || v.machine.DeletionTimestamp == nil)
}

func (v *vm) ready() bool {
	return slices.ContainsFunc(v.node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func (v *vm) marked() bool { return v.vmi != nil && v.vmi.Mark == v.vmi.Host }

func (w *world) serving() int {
	return len(slices.DeleteFunc(w.all(), func(v *vm) bool { return !v.serves() }))
}
