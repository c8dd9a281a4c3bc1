package observe

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/process/access"
)

// No selector finds the PersistentVolumes of one node, so each read lists them all, and is reused while that is safe.
const (
	volumesKeptFor = time.Minute
	// localVolumesKeptFor is shorter, since the evacuation may be waiting for them to go.
	localVolumesKeptFor = 10 * time.Second
)

// volumesOf is the key in Observer.Recent for a node's volumes.
type volumesOf struct{ record, node string }

// needsFreshVolumes reports whether the next step may be a detach, a cordon or the one that destroys the VM's
// disks. Each of those follows a stored claim or intent.
func (v *View) needsFreshVolumes() bool {
	status := &v.Record.Status
	return status.SurgeClaimed && undo.DetachedOf(v.Machine) == nil || status.Claimed && !undo.ChangesOf(v.Node).Draining || status.Reached(v1alpha1.StepDeleted)
}

// storage reports a failure in its result, since a forcing deadline must be able to go on without it.
func (v *View) storage(ctx context.Context) *snapshot.Storage {
	n, recent := v.LastKnownNode(), v.observer.Recent
	key := volumesOf{v.Record.Name, n.Name}
	if recent != nil && (!v.live() || !v.needsFreshVolumes()) {
		if storage, found := recent.Get(key); found {
			return storage.(*snapshot.Storage)
		}
	}
	storage := &snapshot.Storage{}
	var rights errgroup.Group
	rights.Go(func() error {
		missing, err := v.observer.missingUserRights(ctx, slices.Concat(access.UserChecks(), access.UserSurge()))
		storage.MissingRights = access.Describe(missing)
		return err
	})
	volumes, err := drain.RestrictedVolumes(ctx, v.userReader(ofVolumes), n)
	storage.Volumes, storage.Forbidden = volumes, apierrors.IsForbidden(err)
	if rightsErr := rights.Wait(); err == nil || storage.Forbidden {
		err = rightsErr
	}
	switch {
	case err != nil:
		storage.Failure = phrase.Steady(err.Error())
	case recent == nil:
	case storage.MissingRights != "" || slices.ContainsFunc(volumes, onNodeDisk):
		recent.Set(key, storage, localVolumesKeptFor)
	default:
		recent.Set(key, storage, volumesKeptFor)
	}
	return storage
}

func onNodeDisk(volume workload.Volume) bool { return volume.OnNodeDisk }

func (v *View) replacementVolumes(ctx context.Context) (map[string][]workload.Volume, error) {
	found, newcomers := map[string][]workload.Volume{}, undo.DetachedOf(v.Machine).Newcomers
	for _, m := range v.Cluster.Members() {
		if m.Node == nil || m.Machine == nil || !newcomers.Include(m.Machine) {
			continue
		}
		volumes, err := drain.RestrictedVolumes(ctx, v.userReader(ofVolumes), m.Node)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		found[m.Node.Name] = slices.DeleteFunc(volumes, func(volume workload.Volume) bool { return !volume.OnNodeDisk })
	}
	return found, nil
}
