// Package machinecontroller simulates machine-controller's Machine controller
// with its KubeVirt provider. The MachineSet and MachineDeployment controllers
// are not simulated: the lab runs the real ones.
package machinecontroller

import (
	"context"
	"slices"
	"time"

	"github.com/kubermatic/machine-controller/pkg/apis/cluster/common"
	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/cloudcontroller"
	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	vmFinalizer   = "machine-delete-finalizer"
	nodeFinalizer = "machine-node-delete-finalizer"

	initializersAnnotation = "machine-controller.kubermatic.io/initializers"
	revisionAnnotation     = "machinedeployment.clusters.k8s.io/revision"
	machineAnnotation      = "cluster.k8s.io/machine"
	ownedByLabel           = "machine-controller/owned-by"

	// pollInterval is a shortened form of upstream's ten seconds.
	pollInterval = 250 * time.Millisecond
)

// Options says how machine-controller is deployed.
type Options struct {
	// Namespace is where the Machines are.
	Namespace string
	// ClusterID and ProjectID go into the VMs' labels. Outside KKP they are empty.
	ClusterID, ProjectID string
}

// Add runs the Machine controller for a tenant.
func Add(tenant simulator.Tenant, opts Options) error {
	byName := func(machine client.Object) client.ObjectKey { return client.ObjectKey{Name: machine.GetName()} }
	return tenant.User.Controller("machine").
		WatchesRawSource(tenant.User.Events(machinev1.SchemeGroupVersion.WithKind("Machine"), byName)).
		WatchesRawSource(tenant.InfraEvents(kubevirtv1.VirtualMachineGroupVersionKind)).
		WatchesRawSource(tenant.NodeEvents()).
		Complete(&machines{Tenant: tenant, Options: opts})
}

type machines struct {
	simulator.Tenant
	Options
}

func (m *machines) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	machine, err := simulator.Find[machinev1.Machine](ctx, m.User, m.Namespace, req.Name)
	if machine == nil || machine.Annotations[initializersAnnotation] != "" {
		return reconcile.Result{}, err
	}
	vm, err := simulator.Find[kubevirtv1.VirtualMachine](ctx, m.Infra, m.InfraNamespace, machine.Name)
	if err != nil {
		return reconcile.Result{}, err
	}

	var waiting bool
	switch {
	case machine.DeletionTimestamp != nil:
		waiting, err = m.tearDown(ctx, machine, vm)
	case vm == nil:
		waiting, err = m.provision(ctx, machine)
	default:
		err = m.link(ctx, machine, vm)
	}
	if waiting && err == nil {
		return reconcile.Result{RequeueAfter: pollInterval}, nil
	}
	return reconcile.Result{}, err
}

// provision creates the VM, for a new Machine or for one whose VM has vanished.
func (m *machines) provision(ctx context.Context, machine *machinev1.Machine) (waiting bool, err error) {
	// Upstream is slow enough that the cloud controller deletes a shut-down Node first. If the Node were
	// still there, the new VM would be treated as broken too.
	if node, err := m.nodeOf(ctx, machine); err != nil || node != nil && cloudcontroller.ShutDown(node) {
		return true, err
	}
	deployment, err := m.bootstrappingDeployment(ctx, machine)
	if deployment == nil {
		return true, err
	}
	annotations := labels.Merge(machine.Annotations, knobsOf(deployment))
	if message := annotations[knob.MachineError]; message != "" {
		return true, m.User.Change(ctx, machine, func() { setError(machine, message) })
	}
	vm, err := m.newVM(machine, deployment.Name, annotations)
	if err != nil {
		return false, err
	}
	err = m.User.Change(ctx, machine, func() {
		controllerutil.AddFinalizer(machine, vmFinalizer)
		controllerutil.AddFinalizer(machine, nodeFinalizer)
	})
	if err != nil {
		return false, err
	}
	return false, m.Infra.Create(ctx, vm)
}

