package controllers

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrlpredicate "sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// batchDelay turns a burst of changes into one write, in the controllers that only report status.
	batchDelay = time.Second
	// firstStatusAfter gives a newly marked VMI time to get its Evacuation before the status annotation is
	// written.
	firstStatusAfter = 100 * time.Millisecond
)

type (
	queue        = workqueue.TypedRateLimitingInterface[reconcile.Request]
	vmiHandler   = handler.TypedEventHandler[*vmi.VMI, reconcile.Request]
	vmiPredicate = ctrlpredicate.TypedPredicate[*vmi.VMI]
	// vmiSource gives the events of the VMIs in the cluster's infra namespace.
	vmiSource func(vmiHandler, vmiPredicate) source.Source
)

// watches says which events wake which controller.
type watches struct {
	user, machines cache.Cache
	vmis           vmiSource
	observer       *observe.Observer
}

func (w *watches) forEvacuations() []source.Source {
	sources := []source.Source{
		w.vmis(enqueue(func(v *vmi.VMI, q queue) { addFirst(q, v.Name) }), ctrlpredicate.Or(predicate.Evacuating(), w.concernedVMIs())),
		source.Kind(w.user, &v1alpha1.Evacuation{}, handler.TypedEnqueueRequestsFromMapFunc(func(ctx context.Context, e *v1alpha1.Evacuation) []reconcile.Request {
			if e.Status.Outcome == v1alpha1.OutcomeCutOff {
				return append(requestsFor(e.Spec.VMI.Name), w.open(ctx, observe.InAnything)...)
			}
			return append(requestsFor(e.Spec.VMI.Name), w.open(ctx, observe.PeersOf(e)...)...)
		})),
		source.Kind(w.user, &corev1.Node{}, handler.TypedEnqueueRequestsFromMapFunc(func(ctx context.Context, n *corev1.Node) []reconcile.Request {
			return w.forMember(ctx, n, node.VMIName(n))
		}), ctrlpredicate.TypedFuncs[*corev1.Node]{UpdateFunc: nodeChanged}),
	}
	if machineKind, _ := w.observer.Machines.Kinds(); w.observer.MachinesCached {
		sources = append(sources, source.Kind(w.machines, machineKind, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
			return w.forMember(ctx, object, w.observer.Machines.Convert(object).VMIName)
		})))
	}
	everyOpen := func(ctx context.Context, _ client.Object) []reconcile.Request {
		return w.open(ctx, observe.InAnything)
	}
	watchShared := func(from cache.Cache, kinds []client.Object) {
		for _, kind := range kinds {
			sources = append(sources, source.Kind(from, kind, handler.EnqueueRequestsFromMapFunc(everyOpen),
				ctrlpredicate.Or[client.Object](ctrlpredicate.GenerationChangedPredicate{}, ctrlpredicate.AnnotationChangedPredicate{})))
		}
	}
	userKinds, machineKinds := w.observer.SharedKinds()
	watchShared(w.user, userKinds)
	watchShared(w.machines, machineKinds)
	for _, pauseSource := range w.observer.PauseSources {
		sources = append(sources, source.Func(func(ctx context.Context, q queue) error {
			go pauseSource.Watch(ctx, func() {
				for _, request := range everyOpen(ctx, nil) {
					q.Add(request)
				}
			})
			return nil
		}))
	}
	return sources
}

// concernedVMIs passes VMIs that are no longer marked but still have an open Evacuation, such as one that
// has shut down.
func (w *watches) concernedVMIs() vmiPredicate {
	concerned := ctrlpredicate.NewTypedPredicateFuncs(func(v *vmi.VMI) bool { return w.observer.Concerns(context.Background(), v.Name) })
	concerned.CreateFunc = func(e event.TypedCreateEvent[*vmi.VMI]) bool {
		// At the start, each open record has its own event.
		return !e.IsInInitialList && w.observer.Concerns(context.Background(), e.Object.Name)
	}
	return concerned
}

func (w *watches) forMember(ctx context.Context, object client.Object, vmiName string) []reconcile.Request {
	requests := requestsFor(observe.UndoNoteOwners(object)...)
	if w.observer.Concerns(ctx, vmiName) {
		requests = append(requests, requestsFor(vmiName)...)
	}
	return append(requests, w.open(ctx, observe.InMembers, observe.InNode(object.GetName()))...)
}

