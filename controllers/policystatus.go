package controllers

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/hook"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/phrase"
)

// policyReconciler writes each policy's status, so that a mistake shows when the policy is applied and not
// during a drain.
type policyReconciler struct {
	client   client.Client
	observer *observe.Observer
	clock    clock.PassiveClock

	hookNamespaces []string
}

// Reconcile updates the status of all policies.
func (r *policyReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var objects v1alpha1.EvacuationPolicyList
	if err := r.observer.Cached.User.List(ctx, &objects); err != nil || len(objects.Items) == 0 {
		return reconcile.Result{}, err
	}
	members, err := cachedMembers(ctx, r.observer)
	if err != nil {
		return reconcile.Result{}, err
	}
	policies, governed := policy.NewSet(objects.Items), map[*policy.Policy][]budget.Member{}
	for _, member := range members {
		if member.Node != nil {
			governing := policies.For(member.Labels())
			governed[governing] = append(governed[governing], member)
		}
	}
	for i := range objects.Items {
		object := &objects.Items[i]
		resolved := policies.Named(object.Name)
		if status := r.statusOf(object, resolved, governed[resolved]); !equality.Semantic.DeepEqual(status, object.Status) {
			object.Status = status
			if err := r.client.Status().Update(ctx, object); err != nil {
				return requeueAfter(0, fmt.Errorf("writing the status of policy %s: %w", object.Name, err))
			}
		}
	}
	return reconcile.Result{}, nil
}

// cachedMembers pairs the Nodes with their Machines. The Nodes are the cache's own and must not be changed.
func cachedMembers(ctx context.Context, observer *observe.Observer) ([]budget.Member, error) {
	var nodes corev1.NodeList
	var machines []machine.Machine
	err := observer.Cached.User.List(ctx, &nodes, client.UnsafeDisableDeepCopy)
	if err == nil && observer.MachinesCached {
		machines, err = observer.Machines.ListMachines(ctx, observer.Cached.Machines)
	}
	return (&budget.Inventory{Nodes: nodes.Items, Machines: machines}).Members(), err
}

func (r *policyReconciler) statusOf(object *v1alpha1.EvacuationPolicy, resolved *policy.Policy, governed []budget.Member) v1alpha1.EvacuationPolicyStatus {
	status := *object.Status.DeepCopy()
	status.ObservedGeneration, status.Nodes = object.Generation, int32(len(governed)) //nolint:gosec // No cluster has that many nodes.
	set := func(conditionType string, value metav1.ConditionStatus, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: conditionType, Status: value, Reason: reason, Message: phrase.Shorten(message, maxNoteBytes),
			ObservedGeneration: object.Generation, LastTransitionTime: metav1.NewTime(r.clock.Now()),
		})
	}
	if reason, message := r.faultOf(resolved); reason != "" {
		set(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, message)
		set(v1alpha1.ConditionStalled, metav1.ConditionTrue, reason, message)
	} else {
		set(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.CauseValid, "The policy is valid")
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled)
	}
	withMachines := budget.Filter(governed, func(m budget.Member) bool { return m.Machine != nil })
	if restartsMachines(resolved) && len(withMachines) > 0 && len(r.observer.Machines.API().SkipRemediationAnnotations) == 0 {
		set(v1alpha1.ConditionRestartsMachines, metav1.ConditionTrue, v1alpha1.CauseMachineMayLoseDisks, fmt.Sprintf(
			"Restart may be used on nodes that have a Machine (%s). machine-controller may mistake the restart for a failure and delete the VM with its disks; prefer Replace or Delete there",
			phrase.Names(budget.Names(withMachines))))
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionRestartsMachines)
	}
	return status
}

func (r *policyReconciler) faultOf(p *policy.Policy) (reason, message string) {
	if p.Fault != nil {
		return string(v1alpha1.ReasonInvalidPolicy), fmt.Sprintf("The policy holds its nodes until it is corrected: %v", p.Fault)
	}
	if err := hook.Check(p.Hooks, r.hookNamespaces); err != nil {
		return v1alpha1.CauseInvalidHook, fmt.Sprintf("A hook will fail: %v", err)
	}
	return "", ""
}

// restartsMachines reports whether Restart may be used on a node that has a Machine. Delete
// always applies to such a node, unless the node has local volumes that the policy protects.
func restartsMachines(p *policy.Policy) bool {
	restart := slices.Index(p.Strategies, v1alpha1.StrategyRestart)
	return restart >= 0 && (!p.DiscardLocalVolumes || !slices.Contains(p.Strategies[:restart], v1alpha1.StrategyDelete))
}