// bootstrappingDeployment returns the deployment whose bootstrap data the
// Machine can boot from. There is none without owners, or for an outdated set.
func (m *machines) bootstrappingDeployment(ctx context.Context, machine *machinev1.Machine) (*machinev1.MachineDeployment, error) {
	owner := metav1.GetControllerOf(machine)
	if owner == nil {
		return nil, nil
	}
	set, err := simulator.Find[machinev1.MachineSet](ctx, m.User, m.Namespace, owner.Name)
	if set == nil {
		return nil, err
	}
	if owner = metav1.GetControllerOf(set); owner == nil {
		return nil, nil
	}
	deployment, err := simulator.Find[machinev1.MachineDeployment](ctx, m.User, m.Namespace, owner.Name)
	if deployment == nil || deployment.Annotations[revisionAnnotation] != set.Annotations[revisionAnnotation] {
		return nil, err
	}
	return deployment, nil
}

// nodeOf returns nil if the Machine has no nodeRef, or its Node is gone.
func (m *machines) nodeOf(ctx context.Context, machine *machinev1.Machine) (*corev1.Node, error) {
	if machine.Status.NodeRef == nil {
		return nil, nil
	}
	return simulator.Find[corev1.Node](ctx, m.User, "", machine.Status.NodeRef.Name)
}

// link ties the Machine to its Node, once the guest has registered that.
func (m *machines) link(ctx context.Context, machine *machinev1.Machine, vm *kubevirtv1.VirtualMachine) error {
	node, err := simulator.Find[corev1.Node](ctx, m.User, "", knob.NodeName(vm))
	if err != nil {
		return err
	}
	if knob.On(vm, knob.HoldNodeRef) {
		node = nil
	}
	if node != nil {
		// Upstream takes a VMI that has ended for a broken instance, and does not drain.
		if !kubelet.NodeReady(node) && cloudcontroller.ShutDown(node) {
			return m.Infra.Remove(ctx, vm)
		}
		if err := m.User.Change(ctx, node, func() {
			claim(node, machine)
			if !knob.On(vm, knob.HoldNodeLabels) {
				copyMetadata(node, machine)
			}
		}); err != nil {
			return err
		}
	}
	return m.User.Change(ctx, machine, func() {
		setError(machine, machine.Annotations[knob.MachineError])
		setNode(machine, node)
	})
}

func claim(node *corev1.Node, machine *machinev1.Machine) {
	node.Labels[ownedByLabel] = string(machine.UID)
	if node.Spec.ProviderID == "" {
		node.Spec.ProviderID = fallbackProviderID(machine)
	}
}

func copyMetadata(node *corev1.Node, machine *machinev1.Machine) {
	node.Labels = labels.Merge(machine.Spec.Labels, node.Labels)
	node.Annotations = labels.Merge(machine.Spec.Annotations, node.Annotations)
	node.Annotations[machineAnnotation] = client.ObjectKeyFromObject(machine).String()
	for _, taint := range machine.Spec.Taints {
		if !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
}

func setNode(machine *machinev1.Machine, node *corev1.Node) {
	if node == nil {
		machine.Status.NodeRef = nil
		return
	}
	machine.Status.NodeRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}
	if node.Spec.ProviderID == fallbackProviderID(machine) {
		machine.Spec.ProviderID = &node.Spec.ProviderID
	}
	// As upstream, the condition is never set back to false.
	if kubelet.NodeReady(node) {
		machine.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	}
}

// fallbackProviderID is for clusters without a cloud controller.
func fallbackProviderID(machine *machinev1.Machine) string {
	return "kubermatic://kubevirt/" + string(machine.UID)
}

func setError(machine *machinev1.Machine, message string) {
	machine.Status.ErrorReason, machine.Status.ErrorMessage = nil, nil
	if message != "" {
		machine.Status.ErrorReason, machine.Status.ErrorMessage = new(common.CreateMachineError), &message
	}
}
