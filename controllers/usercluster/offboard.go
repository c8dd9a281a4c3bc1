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

const wayOut = "If the cluster is gone for good, annotate this UserCluster with " + v1alpha1.AbandonAnnotation

// offboard removes the finalizer once nothing is left to wait for.
func (t *turn) offboard(ctx context.Context) (err error) {
	var awaited string
	switch {
	case goesAtOnce(t.cluster):
	case t.cluster.Spec.ManifestWork != nil:
		awaited, err = t.withdrawWork(ctx)
	default:
		awaited, err = t.leave(ctx)
	}
	if err != nil {
		return err
	}
	if awaited != "" {
		t.standing.offboarding = fleet.Statef(v1alpha1.UserClusterOffboarding, "%s", awaited)
		return t.report(ctx)
	}
	t.member().Disconnect()
	if err := t.clearAnswers(ctx); err != nil {
		log.FromContext(ctx).Error(err, "Leaving old answers on the cluster's VMIs")
	}
	log.FromContext(ctx).Info("Letting go of the cluster", "cleanedUp", !goesAtOnce(t.cluster))
	return t.editFinalizers(ctx, controllerutil.RemoveFinalizer)
}

// goesAtOnce is true for a deleted cluster that is abandoned, or has nothing of ours.
func goesAtOnce(cluster *v1alpha1.UserCluster) bool {
	return cluster.DeletionTimestamp != nil && (metav1.HasAnnotation(cluster.ObjectMeta, v1alpha1.AbandonAnnotation) || len(cluster.Status.Inventory) == 0)
}

// leave winds the cluster's evacuations down, and then prunes. It returns what it waits for.
func (t *turn) leave(ctx context.Context) (awaited string, err error) {
	if err := t.connect(ctx); err != nil {
		return "", err
	}
	if !t.standing.connected.Good() {
		return fmt.Sprintf("Waiting to reach the cluster. %s. %s", wayOut, t.standing.connected.Message), nil
	}
	// Each new message is a write that brings another turn, so the cluster is asked at a pace of our own.
	if t.clock.Since(t.memory.askedAt) >= recheckSoon {
		t.memory.awaited = t.clearOut(ctx)
		t.memory.askedAt, t.memory.available = t.clock.Now(), t.standing.available
	}
	t.sooner, t.standing.available = recheckSoon, t.memory.available
	return t.memory.awaited, nil
}

func (t *turn) clearOut(ctx context.Context) (awaited string) {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	// A duplicate's evacuations, if it had any, are its rival's now.
	if t.neighbours.Rival(t.cluster) == nil {
		if awaited := t.windDown(ctx); awaited != "" {
			return awaited
		}
	}
	if err := t.applier().prune(ctx, unwanted(t.cluster.Status.Inventory, nil)); err != nil {
		return fleet.Failed(v1alpha1.UserClusterApplyFailed, "prune", err).Message
	}
	return ""
}

func (t *turn) windDown(ctx context.Context) (awaited string) {
	t.standing.available = t.member().Run(t.evacuationOptions(), t.pauseSources())
	if t.standing.available.Reason == v1alpha1.UserClusterProgressing {
		return "Waiting for the cluster's controllers to wind down" // Until then, another record may open.
	}
	var records v1alpha1.EvacuationList
	if err := t.member().Client().List(ctx, &records); client.IgnoreNotFound(err) != nil {
		return fleet.Failed(v1alpha1.UserClusterUnreachable, "list the Evacuations", err).Message
	}
	var running []string
	for i := range records.Items {
		evacuation := &records.Items[i]
		if record.Genuine(evacuation, t.cluster.Namespace) && (evacuation.Status.HooksRun() || !evacuation.Status.Phase.Finished()) {
			running = append(running, evacuation.Name)
		}
	}
	if len(running) == 0 {
		return ""
	}
	return "Waiting for evacuations to end or be undone: " + phrase.Names(running)
}

// answered returns the VMIs that bear an answer in the cluster's name.
func (t *turn) answered(ctx context.Context) ([]vmi.VMI, error) {
	var vmis vmi.List
	err := t.infra.List(ctx, &vmis, client.InNamespace(t.cluster.Namespace))
	return slices.DeleteFunc(vmis.Items, func(v vmi.VMI) bool {
		shown := annotation.Status(&v)
		return shown == nil || shown.ClusterName != t.cluster.ClusterName()
	}), err
}

// clearAnswers leaves no VMI saying that someone is at work on it.
func (t *turn) clearAnswers(ctx context.Context) error {
	if t.Evacuation.DryRun || t.neighbours.Rival(t.cluster) != nil {
		return nil
	}
	answered, err := t.answered(ctx)
	for i := range answered {
		err = errors.Join(err, annotation.WriteStatus(ctx, t.infra, &answered[i], nil))
	}
	return err
}
