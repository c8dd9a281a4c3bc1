package usercluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// unreportedGrace is the time that a delivered manager gets for an evacuation whose end it cannot report.
const unreportedGrace = time.Minute

// withdrawWork winds the delivered manager down, and then deletes the ManifestWork. It returns a message
// that says what it is waiting for, or "" when it is done.
func (s *scope) withdrawWork(ctx context.Context) (waitingFor string, err error) {
	work, err := s.readWork(ctx)
	switch {
	case meta.IsNoMatchError(err), err == nil && (work == nil || !s.ownsWork(work)), apierrors.IsForbidden(err) && skipsCleanup(s.cluster):
		return "", nil
	case apierrors.IsForbidden(err):
		return "Waiting for the right to delete the ManifestWork; apply config/rbac/hub/delivery.yaml. " + abandonHint, nil
	case err != nil:
		return "", err
	// A seed has no say here, because a hub that has one delivers nothing.
	case s.namespaceIsTerminating(ctx):
		return "", s.deleteWorkUnconfirmed(ctx, work)
	case skipsCleanup(s.cluster):
		return "", s.deleteWork(ctx, work)
	}
	if err := s.watchWorks(); err != nil {
		return "", err
	}
	if work.DeletionTimestamp == nil {
		if waitingFor, err := s.windDownManager(ctx, work); err != nil || waitingFor != "" {
			return waitingFor, err
		}
	}
	return fmt.Sprintf("Waiting for the work agent to remove what ManifestWork %s delivered. %s", work.Name, abandonHint), s.deleteWork(ctx, work)
}

func (s *scope) deleteWork(ctx context.Context, work *workv1.ManifestWork) error {
	if work.DeletionTimestamp != nil {
		return nil
	}
	if err := s.infra.Delete(ctx, work, client.Preconditions{UID: &work.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting ManifestWork %s: %w", work.Name, err)
	}
	return nil
}

// deleteWorkUnconfirmed also removes the agent's finalizer. The agent's nodes and rights go with the
// cluster, so it would never confirm, and its finalizer would keep the namespace.
func (s *scope) deleteWorkUnconfirmed(ctx context.Context, work *workv1.ManifestWork) error {
	if work.DeletionTimestamp == nil {
		// Until the deletion has begun, the agent would add its finalizer again.
		err := s.deleteWork(ctx, work)
		if err == nil {
			work, err = s.readWork(ctx)
		}
		if err != nil || work == nil {
			return err
		}
	}
	before := work.DeepCopy()
	if !controllerutil.RemoveFinalizer(work, workv1.ManifestWorkFinalizer) {
		return nil
	}
	if err := s.infra.Patch(ctx, work, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("removing the finalizer of ManifestWork %s: %w", work.Name, err)
	}
	return nil
}

// windDownManager restarts the manager so that it begins no evacuation and undoes those that it can. It
// returns "" once the manager can be removed without leaving a Node or Machine changed.
func (s *scope) windDownManager(ctx context.Context, work *workv1.ManifestWork) (waitingFor string, err error) {
	var list vmi.List
	if err := s.infra.List(ctx, &list, client.InNamespace(s.cluster.Namespace)); err != nil {
		return "", err
	}
	settings := s.neighbours.Settings(s.cluster)
	vmis := slices.DeleteFunc(list.Items, func(v vmi.VMI) bool { return settings.Excludes(&v) })
	if meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied) == nil {
		return "", nil // No agent has ever run the manager.
	}
	// A hub that can no longer deliver can only wait for the evacuations to finish.
	restarted := true
	if len(vmis) > 0 && s.cannotDeliver(work, nil) == nil && s.neighbours.OlderDuplicate(s.cluster) == nil {
		if err := s.updateWork(ctx, work); err != nil {
			return "", err
		}
		restarted = s.conditions.available.Good()
	}
	open := s.memory.deliveredEvacuations.update(s.cluster, vmis, restarted, s.clock.Now())
	switch {
	case !restarted:
		return stuckOn("for the manager to be restarted, so that it undoes its evacuations", s.conditions.summary()).message, nil
	case len(open) > 0:
		return fmt.Sprintf("Waiting for the manager to end or undo its evacuations of %s. %s", phrase.Names(open), abandonHint), nil
	default:
		return "", nil
	}
}

// deliveredEvacuations has, by a VMI's name, when it was last known or suspected to have an open
// evacuation. The hub goes by the status annotations, since it cannot read the user cluster.
type deliveredEvacuations map[string]time.Time

// update returns the VMIs whose evacuation may still be open.
//
// Every phase counts, because a waiting evacuation may have tainted its Node or detached its Machine. So
// does a status of any age, because a manager that is down has undone nothing.
func (d deliveredEvacuations) update(cluster *v1alpha1.UserCluster, vmis []vmi.VMI, windingDown bool, now time.Time) (open []string) {
	for i := range vmis {
		v := &vmis[i]
		switch status := ownStatus(v, cluster); {
		case status != nil && status.Phase.Finished():
			delete(d, v.Name)
		// Without the right to write a status, a manager evacuates in silence.
		case status != nil, predicate.Asks(v) && !windingDown:
			d[v.Name] = now
		}
	}
	// A VMI that is gone cannot show that the clean-up after it has ended.
	for name, seenAt := range d {
		if now.Sub(seenAt) < unreportedGrace {
			open = append(open, name)
		}
	}
	slices.Sort(open)
	return open
}
