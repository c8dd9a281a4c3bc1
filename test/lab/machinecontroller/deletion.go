package machinecontroller

import (
	"context"
	"slices"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	skipEvictionAnnotation = "kubermatic.io/skip-eviction"
	skipEvictionAfter      = 2 * time.Hour
)

// tearDown drains the Node, then deletes the VM, then the Node. It waits neither
// for a replacement nor for volumes.
func (m *machines) tearDown(ctx context.Context, machine *machinev1.Machine, vm *kubevirtv1.VirtualMachine) (waiting bool, err error) {
	node, err := m.nodeOf(ctx, machine)
	if err != nil {
		return false, err
	}
	skip, err := m.skipsDrain(ctx, machine, node)
	if err != nil {
		return false, err
	}
	if !skip {
		if podsLeft, err := m.drain(ctx, node); podsLeft || err != nil {
			return true, err
		}
	}

	if controllerutil.ContainsFinalizer(machine, vmFinalizer) {
		if vm != nil {
			return false, m.Infra.Remove(ctx, vm) // its deletion triggers the next reconcile
		}
		return false, m.User.Change(ctx, machine, func() { controllerutil.RemoveFinalizer(machine, vmFinalizer) })
	}
	if !controllerutil.ContainsFinalizer(machine, nodeFinalizer) {
		return false, nil
	}
	if err := m.deleteNodes(ctx, machine); err != nil {
		return false, err
	}
	return false, m.User.Change(ctx, machine, func() { controllerutil.RemoveFinalizer(machine, nodeFinalizer) })
}

func (m *machines) skipsDrain(ctx context.Context, machine *machinev1.Machine, node *corev1.Node) (bool, error) {
	if !kubelet.NodeReady(node) ||
		metav1.HasAnnotation(node.ObjectMeta, skipEvictionAnnotation) ||
		time.Since(machine.DeletionTimestamp.Time) > skipEvictionAfter {
		return true, nil
	}

	// The drain is pointless if the pods have nowhere to go, now or soon.
	var nodes corev1.NodeList
	if err := m.User.List(ctx, &nodes); err != nil {
		return false, err
	}
	if slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return n.Name != node.Name && !n.Spec.Unschedulable }) {
		return false, nil
	}
	var all machinev1.MachineList
	if err := m.User.List(ctx, &all); err != nil {
		return false, err
	}
	return !slices.ContainsFunc(all.Items, func(other machinev1.Machine) bool { return other.Status.NodeRef == nil }), nil
}

func (m *machines) drain(ctx context.Context, node *corev1.Node) (podsLeft bool, err error) {
	if err := m.User.Change(ctx, node, func() { node.Spec.Unschedulable = true }); err != nil {
		return false, err
	}
	var pods corev1.PodList
	if err := m.User.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node.Name}); err != nil {
		return false, err
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if staysOnNode(pod) {
			continue
		}
		podsLeft = true
		err := m.User.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsTooManyRequests(err) {
			return true, err
		}
	}
	return podsLeft, nil
}

func staysOnNode(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return kubelet.PodFinished(pod) ||
		owner != nil && owner.Kind == "DaemonSet" ||
		metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
}

// deleteNodes also finds a Node that joined too late to become the nodeRef.
func (m *machines) deleteNodes(ctx context.Context, machine *machinev1.Machine) error {
	var nodes corev1.NodeList
	if err := m.User.List(ctx, &nodes); err != nil {
		return err
	}
	for i := range nodes.Items {
		if node := &nodes.Items[i]; node.Annotations[simulator.GuestOf] == machine.Name {
			if err := m.User.Remove(ctx, node); err != nil {
				return err
			}
		}
	}
	return nil
}
