package annotation

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// RequestFor returns the request that a VMI should have, and whether it lacks it. A valid
// request stays, and its deadline can only come closer: asking again buys no time.
func RequestFor(v *vmi.VMI, deadline *metav1.Time, now time.Time) (request *v1alpha1.Request, lacking bool) {
	request, _ = predicate.Request(v)
	switch {
	case request == nil:
		// With a clock that is behind, the request would be void from the start.
		at := now.Truncate(time.Second)
		if v.MigratedAt.After(at) {
			at = v.MigratedAt.Add(time.Second - 1).Truncate(time.Second)
		}
		return &v1alpha1.Request{VMIUID: v.UID, Host: v.Host, At: metav1.NewTime(at), Deadline: deadline}, true
	case deadline != nil && (request.Deadline.IsZero() || deadline.Before(request.Deadline)):
		request.Deadline = deadline
		return request, true
	default:
		return request, false
	}
}

// SetRequest writes a request on exactly this VMI, or removes it if the request
// is nil. It updates v. Unless v's resource version is cleared, a VMI that has
// changed gives a Conflict, which keeps a request that someone else has just written.
func SetRequest(ctx context.Context, infra client.Writer, v *vmi.VMI, request *v1alpha1.Request) error {
	patch, err := jsonPatch(v1alpha1.RequestAnnotation, request)
	if err != nil {
		return err
	}
	patch.ResourceVersion = v.ResourceVersion
	return patch.send(ctx, infra, v)
}
