package hostdrain

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Cancellation is what Cancel did for one VM.
type Cancellation struct {
	VM types.NamespacedName
	// Requested and Marked say what the VM had.
	Requested, Marked bool
	// RequestErr and MarkErr say why that could not be removed.
	RequestErr, MarkErr error
	// TooLate is true if the VM or its Machine is already being deleted.
	TooLate bool
}

// Cancel removes the requests of all owners, and KubeVirt's marks, that ask these VMIs
// to leave the host. A failure for one VM does not keep it from trying the others.
func Cancel(ctx context.Context, infra host.Clients, hostName string, vmis []vmi.VMI, now time.Time) []Cancellation {
	var results []Cancellation
	for i := range vmis {
		v := &vmis[i]
		valid, malformed := predicate.Request(v)
		result := Cancellation{
			VM:        client.ObjectKeyFromObject(v),
			Requested: v.Host == hostName && (valid != nil || malformed != nil),
			Marked:    v.Mark == hostName,
		}
		if v.Ended() || !result.Requested && !result.Marked {
			continue
		}
		entry, _ := progress.FromVMI(v, now)
		result.TooLate = v.DeletionTimestamp != nil || entry.Reason == v1alpha1.ReasonVMILeaving
		if result.Requested {
			// With no resource version, a change to the VMI cannot make the cancel fail.
			anyVersion := &vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: v.Namespace, Name: v.Name, UID: v.UID}}
			result.RequestErr = lookup.IgnoreAbsent(annotation.RemoveRequests(ctx, infra.VMIs, anyVersion), v.Name)
		}
		if result.Marked {
			result.MarkErr = infra.ClearMark(ctx, v)
		}
		results = append(results, result)
	}
	return results
}
