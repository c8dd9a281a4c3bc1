package usercluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

var (
	owner = ssa.Owner{Field: fieldManager, Group: "usercluster." + v1alpha1.GroupVersion.Group}

	// overrideKubectl takes ownership of fields that were added with kubectl, so that the apply removes
	// them.
	overrideKubectl = ssa.ApplyOptions{Cleanup: ssa.ApplyCleanupOptions{FieldManagers: []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
	}}}
)

// applier changes only objects that have one UserCluster's owner labels. CRDs are the exception: they
// are applied without those labels and never pruned, since a manager or another UserCluster may need
// them, and deleting one would delete the Evacuations too.
type applier struct {
	*ssa.ResourceManager
	ownerLabels labels.Set
	// refusedHooks is set by apply, if the kubeconfig may not apply hooksCRD.
	refusedHooks bool
}

// hooksCRD is not named in the onboarding role of release v0.1, and a cluster is served without it.
const hooksCRD = "evacuationhooks.evacuator.dev"

func (s *scope) applier() *applier {
	manager := ssa.NewResourceManager(s.remote().Client(), nil, owner)
	return &applier{ResourceManager: manager, ownerLabels: manager.GetOwnerLabels(s.cluster.Name, s.cluster.Namespace)}
}

type notOwned struct {
	object      string
	ownerLabels labels.Set
}

func (e *notOwned) Error() string {
	return fmt.Sprintf("%s exists and is someone else's; choose another name, or hand it over with the labels %s", e.object, e.ownerLabels)
}

// apply applies the CRDs first, since the other objects need them.
func (a *applier) apply(ctx context.Context, wanted objects) error {
	crds, others := slices.DeleteFunc(slices.Clone(wanted), isNoCRD), slices.DeleteFunc(slices.Clone(wanted), ssautils.IsCRD)
	if err := inParallel(ctx, crds, a.applyCRD); err != nil {
		return err
	}
	return inParallel(ctx, others, a.applyOwned)
}

func isNoCRD(object *unstructured.Unstructured) bool { return !ssautils.IsCRD(object) }

// inParallel changes all the objects at once, so that a slow admission webhook delays them once and not
// once each. It returns the error of the first object that has one, which keeps the status steady.
func inParallel(ctx context.Context, all objects, change func(context.Context, *unstructured.Unstructured) error) error {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	errs := make([]error, len(all))
	var changes sync.WaitGroup
	for i, object := range all {
		changes.Go(func() { errs[i] = change(ctx, object) })
	}
	changes.Wait()
	return cmp.Or(errs...)
}

// crdPatches has each CRD's patch by its name.
var crdPatches = sync.OnceValues(func() (map[string]client.Patch, error) {
	all, err := sharedCRDs()
	patches := map[string]client.Patch{}
	for _, crd := range all {
		data, encodingErr := crd.MarshalJSON()
		patches[crd.GetName()], err = client.RawPatch(types.ApplyPatchType, data), cmp.Or(err, encodingErr)
	}
	return patches, err
})

// applyCRD sends shared bytes and reads back only metadata. The ResourceManager would hold megabytes for
// each CRD while it waits, and a hub that starts applies to all its clusters at once.
func (a *applier) applyCRD(ctx context.Context, crd *unstructured.Unstructured) error {
	patches, err := crdPatches()
	if err != nil {
		return err
	}
	stored := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: crd.GetName()}}
	stored.SetGroupVersionKind(crd.GroupVersionKind())
	err = a.Client().Patch(ctx, stored, patches[crd.GetName()], client.FieldOwner(fieldManager), client.ForceOwnership)
	if apierrors.IsForbidden(err) && crd.GetName() == hooksCRD {
		a.refusedHooks = true
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", ssautils.FmtUnstructured(crd), err)
	}
	if slices.ContainsFunc(stored.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" }) {
		return nil // It is not new, since the API server has given it a status.
	}
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		stored, err := a.find(ctx, crd)
		if stored == nil {
			return false, err
		}
		result, err := kstatus.Compute(stored)
		return err == nil && result.Status == kstatus.CurrentStatus, err
	})
}

func (a *applier) applyOwned(ctx context.Context, object *unstructured.Unstructured) error {
	stored, err := a.find(ctx, object)
	if err != nil {
		return err
	}
	if stored != nil && !a.owns(stored) {
		return &notOwned{ssautils.FmtUnstructured(object), a.ownerLabels}
	}
	object.SetLabels(labels.Merge(object.GetLabels(), a.ownerLabels))
	_, err = a.Apply(ctx, object, overrideKubectl)
	return err
}

// prune deletes the stale objects that we own. It returns an error while finalizers keep one of them.
func (a *applier) prune(ctx context.Context, stale objects) error {
	return inParallel(ctx, slices.DeleteFunc(stale, ssautils.IsCRD), a.deleteOwned)
}

func (a *applier) deleteOwned(ctx context.Context, object *unstructured.Unstructured) error {
	stored, err := a.find(ctx, object)
	if stored != nil && a.owns(stored) {
		if err = a.Client().Delete(ctx, stored, client.Preconditions{UID: new(stored.GetUID())}); err == nil && len(stored.GetFinalizers()) > 0 {
			err = fmt.Errorf("%s waits for its finalizers", ssautils.FmtUnstructured(object))
		}
	}
	return client.IgnoreNotFound(err)
}

// find returns nil if there is no such object.
func (a *applier) find(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(object.GroupVersionKind())
	switch err := a.Client().Get(ctx, client.ObjectKeyFromObject(object), stored); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return stored, nil
	}
}

func (a *applier) owns(stored client.Object) bool {
	return a.ownerLabels.AsSelector().Matches(labels.Set(stored.GetLabels()))
}
