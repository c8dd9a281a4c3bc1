// Package act performs one step, and never waits for its effect.
//
// Every write has a precondition, by resource version or UID, that ties it to the object that the decision
// saw. Objects of other controllers are patched, never updated: our Go types may be older than the
// cluster's, and an update would drop the fields that they lack.
package act

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/machine/provider"
)

// Actor writes to the clusters.
type Actor struct {
	User, Infra client.Client
	// Management writes to the cluster that has the Machines, which may be the user cluster.
	Management client.Writer
	Machines   provider.Provider
	// Pods evicts and deletes pods.
	Pods corev1client.CoreV1Interface
}

// IsStale reports whether a write failed as it does when what was read is out of date. The next decision
// reads again. A webhook or a proxy can give the same errors for ever, so a caller must back off.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, ErrTooLate)
}

// Perform takes the step.
func (a *Actor) Perform(ctx context.Context, s step.Step) error {
	switch s := s.(type) {
	case step.PatchNode, step.SetNodeCondition:
		_, err := a.ChangeNode(ctx, s)
		return err
	case step.PatchPod:
		return a.Patch(ctx, s.Before, s.After.DeepCopy())
	case step.UpdateMachine:
		return a.Machines.Update(ctx, a.Management, s.Before, s.After)
	case step.EvictPods:
		return drain.Evict(ctx, a.Pods, s.Pods)
	case step.DeletePods:
		return drain.Delete(ctx, a.Pods, s.Pods)
	case step.DeleteMachine:
		return a.Machines.Delete(ctx, a.Management, s.Machine)
	case step.DeleteVMI:
		// The resource version stops the deletion if the mark has been cleared since the live read.
		return a.Infra.Delete(ctx, s.VMI.DeepCopy(), client.Preconditions{UID: &s.VMI.UID, ResourceVersion: &s.VMI.ResourceVersion})
	case step.CreateMigration:
		return a.Infra.Create(ctx, migrationFor(s))
	case step.AbortMigration:
		migration := &kubevirtv1.VirtualMachineInstanceMigration{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}}
		return a.Infra.Delete(ctx, migration, client.Preconditions{UID: &s.UID})
	default:
		return fmt.Errorf("%T is not a known step", s)
	}
}

// ChangeNode takes a step that changes a Node, and returns the Node as it is afterwards.
func (a *Actor) ChangeNode(ctx context.Context, s step.Step) (*corev1.Node, error) {
	switch s := s.(type) {
	case step.PatchNode:
		changed := s.After.DeepCopy()
		return changed, a.Patch(ctx, s.Before, changed)
	case step.SetNodeCondition:
		changed := s.Node.DeepCopy()
		return changed, a.SetCondition(ctx, changed, v1alpha1.NodeEvacuating, s.Condition)
	default:
		return nil, fmt.Errorf("%T does not change a Node", s)
	}
}

// Patch changes an object of the user cluster, provided that it is still before. The result is read into after.
func (a *Actor) Patch(ctx context.Context, before, after client.Object) error {
	return a.User.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// SetCondition puts a condition on a Node that has not changed, or takes it off if condition is nil. The result is read into n.
func (a *Actor) SetCondition(ctx context.Context, n *corev1.Node, conditionType corev1.NodeConditionType, condition *corev1.NodeCondition) error {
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
	patch.Metadata.ResourceVersion = n.ResourceVersion
	patch.Status.Conditions = []conditionPatch{{NodeCondition: corev1.NodeCondition{Type: conditionType}, Directive: "delete"}}
	if condition != nil {
		patch.Status.Conditions = []conditionPatch{{NodeCondition: *condition}}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return a.User.Status().Patch(ctx, n, client.RawPatch(types.StrategicMergePatchType, body))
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
