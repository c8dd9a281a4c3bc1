package watcher

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// These public names are repeated here, because this package imports nothing of the operator.
const (
	Group                  = "evacuator.dev"
	PausedAnnotation       = Group + "/paused"
	RequestAnnotation      = Group + "/request"
	AcknowledgedAnnotation = Group + "/acknowledged"
	NoScaleDownAnnotation  = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

	statusAnnotation  = Group + "/status"
	surgedAnnotation  = Group + "/surged"
	podHashLabel      = "pod-template-hash"
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
)

// User is the user cluster at one moment, with its Machines wherever those are. Objects are by name, and must not be changed.
type User struct {
	MachineAPI

	Namespaces  map[string]*corev1.Namespace
	Nodes       map[string]*corev1.Node
	Pods        map[string]*corev1.Pod
	Evacuations map[string]*Evacuation
	// Policies are named after the pool that they govern.
	Policies map[string]*Policy

	AppDeployments, StatefulSets map[string]*Workload
	DisruptionBudgets            map[string]*policyv1.PodDisruptionBudget
	Volumes                      map[string]*corev1.PersistentVolume
}

// Infra is the infra cluster at one moment.
type Infra struct {
	VMIs       map[string]*kubevirtv1.VirtualMachineInstance
	Migrations map[string]*kubevirtv1.VirtualMachineInstanceMigration
}

// Evacuation has the fields of an Evacuation that the watcher reads.
type Evacuation struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		VMI struct {
			Name string
			UID  types.UID
		}
		Host      string
		StartedAt metav1.Time
	}
	Status struct {
		Phase, Outcome     string
		Strategy           string
		Blocker            struct{ Reason, Message string }
		Conditions         []metav1.Condition
		Deadline           *metav1.Time
		PausedSince        *metav1.Time
		PausedMilliseconds int64
		Steps              []struct{ Name string }
		Workloads          []struct{ Kind, State string }
	}
}

// Policy has the fields of an EvacuationPolicy that the watcher reads.
type Policy struct {
	Spec struct {
		Strategies       []string
		MaxUnavailable   intstr.IntOrString
		Notice, Deadline metav1.Duration
		OnDeadline       string
		Drain            struct {
			LocalVolumes    string
			PodReadyTimeout metav1.Duration
		}
	}
}

// mayShrinkPool reports whether the policy lets a node go before another has come.
func (p *Policy) mayShrinkPool() bool {
	return slices.Contains(p.Spec.Strategies, "Delete") || slices.Contains(p.Spec.Strategies, "Restart")
}

// Workload has the fields of a Deployment or StatefulSet that the watcher reads.
type Workload struct {
	Spec struct{ Replicas int }
}

// Finished reports whether the Evacuation has ended.
func (r *Evacuation) Finished() bool { return final(r.Status.Phase) }

func (r *Evacuation) forceHasBegun() bool {
	return slices.Contains(r.Status.Steps, struct{ Name string }{"Forced"})
}

func (r *Evacuation) pausedFor() time.Duration {
	return time.Duration(r.Status.PausedMilliseconds) * time.Millisecond
}

func final(phase string) bool { return phase == "Succeeded" || phase == "Cancelled" }

// Marked reports whether a VMI is marked for the host that it is on.
func Marked(vmi *kubevirtv1.VirtualMachineInstance) bool {
	return vmi != nil && vmi.Status.NodeName != "" && vmi.Status.EvacuationNodeName == vmi.Status.NodeName
}

// Requested reports whether a VMI has a request that names it and the host that it is on.
func Requested(vmi *kubevirtv1.VirtualMachineInstance) bool {
	if vmi == nil {
		return false
	}
	request := decode[struct{ VMIUID, Host string }]([]byte(vmi.Annotations[RequestAnnotation]))
	return request.Host != "" && request.Host == vmi.Status.NodeName && request.VMIUID == string(vmi.UID)
}

// Asked reports whether a VMI is marked or requested.
func Asked(vmi *kubevirtv1.VirtualMachineInstance) bool { return Marked(vmi) || Requested(vmi) }

// unschedulable reports whether the scheduler has found no host for a VMI.
func unschedulable(vmi *kubevirtv1.VirtualMachineInstance) bool {
	return slices.ContainsFunc(vmi.Status.Conditions, func(c kubevirtv1.VirtualMachineInstanceCondition) bool {
		return c.Reason == corev1.PodReasonUnschedulable
	})
}

// Shown returns the phase and the reason that a VMI's status annotation shows to the infra admin.
func Shown(vmi *kubevirtv1.VirtualMachineInstance) (shown struct{ Phase, Reason string }) {
	if vmi != nil {
		_ = json.Unmarshal([]byte(vmi.Annotations[statusAnnotation]), &shown) // What cannot be read shows nothing.
	}
	return shown
}

