package fleet

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/evacuator/evacuator/internal/process/access"
)

// leaseTimeout is short enough for a second try within the leader election's renew deadline.
const leaseTimeout = 5 * time.Second

// lease locks the same Lease as a manager inside the cluster would, so the two never act at once. It
// calls heldBy when someone else holds it.
type lease struct {
	resourcelock.LeaseLock
	heldBy func(identity string)
}

func newLease(config *rest.Config, identity string, heldBy func(string)) (*lease, error) {
	config = rest.CopyConfig(config)
	config.Timeout = leaseTimeout
	leases, err := coordinationclient.NewForConfig(config)
	return &lease{heldBy: heldBy, LeaseLock: resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: access.LeaseNamespace, Name: access.LeaseName},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}}, err
}

func (l *lease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.LeaseLock.Get(ctx)
	if err == nil && record.HolderIdentity != "" && record.HolderIdentity != l.Identity() {
		l.heldBy(record.HolderIdentity)
	}
	return record, raw, err
}
