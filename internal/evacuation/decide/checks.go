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

// checkVMI holds unless moving the VMI is Evacuator's job.
func checkVMI(t *strategy.Turn) strategy.Result {
	switch evictionStrategy := eviction.StrategyOf(t.VMI, t.DefaultEvictionStrategy); {
	case t.VMI.ClusterAPI:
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

func checkPause(t *strategy.Turn) strategy.Result {
	return strategy.Result{Reason: t.Pause.Reason, Message: t.Pause.Message}
}

// MayRunHooks reports whether the hooks of an open record may create their resources now.
func MayRunHooks(s *snapshot.Snapshot) bool {
	t := &strategy.Turn{Snapshot: s, Status: &s.Record.Status}
	return !s.Pause.Holds() && !leftHost(t) && !vmiGoing(t) && validlyAsks(t)
}

// validlyAsks is false for a VMI that has nothing but a malformed request.
func validlyAsks(t *strategy.Turn) bool {
	request, _ := predicate.Request(t.VMI)
	return t.Heeds(t.VMI) && (predicate.Marked(t.VMI) || request != nil)
}

func checkAnnotations(t *strategy.Turn) strategy.Result {
	if t.Forced && validlyAsks(t) {
		return strategy.Result{}
	}
	if _, err := predicate.Request(t.VMI); err != nil {
		return strategy.Wait(v1alpha1.ReasonInvalidAnnotation, "The VMI's %s annotation is malformed (%s); the infra admin must correct or remove it",
			v1alpha1.RequestAnnotation, phrase.Quote(err.Error()))
	}
	if t.Node != nil {
		if err := undo.Check(t.Node); err != nil {
			return strategy.Wait(v1alpha1.ReasonInvalidAnnotation, "Node %s: %v", t.Node.Name, err)
		}
	}
	if t.Machine != nil {
		if err := undo.Check(t.Machine); err != nil {
			return strategy.Wait(v1alpha1.ReasonInvalidAnnotation, "Machine %s: %v", t.Machine.Name, err)
		}
	}
	return strategy.Result{}
}

func checkPolicy(t *strategy.Turn) strategy.Result {
	missing := slices.IndexFunc(t.ExpectedPolicies, func(name string) bool { return t.Policies.Named(name) == nil })
	switch {
	case t.Forced:
		return strategy.Result{}
	case missing >= 0:
		return strategy.Wait(v1alpha1.ReasonNoPolicy, "Policy %s is expected in this cluster, and missing; holding until it is applied", t.ExpectedPolicies[missing])
	case t.Policy != nil && t.Policy.Fault != nil:
		return strategy.Wait(v1alpha1.ReasonInvalidPolicy, "Policy %s is invalid: %v", t.Policy.Name, t.Policy.Fault)
	case t.Policy == nil && t.RequirePolicy:
		return strategy.Wait(v1alpha1.ReasonNoPolicy, "No EvacuationPolicy selects the node, and the manager runs with --require-policy; apply one")
	case t.Policy == nil && t.Status.Policy != "":
		// A prune or an uninstall must not delete a whole queue of Machines at once.
		return strategy.Wait(v1alpha1.ReasonPolicyRemoved,
			"The evacuation began under policy %s, and no policy selects the node now; apply one, or delete this record to have the Machine deleted at once", t.Status.Policy)
	default:
		return strategy.Result{}
	}
}
