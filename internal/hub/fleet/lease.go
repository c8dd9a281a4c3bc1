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

// These are longer than client-go's defaults, so that the lease can be renewed through an admission
// webhook that hangs for its default 10 s and then fails open.
const (
	leaseTimeout  = 15 * time.Second
	renewDeadline = 20 * time.Second
	leaseDuration = 30 * time.Second
	// Renewals are most of the work of a hub whose clusters are idle.
	renewEvery = 4 * time.Second
)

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