// open wakes the open evacuations that have any of these interests.
func (w *watches) open(ctx context.Context, interests ...observe.Interest) []reconcile.Request {
	var requests []reconcile.Request
	for _, interest := range interests {
		records, err := w.observer.Interested(ctx, interest)
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot wake the open evacuations; each will look again by itself")
		}
		for i := range records {
			requests = append(requests, requestsFor(records[i].Spec.VMI.Name)...)
		}
	}
	return requests
}

// nodeChanged ignores heartbeats.
func nodeChanged(e event.TypedUpdateEvent[*corev1.Node]) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return node.Ready(before) != node.Ready(after) ||
		len(before.Status.Conditions) != len(after.Status.Conditions) ||
		before.Status.NodeInfo.BootID != after.Status.NodeInfo.BootID ||
		!slices.Equal(before.Status.Addresses, after.Status.Addresses) ||
		!before.DeletionTimestamp.Equal(after.DeletionTimestamp) ||
		!maps.Equal(before.Labels, after.Labels) ||
		!maps.Equal(before.Annotations, after.Annotations) ||
		!equality.Semantic.DeepEqual(before.Spec, after.Spec)
}

func (w *watches) forStatusAnnotations() []source.Source {
	annotated := ctrlpredicate.NewTypedPredicateFuncs(func(v *vmi.VMI) bool { return v.Annotations[v1alpha1.StatusAnnotation] != "" })
	annotated.UpdateFunc = func(e event.TypedUpdateEvent[*vmi.VMI]) bool {
		return !maps.Equal(e.ObjectOld.Annotations, e.ObjectNew.Annotations)
	}
	return []source.Source{
		source.Kind(w.user, &v1alpha1.Evacuation{}, batched(func(e *v1alpha1.Evacuation) string { return e.Spec.VMI.Name })),
		w.vmis(enqueue(func(v *vmi.VMI, q queue) { q.AddAfter(requestsFor(v.Name)[0], firstStatusAfter) }), ctrlpredicate.Or(predicate.Evacuating(), annotated)),
	}
}

// forPolicies has one key for all policies and EvacuationHooks, since each one's nodes depend on the others.
func (w *watches) forPolicies() []source.Source {
	all := batched(func(client.Object) string { return "all" })
	sources := []source.Source{
		source.Kind[client.Object](w.user, &v1alpha1.EvacuationPolicy{}, all),
		source.Kind[client.Object](w.user, &corev1.Node{}, all, ctrlpredicate.LabelChangedPredicate{}),
	}
	if machineKind, _ := w.observer.Machines.Kinds(); w.observer.MachinesCached {
		sources = append(sources, source.Kind(w.machines, machineKind, all))
	}
	if w.observer.HooksCached {
		sources = append(sources, source.Kind[client.Object](w.user, &v1alpha1.EvacuationHook{}, all))
	}
	return sources
}

func (w *watches) forRecords() []source.Source {
	return []source.Source{source.Kind(w.user, &v1alpha1.Evacuation{}, &handler.TypedEnqueueRequestForObject[*v1alpha1.Evacuation]{})}
}

func batched[T client.Object](key func(T) string) handler.TypedEventHandler[T, reconcile.Request] {
	return enqueue(func(object T, q queue) { q.AddAfter(requestsFor(key(object))[0], batchDelay) })
}

// addFirst queues a VMI ahead of the follow-ups for evacuations that are under way.
func addFirst(q queue, vmiName string) {
	if prioritized, supported := q.(priorityqueue.PriorityQueue[reconcile.Request]); supported {
		prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: new(1)}, requestsFor(vmiName)...)
	} else {
		q.Add(requestsFor(vmiName)[0])
	}
}

func enqueue[T client.Object](add func(T, queue)) handler.TypedEventHandler[T, reconcile.Request] {
	return handler.TypedFuncs[T, reconcile.Request]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[T], q queue) { add(e.Object, q) },
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[T], q queue) { add(e.ObjectNew, q) },
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[T], q queue) { add(e.Object, q) },
	}
}

func requestsFor(names ...string) []reconcile.Request {
	var requests []reconcile.Request
	for _, name := range names {
		requests = append(requests, reconcile.Request{NamespacedName: types.NamespacedName{Name: name}})
	}
	return requests
}
