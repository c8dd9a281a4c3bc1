package usercluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// offboard removes the finalizer once nothing is left to wait for.
func (s *scope) offboard(ctx context.Context) (err error) {
	var waitingFor string
	switch {
	case skipsCleanup(s.cluster):
	case s.cluster.Spec.ManifestWork != nil:
		waitingFor, err = s.withdrawWork(ctx)
	default:
		waitingFor, err = s.offboardDirectly(ctx)
	}
	if err != nil {
		return err
	}
	if waitingFor != "" {
		s.conditions.offboarding = fleet.Statef(v1alpha1.UserClusterOffboarding, "%s", waitingFor)
		return s.report(ctx)
	}
	s.remote().Disconnect()
	if err := s.clearStatusAnnotations(ctx); err != nil {
		log.FromContext(ctx).Error(err, "Cannot remove the status annotations from the cluster's VMIs; leaving them")
	}
	log.FromContext(ctx).Info("Removing the UserCluster's finalizer", "cleanedUp", !skipsCleanup(s.cluster))
	return s.editFinalizers(ctx, controllerutil.RemoveFinalizer)
}

// skipsCleanup is true for a deleted UserCluster that has the abandon annotation, or to whose cluster
// nothing was applied.
func skipsCleanup(cluster *v1alpha1.UserCluster) bool {
	return cluster.DeletionTimestamp != nil && (metav1.HasAnnotation(cluster.ObjectMeta, v1alpha1.AbandonAnnotation) || len(cluster.Status.Inventory) == 0)
}

// offboardDirectly ends the evacuations of a cluster that has a kubeconfig, and then prunes our
// objects. It returns a message that says what it is waiting for, or "" when it is done.
func (s *scope) offboardDirectly(ctx context.Context) (waitingFor string, err error) {
	if err := s.connect(ctx); err != nil {
		return "", err
	}
	if !s.conditions.connected.Good() {
		return fmt.Sprintf("Waiting to reach the cluster. %s. %s", abandonHint, s.conditions.connected.Message), nil
	}
	// Each new message changes the status, which triggers another reconcile. The interval keeps that from
	// becoming a busy loop against the user cluster.
	if s.clock.Since(s.memory.checkedAt) >= recheckSoon {
		s.memory.waitingFor = s.cleanUp(ctx)
		s.memory.checkedAt, s.memory.available = s.clock.Now(), s.conditions.available
	}
	s.requeueAfter, s.conditions.available = recheckSoon, s.memory.available
	return s.memory.waitingFor, nil
}

func (s *scope) cleanUp(ctx context.Context) (waitingFor string) {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	// If this UserCluster is a duplicate, any evacuations belong to the older one.
	if s.neighbours.OlderDuplicate(s.cluster) == nil {
		if waitingFor := s.windDown(ctx); waitingFor != "" {
			return waitingFor
		}
	}
	if err := s.applier().prune(ctx, unwanted(s.cluster.Status.Inventory, nil)); err != nil {
		return fleet.Failed(v1alpha1.UserClusterApplyFailed, "prune", err).Message
	}
	return ""
}

func (s *scope) windDown(ctx context.Context) (waitingFor string) {
	s.conditions.available = s.remote().Run(s.controllers())
	if s.conditions.available.Reason == v1alpha1.UserClusterProgressing {
		return "Waiting for the cluster's controllers to wind down" // Until then, another Evacuation may be created.
	}
	var records v1alpha1.EvacuationList
	if err := s.remote().Client().List(ctx, &records); client.IgnoreNotFound(err) != nil {
		return fleet.Failed(v1alpha1.UserClusterUnreachable, "list the Evacuations", err).Message
	}
	var running []string
	for i := range records.Items {
		evacuation := &records.Items[i]
		if record.Genuine(evacuation, s.cluster.Namespace) && (evacuation.Status.HooksRun() || !evacuation.Status.Phase.Finished()) {
			running = append(running, evacuation.Name)
		}
	}
	if len(running) == 0 {
		return ""
	}
	return "Waiting for evacuations to end or be undone: " + phrase.Names(running)
}

// annotatedVMIs returns the VMIs whose status annotation names this cluster.
func (s *scope) annotatedVMIs(ctx context.Context) ([]vmi.VMI, error) {
	var vmis vmi.List
	err := s.infra.List(ctx, &vmis, client.InNamespace(s.cluster.Namespace))
	return slices.DeleteFunc(vmis.Items, func(v vmi.VMI) bool {
		current := annotation.Status(&v)
		return current == nil || current.ClusterName != s.cluster.ClusterName()
	}), err
}

// clearStatusAnnotations removes the cluster's status annotations, which nobody will update any more.
func (s *scope) clearStatusAnnotations(ctx context.Context) error {
	if s.Evacuation.DryRun || s.neighbours.OlderDuplicate(s.cluster) != nil {
		return nil
	}
	annotatedVMIs, err := s.annotatedVMIs(ctx)
	for i := range annotatedVMIs {
		err = errors.Join(err, annotation.WriteStatus(ctx, s.infra, &annotatedVMIs[i], nil))
	}
	return err
}