// PoolOf returns the name of an object's pool.
func PoolOf(object metav1.Object) string { return object.GetLabels()[fixture.PoolLabel] }

// GuestOf returns the name of a Node's VMI as the lab knows it, not as the operator would derive it.
func GuestOf(node *corev1.Node) string { return node.Annotations[simulator.GuestOf] }

func isControlPlane(node *corev1.Node) bool {
	return node != nil && metav1.HasLabel(node.ObjectMeta, controlPlaneLabel)
}

// workloadOf returns the name of a pod's Deployment or StatefulSet as the fixture knows it, or "".
func workloadOf(pod *corev1.Pod) string { return pod.Labels[fixture.AppLabel] }

// NodeOf returns a VMI's Node, or nil.
func (u User) NodeOf(vmi string) *corev1.Node {
	for _, node := range u.Nodes {
		if GuestOf(node) == vmi {
			return node
		}
	}
	return nil
}

// Serves reports whether a VMI's Node takes pods and is not about to go.
func (u User) Serves(vmi string) bool {
	node, machine := u.NodeOf(vmi), u.Machines[vmi]
	return node != nil && harness.Serves(node) && (machine == nil || machine.DeletionTimestamp == nil)
}

// down reports whether a VMI's Node is not Ready, although nobody has begun to take it out of service.
func (u User) down(vmi string) bool {
	node, machine := u.NodeOf(vmi), u.Machines[vmi]
	return node != nil && !kubelet.NodeReady(node) && !node.Spec.Unschedulable && (machine == nil || machine.DeletionTimestamp == nil)
}

func (u User) anyDown(pool string) bool {
	for _, node := range u.Nodes {
		if PoolOf(node) == pool && u.down(GuestOf(node)) {
			return true
		}
	}
	return false
}

// runs reports whether the boot that a Node last reported is still going on. In the lab, a boot ID is the VMI's UID.
func (i Infra) runs(node *corev1.Node) bool {
	vmi := i.VMIs[GuestOf(node)]
	return vmi != nil && string(vmi.UID) == node.Status.NodeInfo.BootID
}

// LacksHost reports whether the scheduler has found no host for one of the pool's VMIs.
func (i Infra) LacksHost(pool string) bool {
	for _, vmi := range i.VMIs {
		if PoolOf(vmi) == pool && unschedulable(vmi) {
			return true
		}
	}
	return false
}

// Serving returns the sorted names of a pool's VMIs that serve.
func (u User) Serving(pool string) []string {
	var vmis []string
	for _, node := range u.Nodes {
		if PoolOf(node) == pool && u.Serves(GuestOf(node)) {
			vmis = append(vmis, GuestOf(node))
		}
	}
	slices.Sort(vmis)
	return vmis
}

// Size returns the replicas of a pool's deployment or set, or else the number of the pool's Nodes.
func (u User) Size(pool string) (size int) {
	if scaler := u.scaler(pool); scaler != nil {
		return scaler.Spec.Replicas
	}
	for _, node := range u.Nodes {
		if PoolOf(node) == pool {
			size++
		}
	}
	return size
}

// EvacuationsOf returns a pool's Evacuations in the order of their names. A VMI's name begins with its pool's.
func (u User) EvacuationsOf(pool string) []*Evacuation {
	var evacuations []*Evacuation
	for _, evacuation := range u.Evacuations {
		if strings.HasPrefix(evacuation.Spec.VMI.Name, pool+"-") {
			evacuations = append(evacuations, evacuation)
		}
	}
	slices.SortFunc(evacuations, func(a, b *Evacuation) int { return strings.Compare(a.Name, b.Name) })
	return evacuations
}

// OpenEvacuationOf returns nil if the VMI has no Evacuation that is open.
func (u User) OpenEvacuationOf(vmi string) *Evacuation {
	for _, evacuation := range u.Evacuations {
		if evacuation.Spec.VMI.Name == vmi && !evacuation.Finished() {
			return evacuation
		}
	}
	return nil
}

// replicasOf returns 0 for a name that is no workload's.
func (u User) replicasOf(workload string) int {
	return cmp.Or(u.AppDeployments[workload], u.StatefulSets[workload], &Workload{}).Spec.Replicas
}

func (u User) podsOf(workload string) []*corev1.Pod {
	return u.unfinishedPods(func(pod *corev1.Pod) bool { return workloadOf(pod) == workload })
}

func (u User) podsOn(node *corev1.Node) []*corev1.Pod {
	return u.unfinishedPods(func(pod *corev1.Pod) bool { return node != nil && pod.Spec.NodeName == node.Name })
}

// unfinishedPods returns those that match, in the order of their names.
func (u User) unfinishedPods(matches func(*corev1.Pod) bool) (pods []*corev1.Pod) {
	for _, name := range slices.Sorted(maps.Keys(u.Pods)) {
		if pod := u.Pods[name]; !kubelet.PodFinished(pod) && matches(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}
