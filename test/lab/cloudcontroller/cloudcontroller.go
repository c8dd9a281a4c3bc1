// Package cloudcontroller simulates what KubeVirt's cloud controller manager
// does to a Node that is not Ready: it deletes the Node if the VMI is missing,
// and taints it if the VMI has ended.
package cloudcontroller

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// ShutdownTaint marks a Node whose VMI has ended.
const ShutdownTaint = "node.cloudprovider.kubernetes.io/shutdown"

const (
	// noticeDelay simulates the missed heartbeats after which a real Node turns
	// NotReady. A VMI that is replaced within it goes unnoticed.
	noticeDelay = 2 * time.Second
	// pollInterval is a shortened form of upstream's five seconds.
	pollInterval = 500 * time.Millisecond
)

// Add runs the cloud controller for a tenant.
func Add(tenant simulator.Tenant) error {
	n := &nodes{Tenant: tenant}
	return tenant.User.Controller("cloud-node").
		For(&corev1.Node{}, builder.OnlyMetadata).
		Complete(simulator.Reconciler(tenant.User, n.sync))
}

type nodes struct {
	simulator.Tenant
	timers simulator.Timers
}

func (n *nodes) sync(ctx context.Context, node *corev1.Node) (reconcile.Result, error) {
	vmiName, ours := strings.CutPrefix(node.Spec.ProviderID, kubelet.ProviderIDPrefix)
	if !ours {
		return reconcile.Result{}, nil
	}
	if kubelet.NodeReady(node) {
		return reconcile.Result{}, n.User.Change(ctx, node, func() {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isShutdownTaint)
		})
	}
	if wait := n.timers.Remaining(node, node.Status.NodeInfo.BootID, noticeDelay); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}

	vmi, err := simulator.Find[kubevirtv1.VirtualMachineInstance](ctx, n.Infra, n.InfraNamespace, vmiName)
	switch {
	case err != nil:
	case vmi == nil:
		err = n.User.Remove(ctx, node)
	case vmi.IsFinal() && !ShutDown(node):
		err = n.User.Change(ctx, node, func() {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: ShutdownTaint, Effect: corev1.TaintEffectNoSchedule})
		})
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: pollInterval}, nil
}

// ShutDown reports whether the cloud controller has found the Node's VMI ended.
func ShutDown(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, isShutdownTaint)
}

func isShutdownTaint(taint corev1.Taint) bool { return taint.Key == ShutdownTaint }
