package maintenance

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	fieldManager = "evacuator-hub"

	// requestTimeout is above the 30 s that the API server gives a webhook, so one that hangs only slows a maintenance.
	requestTimeout = 40 * time.Second

	// gatherFor lets a burst of changes share one reconcile.
	gatherFor = 25 * time.Millisecond
)

// Options configures the reconciler of HostMaintenances.
type Options struct {
	// Shard selects this hub's HostMaintenances by their labels. The default is all.
	Shard labels.Selector
	// JobNamespace is the only namespace in which Jobs may run. If it is empty, none may.
	JobNamespace string
	// DefaultEvictionStrategy is that of VMs which name none.
	DefaultEvictionStrategy kubevirtv1.EvictionStrategy
	// Paused lets no host begin. DryRun changes nothing but the conditions of HostMaintenances.
	Paused, DryRun bool
	// Clock defaults to the real one.
	Clock clock.PassiveClock
}

// Add runs HostMaintenances under a manager of the infra cluster. Its scheme must have the kinds
// of pkg/vmi, of api/v1alpha1 and of client-go, and its cache must keep every VMI.
func Add(mgr manager.Manager, opts Options) error {
	if opts.Shard == nil {
		opts.Shard = labels.Everything()
	}
	if opts.Clock == nil {
		opts.Clock = clock.RealClock{}
	}
	infra, err := newClients(mgr)
	if err != nil {
		return err
	}
	r := &reconciler{
		Options: opts, infra: infra, live: client.WithFieldOwner(infra.VMIs, fieldManager), cache: mgr.GetCache(),
		events: mgr.GetEventRecorder(fieldManager), nextChoice: map[types.UID]time.Time{},
	}
	if err := mgr.Add(manager.RunnableFunc(resetMetricsOnStop)); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("hostmaintenance").WithOptions(controllerOptions()).
		Watches(&v1alpha1.HostMaintenance{}, enqueueAll(func(client.Object) bool { return true })).
		Watches(&corev1.Node{}, enqueueAll(r.concernsHost)).
		Watches(&vmi.VMI{}, enqueueAll(r.concernsVMI)).
		Complete(r)
}

func controllerOptions() controller.Options {
	return controller.Options{
		SkipNameValidation: new(true), // A process may build its manager again.
		RateLimiter:        workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minPoll, maxPoll),
	}
}

// newClients returns clients that read from the API server, and know all kinds of the manager's scheme.
func newClients(mgr manager.Manager) (host.Clients, error) {
	config := rest.CopyConfig(mgr.GetConfig())
	config.Timeout = requestTimeout
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return host.Clients{}, fmt.Errorf("making the infra cluster's client: %w", err)
	}
	live, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return host.Clients{}, fmt.Errorf("making the infra cluster's client: %w", err)
	}
	return host.Clients{Clientset: clientset, VMIs: live}, nil
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// enqueueAll asks for the one reconcile that handles all maintenances.
func enqueueAll(concerns func(client.Object) bool) handler.EventHandler {
	add := func(q queue, object client.Object) {
		if concerns(object) {
			q.AddAfter(reconcile.Request{}, gatherFor)
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { add(q, e.Object) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { add(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			if !sameVMI(e.ObjectOld, e.ObjectNew) {
				add(q, e.ObjectNew)
			}
		},
	}
}

// sameVMI is true for a change to a VMI that cannot matter to a maintenance.
func sameVMI(before, after client.Object) bool {
	a, isVMI := before.(*vmi.VMI)
	if !isVMI {
		return false
	}
	b := after.(*vmi.VMI)
	return a.UID == b.UID && a.Host == b.Host && a.Phase == b.Phase && maps.Equal(a.Annotations, b.Annotations)
}

// concernsHost passes all hosts as long as any maintenance has not succeeded, and otherwise those that one has left something on.
func (r *reconciler) concernsHost(object client.Object) bool {
	return r.busy.Load() || claim.Shows(object.(*corev1.Node))
}

func (r *reconciler) concernsVMI(object client.Object) bool {
	v := object.(*vmi.VMI)
	return r.busy.Load() || metav1.HasAnnotation(v.ObjectMeta, v1alpha1.PlannedAnnotation) || len(requestOwners(v)) > 0
}
