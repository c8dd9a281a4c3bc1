package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	leaseSeconds  = 40
	renewInterval = 10 * time.Second
	// quickRenewInterval applies for one renewInterval after a migration, so that tests need not wait
	// that long for a sign of life.
	quickRenewInterval = 500 * time.Millisecond
)

func (vm *guest) renewInterval() time.Duration {
	if time.Since(vm.migratedAt) < renewInterval {
		return quickRenewInterval
	}
	return renewInterval
}

// renewLease sends the kubelet's heartbeat, if one is due.
func (g *guests) renewLease(ctx context.Context, vm *guest, node *corev1.Node) error {
	now := time.Now()
	if now.Sub(vm.renewedAt) < vm.renewInterval()/2 {
		return nil
	}
	lease := coordinationv1.Lease(node.Name, corev1.NamespaceNodeLease).
		WithOwnerReferences(applymetav1.OwnerReference().WithAPIVersion("v1").WithKind("Node").WithName(node.Name).WithUID(node.UID)).
		WithSpec(coordinationv1.LeaseSpec().WithHolderIdentity(node.Name).WithLeaseDurationSeconds(leaseSeconds).
			WithRenewTime(metav1.NewMicroTime(now.Add(vm.clockOffset))))
	if err := g.User.Apply(ctx, lease, client.FieldOwner("kubelet"), client.ForceOwnership); err != nil {
		return err
	}
	vm.renewedAt = now
	return nil
}
