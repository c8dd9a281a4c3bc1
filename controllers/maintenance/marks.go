package maintenance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// byMark indexes the VMIs that are marked for the host that they are on.
const byMark = "markedHost"

// MarkOptions configures the reconciler of hosts that other tools drain.
type MarkOptions struct {
	// CancelOnUncordon clears the marks of a host that was seen cordoned and then uncordoned.
	CancelOnUncordon bool
}

// AddMarks looks after hosts with marked VMs. Tools such as kured uncordon a host when their drain
// times out, and leave its marks standing. The manager needs the same scheme and cache as for Add.
func AddMarks(ctx context.Context, mgr manager.Manager, opts MarkOptions) error {
	infra, err := newClients(mgr)
	if err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &vmi.VMI{}, byMark, markedHost); err != nil {
		return fmt.Errorf("indexing VMIs: %w", err)
	}
	return builder.ControllerManagedBy(mgr).Named("hostmarks").WithOptions(controllerOptions()).
		For(&corev1.Node{}).
		Watches(&vmi.VMI{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, v client.Object) (requests []reconcile.Request) {
			for _, name := range markedHost(v) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
			}
			return requests
		})).
		Complete(&markReconciler{MarkOptions: opts, infra: infra, cache: mgr.GetCache(), events: mgr.GetEventRecorder(fieldManager)})
}

func markedHost(object client.Object) []string {
	if v := object.(*vmi.VMI); predicate.Marked(v) && !v.Ended() {
		return []string{v.Host}
	}
	return nil
}

type markReconciler struct {
	MarkOptions
	infra  host.Clients
	cache  client.Reader
	events events.EventRecorder
}

// Reconcile keeps the soft taint on a host for as long as it has marked VMs, so that their replacements land elsewhere.
func (r *markReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	n := &corev1.Node{}
	if err := r.cache.Get(ctx, request.NamespacedName, n); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var marked vmi.List
	if err := r.cache.List(ctx, &marked, client.MatchingFields{byMark: n.Name}); err != nil {
		return reconcile.Result{}, err
	}

	var clearErr error
	if r.CancelOnUncordon && !n.Spec.Unschedulable && metav1.HasAnnotation(n.ObjectMeta, v1alpha1.SeenCordonedAnnotation) {
		clearErr = r.clearMarks(ctx, n)
	}
	wanted := n.DeepCopy()
	host.SetSoftTaint(wanted, v1alpha1.MarkedVMsTaint, len(marked.Items) > 0)
	if r.CancelOnUncordon && n.Spec.Unschedulable {
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, v1alpha1.SeenCordonedAnnotation, "true")
	} else if clearErr == nil {
		delete(wanted.Annotations, v1alpha1.SeenCordonedAnnotation)
	}
	if equality.Semantic.DeepEqual(n, wanted) {
		return reconcile.Result{}, clearErr
	}
	err := r.infra.VMIs.Patch(ctx, wanted, client.MergeFromWithOptions(n, client.MergeFromWithOptimisticLock{}), client.FieldOwner(fieldManager))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		err = nil // The Node's watch event triggers another reconcile.
	}
	return reconcile.Result{}, errors.Join(clearErr, err)
}

// clearMarks reads live, so that it neither misses the last marks of the drain that has ended nor clears those of the next.
func (r *markReconciler) clearMarks(ctx context.Context, n *corev1.Node) error {
	vmis, err := r.infra.VMIsOn(ctx, n.Name)
	if err != nil {
		return err
	}
	if current, err := host.Get(ctx, r.infra.Clientset, n.Name); err != nil || current.Spec.Unschedulable {
		return err
	}
	// The descheduler's marks have nothing to do with the drain.
	vmis = slices.DeleteFunc(vmis, func(v *vmi.VMI) bool { return metav1.HasAnnotation(v.ObjectMeta, vmi.EvictionSourceAnnotation) })
	cleared, err := hostdrain.ClearMarks(ctx, r.infra, n.Name, vmis)
	if len(cleared) > 0 {
		r.events.Eventf(n, nil, corev1.EventTypeNormal, v1alpha1.EventMarksCleared, eventAction, "The host was uncordoned, so the evacuation of VM %s is cancelled", phrase.Names(cleared))
	}
	if errors.Is(err, host.ErrCannotClearMark) {
		r.events.Eventf(n, nil, corev1.EventTypeWarning, string(v1alpha1.MaintenanceReasonRequestFailed), eventAction, "%v", host.ErrCannotClearMark)
		return nil
	}
	return err
}
