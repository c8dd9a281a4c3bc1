package usercluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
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
}

func (s *scope) applier() *applier {
	manager := ssa.NewResourceManager(s.remote().Client(), nil, owner)
	return &applier{manager, manager.GetOwnerLabels(s.cluster.Name, s.cluster.Namespace)}
}

type notOwned struct {
	object      string
	ownerLabels labels.Set
}

func (e *notOwned) Error() string {
	return fmt.Sprintf("%s exists and is someone else's; choose another name, or hand it over with the labels %s", e.object, e.ownerLabels)
}

func (a *applier) apply(ctx context.Context, wanted objects) error {
	for _, object := range wanted {
		apply := a.applyOwned
		if ssautils.IsCRD(object) {
			apply = a.applyCRD
		}
		if err := apply(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) applyCRD(ctx context.Context, crd *unstructured.Unstructured) error {
	if change, err := a.Apply(ctx, crd, ssa.ApplyOptions{}); err != nil || change.Action != ssa.CreatedAction {
		return err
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
	for _, object := range slices.DeleteFunc(stale, ssautils.IsCRD) {
		stored, err := a.find(ctx, object)
		if stored != nil && a.owns(stored) {
			if err = a.Client().Delete(ctx, stored, client.Preconditions{UID: new(stored.GetUID())}); err == nil && len(stored.GetFinalizers()) > 0 {
				err = fmt.Errorf("%s waits for its finalizers", ssautils.FmtUnstructured(object))
			}
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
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
