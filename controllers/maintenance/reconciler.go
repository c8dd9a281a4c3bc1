package maintenance

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// Pods and Jobs are not watched. A host that has begun is looked at again after
// a twentieth of the time since it last came further, within these bounds.
const (
	minPoll = 200 * time.Millisecond
	maxPoll = 5 * time.Second

	// idlePoll is for a maintenance that waits for something that no watch shows, such as room.
	idlePoll = 30 * time.Second
)

type reconciler struct {
	Options
	infra host.Clients
	// live reads from the API server.
	live   client.Client
	cache  client.Reader
	events events.EventRecorder

	// busy is true while any maintenance has not succeeded.
	busy atomic.Bool
	// staleSince is that of the last sync.
	staleSince map[string]time.Time
	// nextChoice limits how often a maintenance that could begin no host reads the whole cluster again.
	nextChoice map[types.UID]time.Time
}

// Reconcile handles all HostMaintenances.
func (r *reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	// Changes from now on must trigger another reconcile, in case this one finds a new maintenance.
	r.busy.Store(true)
	s, err := r.read(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	var synced syncResult
	if !r.DryRun {
		synced = r.sync(ctx, s)
	}

	errs, next, busy := []error{synced.err}, time.Duration(0), false
	if synced.pending {
		next = minPoll
	}
	var own []*v1alpha1.HostMaintenance
	for _, m := range s.maintenances {
		busy = busy || !atRest(m)
		if !r.Shard.Matches(labels.Set(m.Labels)) {
			continue
		}
		after, err := r.reconcileOne(log.IntoContext(ctx, log.FromContext(ctx).WithValues("HostMaintenance", m.Name)), s, m, synced)
		if apierrors.IsConflict(err) {
			after, err = minPoll, nil
		}
		own, errs, next = append(own, m), append(errs, client.IgnoreNotFound(err)), sooner(next, after)
	}
	r.busy.Store(busy)
	measure(own)
	if err := errors.Join(errs...); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

// reconcileOne returns when to look again, or 0 if a watch will tell. It leaves m as it is stored.
func (r *reconciler) reconcileOne(ctx context.Context, s *snapshot, m *v1alpha1.HostMaintenance, synced syncResult) (time.Duration, error) {
	switch {
	case m.DeletionTimestamp != nil:
		delete(r.nextChoice, m.UID)
		if r.DryRun || s.showsAnythingOf(m) || !controllerutil.ContainsFinalizer(m, v1alpha1.MaintenanceFinalizer) {
			return 0, nil
		}
		if err := r.deleteJobs(ctx, m); err != nil {
			return 0, err
		}
		return 0, r.changeFinalizer(ctx, m, controllerutil.RemoveFinalizer)
	case atRest(m):
		return 0, nil
	}
	if !r.DryRun {
		if err := r.changeFinalizer(ctx, m, controllerutil.AddFinalizer); err != nil {
			return 0, err
		}
	}

	p := &pass{reconciler: r, snapshot: s, m: m.DeepCopy(), now: r.Clock.Now()}
	err := p.run(ctx, synced.err)
	if equality.Semantic.DeepEqual(m.Status, p.m.Status) {
		return p.next, err
	}
	if saveErr := r.live.Status().Update(ctx, p.m); saveErr != nil {
		return 0, fmt.Errorf("writing the status of HostMaintenance %s: %w", m.Name, saveErr)
	}
	r.announce(ctx, s, &m.Status, p.m)
	// The maintenances after this one must see which hosts it has begun.
	*m = *p.m
	s.indexUses()
	return p.next, err
}

func (r *reconciler) changeFinalizer(ctx context.Context, m *v1alpha1.HostMaintenance, edit func(client.Object, string) bool) error {
	changed := m.DeepCopy()
	if !edit(changed, v1alpha1.MaintenanceFinalizer) {
		return nil
	}
	if err := r.live.Patch(ctx, changed, client.MergeFromWithOptions(m, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("changing the finalizer of HostMaintenance %s: %w", m.Name, err)
	}
	m.Finalizers, m.ResourceVersion = changed.Finalizers, changed.ResourceVersion
	return nil
}

// sooner takes 0 for never.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
