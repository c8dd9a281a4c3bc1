package usercluster

import (
	"context"
	"fmt"

	"github.com/fluxcd/pkg/ssa"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/delivery/presence"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/phrase"
)

// workVersion tells whether the ManifestWork must be applied again.
type workVersion struct {
	clusterGeneration, workGeneration int64
	requestedAt, revision             string
}

// deliver keeps the cluster's ManifestWork up to date, and derives the conditions from its status.
func (s *scope) deliver(ctx context.Context) error {
	work, err := s.readWork(ctx)
	if fault := s.cannotDeliver(work, err); fault != nil {
		s.conditions.connected = *fault
		return nil
	} else if err != nil {
		return err
	}
	if err := s.watchWorks(); err != nil {
		return err
	}
	if work != nil && work.DeletionTimestamp != nil {
		s.conditions.connected = fleet.Statef(v1alpha1.UserClusterAwaitingAgent, "ManifestWork %s has been deleted; it is created again once the agent has cleaned up", work.Name)
		return nil
	}
	if err := s.updateWork(ctx, work); err != nil || !s.conditions.connected.Good() {
		return err
	}
	return s.checkAgent(ctx)
}

// checkAgent stops believing the agent's last report once it has fallen silent.
func (s *scope) checkAgent(ctx context.Context) error {
	switch last, err := presence.LastHeard(ctx, s.live, s.cluster.Namespace); {
	case err != nil:
		return fmt.Errorf("reading the work agent's Lease: %w", err)
	case last.IsZero():
		s.conditions.connected.Message += ", but the hub would not notice its silence: it finds no Lease of the agent's that it may read"
	case s.clock.Since(last) > presence.SilentAfter:
		s.conditions = conditions{connected: fleet.Statef(v1alpha1.UserClusterAgentSilent,
			"The work agent was last heard from at %s, so the manager's state is unknown; look at the agent, and at its connection to the hub", phrase.Time(last))}
	}
	return nil
}

// updateWork applies the ManifestWork if it is nil or out of date, and sets the conditions.
func (s *scope) updateWork(ctx context.Context, work *workv1.ManifestWork) error {
	deployment, err := managerDeployment(s)
	if err != nil {
		return err
	}
	version := workVersion{clusterGeneration: s.cluster.Generation, requestedAt: s.requestedAt(), revision: deployment[0].GetAnnotations()[revisionAnnotation]}
	if work != nil {
		version.workGeneration = work.Generation
	}
	if work == nil || version != s.memory.work {
		var refusal *fleet.State
		if work, refusal, err = s.applyWork(ctx); work == nil {
			if refusal != nil {
				s.conditions.applied = *refusal
			}
			return err
		}
		version.workGeneration = work.Generation
		s.memory.work = version
	}
	if s.conditions = conditionsOf(work, version.revision); s.conditions.applied.Good() {
		s.cluster.Status.AppliedGeneration = s.cluster.Generation
	}
	return nil
}

// readWork returns nil if there is none.
func (s *scope) readWork(ctx context.Context) (*workv1.ManifestWork, error) {
	work := &workv1.ManifestWork{}
	if err := s.live.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: workName(s.cluster)}, work); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return work, nil
}

func (s *scope) cannotDeliver(work *workv1.ManifestWork, readErr error) *fleet.State {
	because := func(message string) *fleet.State {
		return new(fleet.Statef(v1alpha1.UserClusterCannotDeliver, "%s", message))
	}
	switch {
	case s.ManagerImage == "":
		return because("The hub has no image for the manager; set its --manager-image")
	case s.Seed != nil:
		return because("A delivered manager would not obey the hub's --seed-kubeconfig; serve this cluster from a hub without one")
	case len(s.Evacuation.PauseSources) > 0:
		return because("A delivered manager would not obey the hub's pause sources; serve this cluster from a hub without any")
	case meta.IsNoMatchError(readErr):
		return because("The infra cluster has no ManifestWork CRD; install Open Cluster Management, or that CRD alone")
	case apierrors.IsForbidden(readErr):
		return because("The hub may not read ManifestWorks; apply config/rbac/hub/delivery.yaml")
	case work != nil && !s.ownsWork(work):
		return new(fleet.Statef(v1alpha1.UserClusterNotOwned, "ManifestWork %s exists and is someone else's; delete it, or give the UserCluster another name", work.Name))
	default:
		return nil
	}
}

func (s *scope) ownsWork(work *workv1.ManifestWork) bool {
	return userClusterOf(work) == s.cluster.Name
}

// userClusterOf returns the name of the UserCluster that a ManifestWork belongs to, or "". It goes by names
// and not UIDs, since a restore from a backup changes the UIDs.
func userClusterOf(work metav1.Object) string {
	// Release v0.1 set an owner reference instead of the label.
	if controller := metav1.GetControllerOfNoCopy(work); controller != nil && controller.Kind == "UserCluster" {
		return controller.Name
	}
	return work.GetLabels()[userClusterLabel]
}

func clusterOfWork(_ context.Context, work client.Object) []reconcile.Request {
	if name := userClusterOf(work); name != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: work.GetNamespace(), Name: name}}}
	}
	return nil
}

// applyWork returns the stored ManifestWork, or the State that says why it could not be stored.
func (s *scope) applyWork(ctx context.Context) (work *workv1.ManifestWork, refusal *fleet.State, err error) {
	delivered, err := s.objectsOf(delivery)
	if err != nil {
		return nil, nil, err
	}
	// The agent does the pruning, but the inventory is still saved first: offboarding looks for a
	// ManifestWork only if the inventory is not empty.
	s.cluster.Status.Inventory = inventoryOf(delivered)
	if err := s.saveStatus(ctx); err != nil {
		return nil, nil, err
	}
	if work, err = workFor(s.cluster, delivered); err != nil {
		return nil, nil, err
	}
	object, err := toApply(work)
	if err != nil {
		return nil, nil, err
	}
	if _, err := ssa.NewResourceManager(s.infra, nil, owner).Apply(ctx, object, overrideKubectl); err != nil {
		return nil, new(fleet.Statef(v1alpha1.UserClusterApplyFailed, "Cannot store the ManifestWork: %v", err)), nil
	}
	work, err = s.readWork(ctx)
	return work, nil, err
}
