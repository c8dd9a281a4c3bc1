package usercluster

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const abandonHint = "If the cluster is gone for good, annotate this UserCluster with " + v1alpha1.AbandonAnnotation

// offboardWait says what a deletion waits for. It is zero when nothing is left.
type offboardWait struct {
	message string
	// stuck is true if the hub cannot do its part, as opposed to waiting for work that is under way.
	stuck bool
}

// stuckOn returns the wait for a clean-up that a fault prevents. The fault comes last, because it may be long.
func stuckOn(waitingFor string, fault fleet.State) offboardWait {
	return offboardWait{fmt.Sprintf("Waiting %s. %s. %s", waitingFor, abandonHint, fault.Message), fault.Reason != v1alpha1.UserClusterProgressing}
}

// offboard removes the finalizer once nothing is left to wait for.
func (s *scope) offboard(ctx context.Context) (err error) {
	var waiting offboardWait
	switch {
	case s.cluster.Spec.ManifestWork != nil && len(s.cluster.Status.Inventory) > 0:
		waiting.message, err = s.withdrawWork(ctx)
	case !skipsCleanup(s.cluster):
		waiting, err = s.offboardDirectly(ctx)
	}
	if err != nil {
		return err
	}
	if err := s.withdrawLease(ctx); err != nil && waiting.message == "" {
		waiting = stuckOn("to tell drains that the cluster is no longer served", leaseFault(err))
	}
	givenUp := waiting.stuck && (skipsCleanup(s.cluster) || s.clusterIsBeingDestroyed(ctx))
	if waiting.message != "" && !givenUp {
		s.conditions.offboarding = fleet.Statef(v1alpha1.UserClusterOffboarding, "%s", waiting.message)
		return s.report(ctx)
	}
	s.remote().Disconnect()
	if err := s.clearStatusAnnotations(ctx); err != nil {
		log.FromContext(ctx).Error(err, "Cannot remove the status annotations from the cluster's VMIs; leaving them")
	}
	log.FromContext(ctx).Info("Removing the UserCluster's finalizer", "cleanedUp", !skipsCleanup(s.cluster) && !givenUp)
	return s.editFinalizers(ctx, controllerutil.RemoveFinalizer)
}

// skipsCleanup is true for a deleted UserCluster that has the abandon annotation, or to whose cluster
// nothing was applied.
func skipsCleanup(cluster *v1alpha1.UserCluster) bool {
	return cluster.DeletionTimestamp != nil && (metav1.HasAnnotation(cluster.ObjectMeta, v1alpha1.AbandonAnnotation) || len(cluster.Status.Inventory) == 0)
}

// offboardDirectly ends the evacuations of a cluster that has a kubeconfig, and then prunes our objects.
func (s *scope) offboardDirectly(ctx context.Context) (offboardWait, error) {
	if err := s.connect(ctx); err != nil {
		return offboardWait{}, err
	}
	if !s.conditions.connected.Good() {
		return stuckOn("to reach the cluster", s.conditions.connected), nil
	}
	// If this UserCluster is a duplicate, any evacuations belong to the older one.
	evacuates := s.neighbours.OlderDuplicate(s.cluster) == nil
	if evacuates {
		// Until they run with WindDown, another Evacuation may be created.
		if s.runControllers(); s.conditions.available.Reason == v1alpha1.UserClusterProgressing {
			return offboardWait{message: "Waiting for the cluster's controllers to wind down"}, nil
		}
	}
	s.requeueAfter = recheckSoon
	if s.conditions.available.Reason == v1alpha1.UserClusterTooLarge {
		s.requeueAfter = recheckReady
	}
	idle, checked := s.remote().Idle(), !s.memory.checkedAt.IsZero()
	// The end of each clean-up triggers a reconcile. The interval keeps that from becoming a busy loop.
	due := s.clock.Since(s.memory.checkedAt) >= s.requeueAfter || s.reconcileRequested()
	if idle && due && (!checked || s.memory.waiting.message != "") {
		s.beginCleanUp(evacuates)
	}
	if !checked {
		return offboardWait{message: "Waiting for the cluster to be cleaned up"}, nil
	}
	return s.memory.waiting, nil
}

// beginCleanUp has our objects pruned, after any evacuations have ended.
func (s *scope) beginCleanUp(evacuates bool) {
	user, stale, infraNamespace, available := s.applier(), unwanted(s.cluster.Status.Inventory, nil), s.cluster.Namespace, s.conditions.available
	remembered, clock := s.memory, s.clock
	s.remote().Begin(func(ctx context.Context) func() {
		var waiting offboardWait
		if evacuates {
			waiting = awaitEvacuations(ctx, user.Client(), infraNamespace, available)
		}
		if waiting.message == "" {
			if err := user.prune(ctx, stale); err != nil {
				waiting = stuckOn("to remove the hub's policies", fleet.Failed(v1alpha1.UserClusterApplyFailed, "prune", err))
			}
		}
		return func() { remembered.waiting, remembered.checkedAt = waiting, clock.Now() }
	})
}

// awaitEvacuations says which evacuations are still under way. available is the state of the controllers that run them.
func awaitEvacuations(ctx context.Context, user client.Reader, infraNamespace string, available fleet.State) offboardWait {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	var records v1alpha1.EvacuationList
	if err := fleet.InPages(user).List(ctx, &records); client.IgnoreNotFound(err) != nil {
		return stuckOn("to read the cluster", fleet.Failed(v1alpha1.UserClusterUnreachable, "list the Evacuations", err))
	}
	var running []string
	for i := range records.Items {
		evacuation := &records.Items[i]
		if record.Genuine(evacuation, infraNamespace) && (evacuation.Status.HooksRun() || !evacuation.Status.Phase.Finished()) {
			running = append(running, evacuation.Name)
		}
	}
	switch {
	case len(running) == 0:
		return offboardWait{}
	case available.Good() || available.Reason == v1alpha1.UserClusterLeaseHeld:
		return offboardWait{message: "Waiting for evacuations to end or be undone: " + phrase.Names(running)}
	default:
		return stuckOn("to undo the evacuations "+phrase.Names(running), available)
	}
}

// ownStatus returns the VMI's status annotation if it names this cluster, and otherwise nil.
func ownStatus(v *vmi.VMI, cluster *v1alpha1.UserCluster) *v1alpha1.Answer {
	if current := annotation.Status(v); current != nil && current.ClusterName == cluster.ClusterName() {
		return current
	}
	return nil
}

// clearStatusAnnotations removes the cluster's status annotations, which nobody will update any more.
func (s *scope) clearStatusAnnotations(ctx context.Context) error {
	if s.Evacuation.DryRun || s.neighbours.OlderDuplicate(s.cluster) != nil {
		return nil
	}
	var vmis vmi.List
	err := s.infra.List(ctx, &vmis, client.InNamespace(s.cluster.Namespace))
	for i := range vmis.Items {
		if v := &vmis.Items[i]; ownStatus(v, s.cluster) != nil {
			err = errors.Join(err, annotation.WriteStatus(ctx, s.infra, v, nil))
		}
	}
	return err
}
