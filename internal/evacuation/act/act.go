// Package act performs one step, and never waits for its effect.
//
// Every write is tied to the object that the decision saw, by resource version
// or UID. Others' objects are patched, never updated: our Go types are older
// than the clusters and would drop fields.
package act

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// Actor writes to the two clusters.
type Actor struct {
	User, Infra client.Client
	Workloads   drain.Clients
}

// Overtaken reports whether a write failed only because the world had moved on. The next decision will see how.
func Overtaken(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err)
}

// Perform takes the step.
func (a *Actor) Perform(ctx context.Context, s step.Step) error {
	switch s := s.(type) {
	case step.PatchNode:
		return a.patch(ctx, s.Before, s.After.DeepCopy())
	case step.PatchMachine:
		return a.patch(ctx, s.Before, s.After.DeepCopy())
	case step.SetNodeCondition:
		return a.setNodeCondition(ctx, s)
	case step.EvictPods:
		return drain.Evict(ctx, a.Workloads, s.Pods)
	case step.DeletePods:
		return drain.Delete(ctx, a.Workloads, s.Pods)
	case step.DeleteMachine:
		return deleteExactly(ctx, a.User, s.Machine.DeepCopy())
	case step.DeleteVMI:
		return deleteExactly(ctx, a.Infra, s.VMI.DeepCopy())
	case step.CreateMigration:
		return a.Infra.Create(ctx, migrationFor(s))
	case step.AbortMigration:
		migration := &kubevirtv1.VirtualMachineInstanceMigration{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}}
		return a.Infra.Delete(ctx, migration, client.Preconditions{UID: &s.UID})
	default:
		return fmt.Errorf("%T is not a known step", s)
	}
}

func (a *Actor) patch(ctx context.Context, before, after client.Object) error {
	return a.User.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// deleteExactly also pins the resource version, so that a pause, a cleared mark
// or another leader's deletion since the live read stops it.
func deleteExactly(ctx context.Context, c client.Client, object client.Object) error {
	return c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
}

func (a *Actor) setNodeCondition(ctx context.Context, s step.SetNodeCondition) error {
	type conditionPatch struct {
		corev1.NodeCondition
		Directive string `json:"$patch,omitempty"`
	}
	var patch struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   struct {
			Conditions []conditionPatch `json:"conditions"`
		} `json:"status"`
	}
	patch.Metadata.ResourceVersion = s.Node.ResourceVersion
	patch.Status.Conditions = []conditionPatch{{NodeCondition: corev1.NodeCondition{Type: v1alpha1.NodeEvacuating}, Directive: "delete"}}
	if s.Condition != nil {
		patch.Status.Conditions = []conditionPatch{{NodeCondition: *s.Condition}}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return a.User.Status().Patch(ctx, s.Node.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, body))
}

func migrationFor(s step.CreateMigration) *kubevirtv1.VirtualMachineInstanceMigration {
	return &kubevirtv1.VirtualMachineInstanceMigration{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.VMI.Namespace,
			Name:      s.Name,
			Labels:    map[string]string{snapshot.MigrationLabel: string(s.VMI.UID), kubevirtv1.MigrationSelectorLabel: s.VMI.Name},
		},
		Spec: kubevirtv1.VirtualMachineInstanceMigrationSpec{VMIName: s.VMI.Name},
	}
}
