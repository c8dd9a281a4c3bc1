package watcher

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// What a HostMaintenance puts on hosts and VMIs.
const (
	claimAnnotation   = Group + "/maintenance"
	plannedAnnotation = Group + "/planned"
	emptyLabel        = Group + "/empty"
	maintenanceReason = "HostMaintenance"
)

// Night is the infra cluster at one moment of a HostMaintenance. Objects are by name, and must not be changed.
type Night struct {
	Hosts        map[string]*corev1.Node
	VMIs         map[string]*kubevirtv1.VirtualMachineInstance
	Jobs         map[string]*batchv1.Job
	Maintenances map[string]*Maintenance
}

// Maintenance has the fields of a HostMaintenance that the watcher reads.
type Maintenance struct {
	Spec   struct{ MaxUnavailable int }
	Status struct {
		Phase string
		Hosts []MaintainedHost
	}
}

// MaintainedHost is a host's entry in the status of a Maintenance.
type MaintainedHost struct {
	Name, Phase, Reason string
	Skipped             struct{ Count int }
	Moves               []Move
}

// Move is an entry of a host's history.
type Move struct {
	VM, Outcome string
	Count       int
}

// NightWatcher follows one HostMaintenance with its hosts, their VMs and its Jobs. Its methods are safe for concurrent use.
type NightWatcher struct {
	history history[Night]
	// firstRevision is the cluster's revision at the start.
	firstRevision int64
}

// StartNight follows the objects with the selector's labels until the context ends. Call it before the HostMaintenance is created.
func StartNight(ctx context.Context, infra dynamic.Interface, selector string) (*NightWatcher, error) {
	w := &NightWatcher{history: history[Night]{selector: selector}}
	ours := schema.GroupVersion{Group: Group, Version: "v1alpha1"}
	add(&w.history, infra.Resource(corev1.SchemeGroupVersion.WithResource("nodes")), func(n *Night) *map[string]*corev1.Node { return &n.Hosts })
	add(&w.history, infra.Resource(kubevirtv1.GroupVersion.WithResource("virtualmachineinstances")),
		func(n *Night) *map[string]*kubevirtv1.VirtualMachineInstance { return &n.VMIs })
	add(&w.history, infra.Resource(batchv1.SchemeGroupVersion.WithResource("jobs")), func(n *Night) *map[string]*batchv1.Job { return &n.Jobs })
	add(&w.history, infra.Resource(ours.WithResource("hostmaintenances")), func(n *Night) *map[string]*Maintenance { return &n.Maintenances })
	w.history.follow(ctx)

	err := w.history.catchUp(ctx)
	moments := w.history.replay()
	w.firstRevision = moments[len(moments)-1].revision
	return w, err
}

// Now returns the latest state that has been seen.
func (w *NightWatcher) Now() Night { return w.history.now() }

// states returns every state from the start until the call.
func (w *NightWatcher) states(ctx context.Context) ([]Night, error) {
	err := w.history.catchUp(ctx)
	moments := w.history.replay()
	var states []Night
	for _, m := range moments[len(moments.until(w.firstRevision))-1:] {
		states = append(states, m.state)
	}
	return states, err
}

// Violations returns each breach of an invariant so far.
func (w *NightWatcher) Violations(ctx context.Context) ([]string, error) {
	states, err := w.states(ctx)
	return checkNight(states), err
}

// Leftovers returns what is still there of a HostMaintenance that has been deleted.
func (w *NightWatcher) Leftovers(ctx context.Context) error {
	states, err := w.states(ctx)
	return errors.Join(err, leftoversOfNight(states[0], states[len(states)-1]))
}

func leftoversOfNight(first, last Night) error {
	var errs []error
	left := func(format string, args ...any) { errs = append(errs, fmt.Errorf(format, args...)) }
	for name := range last.Maintenances {
		left("HostMaintenance %s still exists", name)
	}
	for name := range last.Jobs {
		left("Job %s still exists", name)
	}
	for name, host := range last.Hosts {
		if host.Spec.Unschedulable && !first.cordoned(name) {
			left("host %s is still cordoned", name)
		}
		if signs := SignsOfMaintenance(host); len(signs) > 0 {
			left("host %s still has %v", name, signs)
		}
	}
	for name, vmi := range last.VMIs {
		for _, key := range []string{RequestAnnotation, plannedAnnotation} {
			if metav1.HasAnnotation(vmi.ObjectMeta, key) {
				left("VMI %s still has %s", name, key)
			}
		}
	}
	return errors.Join(errs...)
}

// SignsOfMaintenance returns the labels, annotations, taints and conditions that Evacuator has put on a host or on a tenant's Node.
func SignsOfMaintenance(node *corev1.Node) []string {
	signs := slices.Concat(evacuatorKeysOnNode(node), evacuatorKeys(maps.Keys(node.Labels)))
	for _, condition := range node.Status.Conditions {
		if condition.Reason == maintenanceReason && condition.Status == corev1.ConditionTrue {
			signs = append(signs, string(condition.Type))
		}
	}
	return signs
}

// Maintenance returns the one that is followed, or an empty one while there is none.
func (n Night) Maintenance() *Maintenance {
	for _, m := range n.Maintenances {
		return m
	}
	return &Maintenance{}
}

func (n Night) cordoned(host string) bool {
	return n.Hosts[host] != nil && n.Hosts[host].Spec.Unschedulable
}

// vmsOn returns the VMIs that have been given the host and have not ended, in the order of their names.
func (n Night) vmsOn(host string) (vmis []*kubevirtv1.VirtualMachineInstance) {
	for _, name := range slices.Sorted(maps.Keys(n.VMIs)) {
		if vmi := n.VMIs[name]; vmi.Status.NodeName == host && !vmi.IsFinal() {
			vmis = append(vmis, vmi)
		}
	}
	return vmis
}
