package harness

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// Subject selects by label what a Watcher follows. A kind whose labels are nil is not followed.
type Subject struct {
	// Nodes and Machines are those of a pool.
	Nodes, Machines client.MatchingLabels
	// Management is the cluster of the Machines if they are Cluster API's, and otherwise nil.
	Management client.WithWatch
	// Pods are those of one or more applications, in any namespace.
	Pods client.MatchingLabels
	// PodsNeeded is how many of them keep the application up. The default is one.
	PodsNeeded int
	// VMIs are those that the pods run on, and Infra is their cluster. With them, a pod counts as
	// ended as soon as its VM has, whatever its status still says.
	VMIs  client.MatchingLabels
	Infra client.WithWatch
}

// Report is what a tenant went through.
type Report struct {
	// FewestServing is the lowest number of Nodes that were Ready and schedulable.
	FewestServing int
	// MostBooting is the highest number of Machines that had no Node yet.
	MostBooting int
	// CreatedMachines and DeletedMachines are sorted names. A Machine counts as deleted once that has begun.
	CreatedMachines, DeletedMachines []string
	// FewestReadyPods is the lowest number of pods that were Ready and not shutting down.
	FewestReadyPods int
	// Downtime is for how long there were fewer such pods than needed.
	Downtime time.Duration
	// Workloads has a report for each application, by the name in its pods' fixture.AppLabel.
	Workloads map[string]WorkloadReport
}

// Watcher measures from outside what a tenant goes through.
type Watcher struct {
	catchUps []func(context.Context) error

	mu       sync.Mutex
	report   Report
	original map[string]bool // the Machines at the start
	deleted  map[string]bool // every Machine seen, and whether its deletion has begun
	pods     *podRecorder
}

// Watch measures until the context ends. The client's scheme must know the subject's kinds.
func Watch(ctx context.Context, user client.WithWatch, subject Subject) (*Watcher, error) {
	w := &Watcher{
		pods:    newPodRecorder(max(subject.PodsNeeded, 1)),
		report:  Report{FewestServing: math.MaxInt},
		deleted: map[string]bool{},
	}
	if err := follow(ctx, w, user, &corev1.NodeList{}, subject.Nodes, w.seeNodes); err != nil {
		return nil, err
	}
	if err := w.followMachines(ctx, user, subject); err != nil {
		return nil, err
	}
	if err := follow(ctx, w, user, &corev1.PodList{}, subject.Pods, w.pods.seePods); err != nil {
		return nil, err
	}
	if err := follow(ctx, w, subject.Infra, &kubevirtv1.VirtualMachineInstanceList{}, subject.VMIs, w.pods.seeVMIs); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Watcher) followMachines(ctx context.Context, user client.WithWatch, subject Subject) error {
	if subject.Management != nil {
		return follow(ctx, w, subject.Management, &clusterv1.MachineList{}, subject.Machines, func(machines []*clusterv1.Machine) {
			seeMachines(w, machines, func(machine *clusterv1.Machine) bool { return machine.Status.NodeRef.IsDefined() })
		})
	}
	return follow(ctx, w, user, &machinev1.MachineList{}, subject.Machines, func(machines []*machinev1.Machine) {
		seeMachines(w, machines, func(machine *machinev1.Machine) bool { return machine.Status.NodeRef != nil })
	})
}

func follow[T client.Object](ctx context.Context, w *Watcher, cluster client.WithWatch, kind client.ObjectList, labels client.MatchingLabels, see func([]T)) error {
	if labels == nil {
		return nil
	}
	follower, err := Follow(ctx, cluster, kind, func(objects []T) {
		w.mu.Lock()
		defer w.mu.Unlock()
		see(objects)
	}, labels)
	if err != nil {
		return fmt.Errorf("watching %T: %w", kind, err)
	}
	w.catchUps = append(w.catchUps, follower.CatchUp)
	return nil
}

// Report covers everything from the start until the call.
func (w *Watcher) Report(ctx context.Context) (Report, error) {
	for _, catchUp := range w.catchUps {
		if err := catchUp(ctx); err != nil {
			return Report{}, fmt.Errorf("catching up with the cluster: %w", err)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	report := w.report
	report.FewestReadyPods, report.Downtime = w.pods.all.fewest, w.pods.all.downtime()
	report.Workloads = w.pods.workloadReports()
	for _, name := range slices.Sorted(maps.Keys(w.deleted)) {
		if w.deleted[name] {
			report.DeletedMachines = append(report.DeletedMachines, name)
		}
		if !w.original[name] {
			report.CreatedMachines = append(report.CreatedMachines, name)
		}
	}
	return report, nil
}

// Serves reports whether a Node can take pods.
func Serves(node *corev1.Node) bool {
	return kubelet.NodeReady(node) && !node.Spec.Unschedulable && node.DeletionTimestamp == nil
}

// PodServes reports whether a pod is Ready and not shutting down.
func PodServes(pod *corev1.Pod) bool { return kubelet.PodReady(pod) && pod.DeletionTimestamp == nil }

func (w *Watcher) seeNodes(nodes []*corev1.Node) {
	w.report.FewestServing = min(w.report.FewestServing, Count(nodes, Serves))
}

func seeMachines[T client.Object](w *Watcher, machines []T, hasNode func(T) bool) {
	for name := range w.deleted {
		w.deleted[name] = true // unless it is still there
	}
	for _, machine := range machines {
		w.deleted[machine.GetName()] = machine.GetDeletionTimestamp() != nil
	}
	if w.original == nil {
		w.original = map[string]bool{}
		for _, machine := range machines {
			w.original[machine.GetName()] = true
		}
	}
	w.report.MostBooting = max(w.report.MostBooting, Count(machines, func(machine T) bool {
		return !hasNode(machine) && machine.GetDeletionTimestamp() == nil
	}))
}

// Count returns how many items match.
func Count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
