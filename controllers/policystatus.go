package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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

// policyReconciler writes the status of each policy and EvacuationHook, so that a mistake shows when it is
// applied and not during a drain.
type policyReconciler struct {
	client   client.Client
	observer *observe.Observer
	clock    clock.PassiveClock

	hookNamespaces []string
}

// Reconcile updates the status of them all.
func (r *policyReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var objects v1alpha1.EvacuationPolicyList
	var hooks v1alpha1.EvacuationHookList
	err := r.observer.Cached.User.List(ctx, &objects)
	if err == nil && r.observer.HooksCached {
		err = r.observer.Cached.User.List(ctx, &hooks)
	}
	if err != nil || len(objects.Items)+len(hooks.Items) == 0 {
		return reconcile.Result{}, err
	}
	members, err := cachedMembers(ctx, r.observer)
	if err != nil {
		return reconcile.Result{}, err
	}
	policies, governed := policy.NewSet(objects.Items), map[*policy.Policy][]budget.Member{}
	resolvedHooks, selected := policy.NewHooks(hooks.Items), map[*policy.Hook]int32{}
	for _, member := range members {
		if member.Node != nil {
			governing := policies.For(member.Labels())
			governed[governing] = append(governed[governing], member)
			for _, h := range resolvedHooks.Selecting(member.Labels()).Beside(governing) {
				selected[h]++
			}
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
	for i := range hooks.Items {
		object := &hooks.Items[i]
		resolved := resolvedHooks.Named(object.Name)
		if status := r.hookStatusOf(object, resolved, selected[resolved]); !equality.Semantic.DeepEqual(status, object.Status) {
			object.Status = status
			if err := r.client.Status().Update(ctx, object); err != nil {
				return requeueAfter(0, fmt.Errorf("writing the status of EvacuationHook %s: %w", object.Name, err))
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
	conditions := conditionWriter{&status.Conditions, object.Generation, r.clock.Now()}
	reason, fault := r.faultOf(resolved)
	conditions.setReady("The policy is valid", reason, fault)

	var risk string
	withMachines := budget.Filter(governed, func(m budget.Member) bool { return m.Machine != nil })
	if restartsMachines(resolved) && len(withMachines) > 0 && len(r.observer.Machines.API().SkipRemediationAnnotations) == 0 {
		risk = fmt.Sprintf("Restart may be used on nodes that have a Machine (%s). machine-controller may mistake the restart for a failure and delete the VM with its disks; prefer Replace or Delete there",
			phrase.Names(budget.Names(withMachines)))
	}
	conditions.warn(v1alpha1.ConditionRestartsMachines, v1alpha1.CauseMachineMayLoseDisks, risk)

	var firstReason string
	var conflicts []string
	for _, conflict := range resolved.Conflicts() {
		firstReason, conflicts = cmp.Or(firstReason, conflict.Reason), append(conflicts, conflict.Message)
	}
	conditions.warn(v1alpha1.ConditionSettingsConflict, firstReason, strings.Join(conflicts, ". "))
	return status
}

func (r *policyReconciler) faultOf(p *policy.Policy) (reason, message string) {
	if p.Fault != nil {
		return string(v1alpha1.ReasonInvalidPolicy), fmt.Sprintf("The policy holds its nodes until it is corrected: %v", p.Fault)
	}
	for i, h := range p.Hooks {
		if err := hook.Check(h, fmt.Sprintf("spec.hooks[%d]", i), r.hookNamespaces); err != nil {
			return v1alpha1.CauseInvalidHook, fmt.Sprintf("A hook will fail: %v", err)
		}
	}
	return "", ""
}

func (r *policyReconciler) hookStatusOf(object *v1alpha1.EvacuationHook, resolved *policy.Hook, nodes int32) v1alpha1.EvacuationHookStatus {
	status := *object.Status.DeepCopy()
	status.ObservedGeneration, status.Nodes = object.Generation, nodes
	var fault string
	if err := hook.Check(resolved, "spec", r.hookNamespaces); err != nil {
		fault = fmt.Sprintf("The hook will fail: %v", err)
	}
	conditionWriter{&status.Conditions, object.Generation, r.clock.Now()}.setReady("The hook is valid", v1alpha1.CauseInvalidHook, fault)
	return status
}

type conditionWriter struct {
	conditions *[]metav1.Condition
	generation int64
	now        time.Time
}

// setReady sets Ready and Stalled. The fault is empty if there is none.
func (w conditionWriter) setReady(valid, faultReason, fault string) {
	if fault == "" {
		w.set(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.CauseValid, valid)
	} else {
		w.set(v1alpha1.ConditionReady, metav1.ConditionFalse, faultReason, fault)
	}
	w.warn(v1alpha1.ConditionStalled, faultReason, fault)
}

// warn keeps a condition present for as long as it has a message.
func (w conditionWriter) warn(conditionType, reason, message string) {
	if message == "" {
		meta.RemoveStatusCondition(w.conditions, conditionType)
	} else {
		w.set(conditionType, metav1.ConditionTrue, reason, message)
	}
}

func (w conditionWriter) set(conditionType string, value metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(w.conditions, metav1.Condition{
		Type: conditionType, Status: value, Reason: reason, Message: phrase.Shorten(message, maxNoteBytes),
		ObservedGeneration: w.generation, LastTransitionTime: metav1.NewTime(w.now),
	})
}

// restartsMachines reports whether Restart may be used on a node that has a Machine. Delete
// always applies to such a node, unless the node has local volumes that the policy protects.
func restartsMachines(p *policy.Policy) bool {
	restart := slices.Index(p.Strategies, v1alpha1.StrategyRestart)
	return restart >= 0 && (!p.DiscardLocalVolumes || !slices.Contains(p.Strategies[:restart], v1alpha1.StrategyDelete))
}
