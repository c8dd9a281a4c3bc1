package world

import (
	"slices"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// This file is machine-controller.

const (
	hashLabel, hash        = "machine-template-hash", "1234"
	setName                = Pool + "-" + hash
	deleteFirstAnnotation  = "cluster.k8s.io/delete-machine"
	skipEvictionAnnotation = "kubermatic.io/skip-eviction"
)

func (w *World) createPool() {
	if w.shape.ControlPlane {
		for range w.shape.Nodes {
			w.createVM(w.newName(Pool))
		}
		return
	}
	deployment := &machinev1.MachineDeployment{ObjectMeta: inPool(metav1.NamespaceSystem, Pool)}
	deployment.Spec.Replicas = new(int32(w.shape.Nodes))
	w.User.Create(deployment)
	set := &machinev1.MachineSet{ObjectMeta: inPool(metav1.NamespaceSystem, setName)}
	set.OwnerReferences, set.Spec.Replicas, set.Spec.Selector.MatchLabels = controlledBy(deployment), deployment.Spec.Replicas, map[string]string{hashLabel: hash}
	w.User.Create(set)
}

// ScaleUp adds a node to a pool of Machines.
func (w *World) ScaleUp() {
	if deployment := Get[machinev1.MachineDeployment](w.User, Pool); deployment != nil {
		replicas := new(*deployment.Spec.Replicas + 1)
		Edit(w.User, deployment, func(d *machinev1.MachineDeployment) { d.Spec.Replicas = replicas })
		Edit(w.User, Get[machinev1.MachineSet](w.User, setName), func(s *machinev1.MachineSet) { s.Spec.Replicas = replicas })
	}
}

func controlledBy(owner client.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())}
}

// runSet counts the Machines that it selects and that are not being deleted. It deletes annotated ones first, and then any.
func (w *World) runSet() {
	set := Get[machinev1.MachineSet](w.User, setName)
	if set == nil {
		return
	}
	counted := slices.DeleteFunc(All[machinev1.Machine](w.User), func(m *machinev1.Machine) bool { return m.DeletionTimestamp != nil || m.Labels[hashLabel] != hash })
	for range int(*set.Spec.Replicas) - len(counted) {
		machine := &machinev1.Machine{ObjectMeta: inPool(metav1.NamespaceSystem, w.newName(setName))}
		machine.Labels[hashLabel], machine.OwnerReferences = hash, controlledBy(set)
		w.User.Create(machine)
	}
	if len(counted) <= int(*set.Spec.Replicas) {
		return
	}
	if annotated := slices.DeleteFunc(slices.Clone(counted), func(m *machinev1.Machine) bool { return m.Annotations[deleteFirstAnnotation] == "" }); len(annotated) > 0 {
		counted = annotated
	}
	victim := Pick(w.Agenda, counted...)
	w.ScaledAway = append(w.ScaledAway, victim.Name)
	w.User.Delete(victim)
}

func (w *World) runMachines() {
	for _, machine := range All[machinev1.Machine](w.User) {
		vm, node := Get[kubevirtv1.VirtualMachine](w.Infra, machine.Name), Get[corev1.Node](w.User, machine.Name)
		switch {
		case machine.DeletionTimestamp != nil:
			w.tearDown(machine, vm, node)
		case vm == nil:
			Edit(w.User, machine, func(m *machinev1.Machine) { m.Finalizers = []string{"machine-delete-finalizer"} })
			w.createVM(machine.Name)
		case node != nil && machine.Status.NodeRef == nil:
			Edit(w.User, machine, func(m *machinev1.Machine) {
				m.Status.NodeRef = &corev1.ObjectReference{Kind: "Node", Name: node.Name, UID: node.UID}
			})
		}
	}
}

// tearDown drains the Node, and then deletes the VM, the Node and the Machine.
func (w *World) tearDown(machine *machinev1.Machine, vm *kubevirtv1.VirtualMachine, node *corev1.Node) {
	switch {
	case vm != nil && machine.Status.NodeRef != nil && w.drainsFirst(node) && !w.drain(node):
	case vm != nil:
		w.Infra.Delete(vm)
	case !w.takes("poll", machine, 0, 10*time.Second):
	case node != nil:
		w.User.Delete(node)
	default:
		Edit(w.User, machine, func(m *machinev1.Machine) { m.Finalizers = nil })
	}
}

// drainsFirst is false where the pods have nowhere to go, now or soon.
func (w *World) drainsFirst(node *corev1.Node) bool {
	return kubelet.NodeReady(node) && !metav1.HasAnnotation(node.ObjectMeta, skipEvictionAnnotation) &&
		(slices.ContainsFunc(All[corev1.Node](w.User), func(other *corev1.Node) bool { return other != node && !other.Spec.Unschedulable }) ||
			slices.ContainsFunc(All[machinev1.Machine](w.User), func(m *machinev1.Machine) bool { return m.Status.NodeRef == nil }))
}

func (w *World) drain(node *corev1.Node) (done bool) {
	if !node.Spec.Unschedulable {
		Edit(w.User, node, func(n *corev1.Node) { n.Spec.Unschedulable = true })
	}
	done = true
	for _, pod := range All[corev1.Pod](w.User) {
		if pod.Spec.NodeName == node.Name {
			done, _ = false, w.User.evict(pod) // A refusal is retried when the budget changes.
		}
	}
	return done
}
