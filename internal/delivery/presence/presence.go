// Package presence tells whether a cluster's work agent is still there. An agent reports only changes, so its
// silence shows only in a Lease that is renewed for it, in its cluster's namespace.
package presence

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1apply "k8s.io/client-go/applyconfigurations/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// ownLease is renewed by the work service, and ocmLease by the registration agent of a whole klusterlet.
	ownLease = "evacuator-work-agent"
	ocmLease = "managed-cluster-lease"

	// RenewEvery is Open Cluster Management's default too.
	RenewEvery = time.Minute
	// SilentAfter is the age of a Lease at which Open Cluster Management gives up on a cluster.
	SilentAfter = 5 * RenewEvery
)

// Renew records that the cluster's agent is connected.
func Renew(ctx context.Context, infra client.Writer, cluster string, now time.Time) error {
	spec := coordinationv1apply.LeaseSpec().WithRenewTime(metav1.NewMicroTime(now)).WithLeaseDurationSeconds(int32(SilentAfter / time.Second))
	return infra.Apply(ctx, coordinationv1apply.Lease(ownLease, cluster).WithSpec(spec), client.FieldOwner("evacuator-hub"), client.ForceOwnership)
}

// LastHeard returns the zero time if no Lease exists or may be read.
func LastHeard(ctx context.Context, infra client.Reader, cluster string) (last time.Time, _ error) {
	for _, name := range []string{ownLease, ocmLease} {
		var lease coordinationv1.Lease
		switch err := infra.Get(ctx, client.ObjectKey{Namespace: cluster, Name: name}, &lease); {
		case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		case err != nil:
			return time.Time{}, err
		case lease.Spec.RenewTime != nil && lease.Spec.RenewTime.After(last):
			last = lease.Spec.RenewTime.Time
		}
	}
	return last, nil
}
