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

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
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

// ownsWork compares names and not UIDs, since a restore from a backup changes the UIDs.
func (s *scope) ownsWork(work *workv1.ManifestWork) bool {
	controller := metav1.GetControllerOfNoCopy(work)
	return controller != nil && controller.Kind == "UserCluster" && controller.Name == s.cluster.Name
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

// withdrawWork deletes the ManifestWork once no evacuation is under way. It returns a message that
// says what it is waiting for, or "" when it is done.
func (s *scope) withdrawWork(ctx context.Context) (waitingFor string, err error) {
	work, err := s.readWork(ctx)
	if meta.IsNoMatchError(err) || err == nil && (work == nil || !s.ownsWork(work)) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if err := s.watchWorks(); err != nil {
		return "", err
	}
	if work.DeletionTimestamp == nil {
		if evacuatingVMIs, err := s.evacuatingVMIs(ctx); err != nil || len(evacuatingVMIs) > 0 {
			return "Waiting for the manager to end its evacuations of " + phrase.Names(evacuatingVMIs), err
		}
		if err := s.infra.Delete(ctx, work, client.Preconditions{UID: &work.UID}); client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("deleting ManifestWork %s: %w", work.Name, err)
		}
	}
	return fmt.Sprintf("Waiting for the work agent to remove what ManifestWork %s delivered. %s", work.Name, abandonHint), nil
}

// evacuatingVMIs returns the VMIs that a running manager is evacuating. It goes by their status
// annotations, since the hub cannot read the user cluster.
func (s *scope) evacuatingVMIs(ctx context.Context) ([]string, error) {
	annotatedVMIs, err := s.annotatedVMIs(ctx)
	var names []string
	for i := range annotatedVMIs {
		current := annotation.Status(&annotatedVMIs[i])
		if current.Phase != v1alpha1.PhaseWaiting && !current.Phase.Finished() && !saysUnreachable(current) && s.clock.Since(current.Heartbeat.Time) < staleAfter {
			names = append(names, annotatedVMIs[i].Name)
		}
	}
	return names, err
}
