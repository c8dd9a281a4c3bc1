package annotation

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// ErrTooManyRequests means that the VMI's request annotation has no room for another request.
var ErrTooManyRequests = errors.New("the VMI's " + v1alpha1.RequestAnnotation + " annotation has no room for another request")

// AddRequest requests the VMI's evacuation in the owner's name, and keeps the valid
// requests of other owners. If the owner has a request already, its deadline can only
// move earlier, so asking again buys no time. Void and malformed requests are dropped.
//
// Like the other functions that write requests, it updates v, and returns a Conflict if
// the VMI has changed since v was read. That protects a request that was just written.
func AddRequest(ctx context.Context, infra client.Writer, v *vmi.VMI, owner string, deadline *metav1.Time, now time.Time) error {
	requests, _ := predicate.Requests(v)
	switch i := slices.IndexFunc(requests, ownedBy(owner)); {
	case i < 0:
		requests = append(requests, NewRequest(v, owner, deadline, now))
	case earlier(deadline, requests[i].Deadline):
		requests[i].Deadline = deadline
	default:
		return nil
	}
	return writeRequests(ctx, infra, v, requests)
}

// WithdrawRequest removes the owner's request, if it has a valid one, and keeps all others.
func WithdrawRequest(ctx context.Context, infra client.Writer, v *vmi.VMI, owner string) error {
	requests, _ := predicate.Requests(v)
	if !slices.ContainsFunc(requests, ownedBy(owner)) {
		return nil
	}
	return writeRequests(ctx, infra, v, slices.DeleteFunc(requests, ownedBy(owner)))
}

// RemoveRequests removes the request annotation, whatever it holds.
func RemoveRequests(ctx context.Context, infra client.Writer, v *vmi.VMI) error {
	return writeRequests(ctx, infra, v, nil)
}

// RequestOf returns the owner's valid request, or nil. The owner "" finds a request that names no owner.
func RequestOf(v *vmi.VMI, owner string) *v1alpha1.Request {
	requests, _ := predicate.Requests(v)
	if i := slices.IndexFunc(requests, ownedBy(owner)); i >= 0 {
		return &requests[i]
	}
	return nil
}

// NewRequest returns a request that is valid for the VMI as it is now.
func NewRequest(v *vmi.VMI, owner string, deadline *metav1.Time, now time.Time) v1alpha1.Request {
	// A request that predates the VMI's last migration is void, so allow for a clock that is behind.
	at := now.Truncate(time.Second)
	if v.MigratedAt.After(at) {
		at = v.MigratedAt.Add(time.Second - 1).Truncate(time.Second)
	}
	return v1alpha1.Request{VMIUID: v.UID, Host: v.Host, At: metav1.NewTime(at), Deadline: deadline, Owner: owner}
}

// RequestFor returns the request that would be in effect if one with this deadline were added. It writes nothing.
func RequestFor(v *vmi.VMI, deadline *metav1.Time, now time.Time) *v1alpha1.Request {
	request, _ := predicate.Request(v)
	if request == nil {
		return new(NewRequest(v, "", deadline, now))
	}
	if earlier(deadline, request.Deadline) {
		request.Deadline = deadline
	}
	return request
}

func ownedBy(owner string) func(v1alpha1.Request) bool {
	return func(request v1alpha1.Request) bool { return request.Owner == owner }
}

// earlier compares deadlines. Having none is later than any.
func earlier(a, b *metav1.Time) bool { return !a.IsZero() && (b.IsZero() || a.Before(b)) }

func writeRequests(ctx context.Context, infra client.Writer, v *vmi.VMI, requests []v1alpha1.Request) error {
	patch, err := jsonPatch(v1alpha1.RequestAnnotation, v1alpha1.NewRequestSet(requests))
	if err != nil {
		return err
	}
	if text := patch.Annotations[v1alpha1.RequestAnnotation]; text != nil && len(*text) > predicate.MaxRequestBytes {
		// Every manager would refuse the annotation, and with it the requests that are there now.
		return ErrTooManyRequests
	}
	patch.ResourceVersion = v.ResourceVersion
	return patch.send(ctx, infra, v)
}
