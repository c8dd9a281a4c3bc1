package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	workers = 4

	// Both indexes hold only open Commands, under namespace/name.
	byVM          = "openCommandByVM"
	byPredecessor = "openCommandByPredecessor"
)

// Options configures a Reconciler.
type Options struct {
	// Shard selects this hub's Commands by their labels. The default is all.
	Shard labels.Selector
	// Paused keeps every request from being sent. DryRun fails a Command instead of sending its request.
	Paused, DryRun bool
	// Retention is how long a finished Command is kept. The default is controllers.DefaultRetention.
	Retention time.Duration
	// AuditLog gets each line of the audit trail in one write. The default is standard output.
	AuditLog io.Writer
	// ClusterID names the infra cluster in the audit trail.
	ClusterID string
	// Clock defaults to the real one.
	Clock clock.PassiveClock
}

func (o Options) withDefaults() Options {
	o.Retention = cmp.Or(o.Retention, controllers.DefaultRetention)
	if o.Shard == nil {
		o.Shard = labels.Everything()
	}
	if o.AuditLog == nil {
		o.AuditLog = os.Stdout
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	return o
}

// Add runs Commands under a manager of the infra cluster, whose scheme has pkg/vmi's kinds.
func Add(ctx context.Context, mgr manager.Manager, opts Options) error {
	r, err := NewReconciler(mgr.GetConfig(), mgr.GetCache(), opts)
	if err != nil {
		return err
	}
	indexer := mgr.GetFieldIndexer()
	err = errors.Join(
		indexer.IndexField(ctx, &v1alpha1.Command{}, byVM, indexOpen(vmsOf)),
		indexer.IndexField(ctx, &v1alpha1.Command{}, byPredecessor, indexOpen(predecessorsOf)),
	)
	if err != nil {
		return fmt.Errorf("indexing Commands: %w", err)
	}
	return builder.ControllerManagedBy(mgr).Named("command").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			SkipNameValidation:      new(true), // A process may build its manager again.
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minPoll, maxPoll),
		}).
		For(&v1alpha1.Command{}, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}, finishing))).
		Watches(&v1alpha1.Command{}, r.enqueueWaiting(byPredecessor), builder.WithPredicates(finishing)).
		Watches(&vmi.VMI{}, r.enqueueWaiting(byVM)).
		Complete(r)
}

// finishing passes only the updates of finished Commands. Any other change of status would cut a backoff short.
var finishing = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectNew.(*v1alpha1.Command).Status.Phase.Finished()
}}

func indexOpen(keysOf func(*v1alpha1.Command) []client.ObjectKey) client.IndexerFunc {
	return func(object client.Object) (values []string) {
		if command := object.(*v1alpha1.Command); !command.Status.Phase.Finished() {
			for _, key := range keysOf(command) {
				values = append(values, key.String())
			}
		}
		return values
	}
}

func vmsOf(command *v1alpha1.Command) []client.ObjectKey {
	if command.Spec.Target.Kind != v1alpha1.TargetVirtualMachine {
		return nil
	}
	return []client.ObjectKey{targetKey(command)}
}

// enqueueWaiting enqueues the open Commands that wait for the changed object, as found by the index.
func (r *Reconciler) enqueueWaiting(index string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		var waiting v1alpha1.CommandList
		if err := r.cache.List(ctx, &waiting, client.MatchingFields{index: client.ObjectKeyFromObject(object).String()}); err != nil {
			log.FromContext(ctx).Error(err, "Cannot list Commands; they will go on at their next poll")
		}
		requests := make([]reconcile.Request, len(waiting.Items))
		for i := range waiting.Items {
			requests[i].NamespacedName = client.ObjectKeyFromObject(&waiting.Items[i])
		}
		return requests
	})
}
