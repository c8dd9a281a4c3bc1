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

// deliver keeps the cluster's ManifestWork, and takes the standing from its status.
func (t *turn) deliver(ctx context.Context) error {
	work, err := t.readWork(ctx)
	if fault := t.cannotDeliver(work, err); fault != nil {
		t.standing.connected = *fault
		return nil
	} else if err != nil {
		return err
	}
	if err := t.watchWorks(); err != nil {
		return err
	}
	if work != nil && work.DeletionTimestamp != nil {
		t.standing.connected = fleet.Statef(v1alpha1.UserClusterAwaitingAgent, "ManifestWork %s has been deleted; it is made anew once the agent has cleaned up", work.Name)
		return nil
	}
	deployment, err := managerDeployment(t)
	if err != nil {
		return err
	}
	version := workVersion{clusterGeneration: t.cluster.Generation, requestedAt: t.requestedAt(), revision: deployment[0].GetAnnotations()[revisionAnnotation]}
	if work != nil {
		version.workGeneration = work.Generation
	}
	if work == nil || version != t.memory.work {
		var refusal *fleet.State
		if work, refusal, err = t.applyWork(ctx); work == nil {
			if refusal != nil {
				t.standing.applied = *refusal
			}
			return err
		}
		version.workGeneration = work.Generation
		t.memory.work = version
	}
	if t.standing = standingOf(work, version.revision); t.standing.applied.Good() {
		t.cluster.Status.AppliedGeneration = t.cluster.Generation
	}
	return nil
}

// readWork returns nil if there is none.
func (t *turn) readWork(ctx context.Context) (*workv1.ManifestWork, error) {
	work := &workv1.ManifestWork{}
	if err := t.live.Get(ctx, client.ObjectKey{Namespace: t.cluster.Namespace, Name: workName(t.cluster)}, work); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return work, nil
}

func (t *turn) cannotDeliver(work *workv1.ManifestWork, readErr error) *fleet.State {
	because := func(message string) *fleet.State {
		return new(fleet.Statef(v1alpha1.UserClusterCannotDeliver, "%s", message))
	}
	switch {
	case t.ManagerImage == "":
		return because("The hub has no image for the manager; set its --manager-image")
	case t.Seed != nil:
		return because("A delivered manager would not obey the hub's --seed-kubeconfig; serve this cluster from a hub without one")
	case meta.IsNoMatchError(readErr):
		return because("The infra cluster has no ManifestWork CRD; install Open Cluster Management, or that CRD alone")
	case apierrors.IsForbidden(readErr):
		return because("The hub may not read ManifestWorks; apply config/rbac/hub/delivery.yaml")
	case work != nil && !t.ownsWork(work):
		return new(fleet.Statef(v1alpha1.UserClusterNotOwned, "ManifestWork %s exists and is someone else's; delete it, or give the UserCluster another name", work.Name))
	default:
		return nil
	}
}

// ownsWork goes by name, since a restore from a backup gives new UIDs.
func (t *turn) ownsWork(work *workv1.ManifestWork) bool {
	controller := metav1.GetControllerOfNoCopy(work)
	return controller != nil && controller.Kind == "UserCluster" && controller.Name == t.cluster.Name
}

// applyWork returns the work as it is stored, or else why it is not.
func (t *turn) applyWork(ctx context.Context) (work *workv1.ManifestWork, refusal *fleet.State, err error) {
	delivered, err := t.objectsOf(delivery)
	if err != nil {
		return nil, nil, err
	}
	// The agent does the pruning. The inventory comes first all the same, since it tells the finalizer that there may be a work.
	t.cluster.Status.Inventory = inventoryOf(delivered)
	if err := t.saveStatus(ctx); err != nil {
		return nil, nil, err
	}
	if work, err = workFor(t.cluster, delivered); err != nil {
		return nil, nil, err
	}
	object, err := toApply(work)
	if err != nil {
		return nil, nil, err
	}
	if _, err := ssa.NewResourceManager(t.infra, nil, owner).Apply(ctx, object, takeBack); err != nil {
		return nil, new(fleet.Statef(v1alpha1.UserClusterApplyFailed, "Cannot store the ManifestWork: %v", err)), nil
	}
	work, err = t.readWork(ctx)
	return work, nil, err
}

// withdrawWork deletes the work, and returns what it waits for.
func (t *turn) withdrawWork(ctx context.Context) (awaited string, err error) {
	work, err := t.readWork(ctx)
	if meta.IsNoMatchError(err) || err == nil && (work == nil || !t.ownsWork(work)) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if err := t.watchWorks(); err != nil {
		return "", err
	}
	if work.DeletionTimestamp == nil {
		if underWay, err := t.underWay(ctx); err != nil || len(underWay) > 0 {
			return "Waiting for the manager to end its evacuations of " + phrase.Names(underWay), err
		}
		if err := t.infra.Delete(ctx, work, client.Preconditions{UID: &work.UID}); client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("deleting ManifestWork %s: %w", work.Name, err)
		}
	}
	return fmt.Sprintf("Waiting for the work agent to remove what ManifestWork %s delivered. %s", work.Name, wayOut), nil
}

// underWay returns the VMIs whose answers show a live manager in mid-evacuation. The hub sees no more of the cluster than that.
func (t *turn) underWay(ctx context.Context) ([]string, error) {
	answered, err := t.answered(ctx)
	var names []string
	for i := range answered {
		shown := annotation.Status(&answered[i])
		if shown.Phase != v1alpha1.PhaseWaiting && !shown.Phase.Finished() && !saysUnreachable(shown) && t.clock.Since(shown.Heartbeat.Time) < staleAfter {
			names = append(names, answered[i].Name)
		}
	}
	return names, err
}
