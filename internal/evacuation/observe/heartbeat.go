package observe

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// heartbeat reports a failure in its result, since the decision can do without it by waiting longer.
func (v *View) heartbeat(ctx context.Context) *snapshot.Heartbeat {
	lease, err := get[coordinationv1.Lease](ctx, v.observer.Live.User, "Lease", corev1.NamespaceNodeLease, v.Node.Name)
	if lease == nil || lease.Spec.RenewTime == nil {
		return &snapshot.Heartbeat{Unreadable: err != nil}
	}
	return &snapshot.Heartbeat{Last: lease.Spec.RenewTime.Time}
}
