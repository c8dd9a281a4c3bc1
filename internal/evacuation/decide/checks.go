package decide

import (
	"slices"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/kubevirt/eviction"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// holdUnlessExternal holds unless it is Evacuator's job to move the VMI.
func holdUnlessExternal(e *strategy.Evaluation) strategy.Result {
	switch evictionStrategy := eviction.StrategyOf(e.VMI, e.DefaultEvictionStrategy); {
	case e.VMI.ClusterAPI:
		return strategy.Wait(v1alpha1.ReasonManagedByClusterAPI, "The VMI belongs to Cluster API's KubeVirt provider, which drains and restarts it by itself")
	case evictionStrategy == "":
		return strategy.Wait(v1alpha1.ReasonEvictionStrategyUnknown,
			"The VMI has no eviction strategy, so KubeVirt may be about to move it; set --default-eviction-strategy to the infra cluster's default")
	case evictionStrategy != kubevirtv1.EvictionStrategyExternal:
		return strategy.Wait(v1alpha1.ReasonNotExternal, "The VMI's eviction strategy is %s, not External, so it is left to KubeVirt", phrase.Quote(string(evictionStrategy)))
	default:
		return strategy.Result{}
	}
}

// holdWhilePaused is overridden by nothing, not even by a forcing deadline.
func holdWhilePaused(e *strategy.Evaluation) strategy.Result {
	return strategy.Result{Reason: e.Pause.Reason, Message: e.Pause.Message}
}

// MayRunHooks reports whether the hooks of an open record may create their resources now.
func MayRunHooks(s *snapshot.Snapshot) bool {
	e := &strategy.Evaluation{Snapshot: s, Status: &s.Record.Status}
	return !s.Pause.Holds() && !leftHost(e) && !vmiGoing(e) && hasValidMarkOrRequest(e)
}

// hasValidMarkOrRequest is false for a VMI that has nothing but a malformed request.
func hasValidMarkOrRequest(e *strategy.Evaluation) bool {
	request, _ := predicate.Request(e.VMI)
	return e.ShouldEvacuate(e.VMI) && (predicate.Marked(e.VMI) || request != nil)
}

func holdOnInvalidAnnotation(e *strategy.Evaluation) strategy.Result {
	if e.Forced && hasValidMarkOrRequest(e) {
		return strategy.Result{}
	}
	if _, err := predicate.Request(e.VMI); err != nil {
		return strategy.Wait(v1alpha1.ReasonInvalidAnnotation, "The VMI's %s annotation is malformed (%s); the infra admin must correct or remove it",
			v1alpha1.RequestAnnotation, phrase.Quote(err.Error()))
	}
	if e.Node != nil {
		if err := undo.Check(e.Node); err != nil {
			return strategy.Wait(v1alpha1.ReasonInvalidAnnotation, "Node %s: %v", e.Node.Name, err)
		}
	}
	if e.Machine != nil {
		if err := undo.Check(e.Machine); err != nil {
			return strategy.Wait(v1alpha1.ReasonInvalidAnnotation, "Machine %s: %v", e.Machine.Name, err)
		}
	}
	return strategy.Result{}
}

func holdOnPolicyProblem(e *strategy.Evaluation) strategy.Result {
	missing := slices.IndexFunc(e.ExpectedPolicies, func(name string) bool { return e.Policies.Named(name) == nil })
	switch {
	case e.Forced:
		return strategy.Result{}
	case missing >= 0:
		return strategy.Wait(v1alpha1.ReasonNoPolicy, "Policy %s is expected in this cluster, and missing; holding until it is applied", e.ExpectedPolicies[missing])
	case e.Policy != nil && e.Policy.Fault != nil:
		return strategy.Wait(v1alpha1.ReasonInvalidPolicy, "Policy %s is invalid: %v", e.Policy.Name, e.Policy.Fault)
	case e.Policy == nil && e.RequirePolicy:
		return strategy.Wait(v1alpha1.ReasonNoPolicy, "No EvacuationPolicy selects the node, and the manager runs with --require-policy; apply one")
	case e.Policy == nil && e.Status.Policy != "":
		// A prune or an uninstall must not delete a whole queue of Machines at once.
		return strategy.Wait(v1alpha1.ReasonPolicyRemoved,
			"The evacuation began under policy %s, and no policy selects the node now; apply one, or delete this Evacuation to have the Machine deleted at once", e.Status.Policy)
	default:
		return strategy.Result{}
	}
}
