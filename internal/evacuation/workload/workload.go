package workload

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Ref names a workload: a Deployment, a StatefulSet, or whatever else controls pods.
type Ref struct {
	Kind, Namespace, Name string
}

// KindDeployment is the kind of a pod's workload if its ReplicaSet belongs to a Deployment.
const KindDeployment = "Deployment"

func (r Ref) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

// Compare orders workloads by namespace, name and kind.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name), cmp.Compare(r.Kind, other.Kind))
}

// Workload is a workload with all its pods, on whichever node they are.
type Workload struct {
	Ref
	Pods []Pod
	// Replicas is the number that it should have. It is nil for a kind that we cannot read.
	Replicas *int
	// Gone is true if the Deployment does not exist. Its ReplicaSet may, and so may keep the pods running.
	Gone bool
	// CanSurge is true for a Deployment of one replica that may run a second pod beside the first.
	CanSurge bool
}

// OnNode is what runs on a node.
type OnNode struct {
	// Evictable are all its pods except DaemonSet pods, static pods and those that a rule skips.
	Evictable []Pod
	// Holding are the running pods, evictable or not, that ask for the drain to wait.
	Holding []Pod
	// Workloads has the workload of each evictable pod that serves.
	Workloads map[Ref]*Workload
	// Attached are the volumes that must still detach. They are looked up only once the pods have left.
	Attached []string
	// Attachments are the names of their VolumeAttachments.
	Attachments []string
	// SkippedByRule is true if a rule of the Machine API keeps a pod out of Evictable.
	SkippedByRule bool
}

// ByWorkload yields the pods of each workload, in a fixed order. Bare pods come under the zero Ref.
func ByWorkload(pods []Pod) iter.Seq2[Ref, []Pod] {
	grouped := map[Ref][]Pod{}
	for _, pod := range pods {
		grouped[pod.Workload] = append(grouped[pod.Workload], pod)
	}
	return func(yield func(Ref, []Pod) bool) {
		for _, ref := range slices.SortedFunc(maps.Keys(grouped), Ref.Compare) {
			if !yield(ref, grouped[ref]) {
				return
			}
		}
	}
}

// Volume is a bound PersistentVolume that only some nodes can reach.
type Volume struct {
	Name  string
	Claim types.NamespacedName
	// Nodes is the volume's node affinity.
	Nodes *corev1.NodeSelector
	// OnNodeDisk is true if the data lives on the nodes that can reach it, and not in a zone's storage.
	OnNodeDisk bool
}

func (v Volume) String() string { return fmt.Sprintf("%s (claim %s)", v.Name, v.Claim) }

// ReachableFrom reports whether a pod on the node could use the volume.
func (v Volume) ReachableFrom(n *corev1.Node) bool {
	matches, _ := nodeaffinity.NewLazyErrorNodeSelector(v.Nodes).Match(n) // The API server has validated it.
	return matches
}

// UsedBy reports whether the pod mounts the volume.
func (v Volume) UsedBy(pod Pod) bool {
	return pod.Namespace == v.Claim.Namespace && slices.Contains(pod.Claims, v.Claim.Name)
}
