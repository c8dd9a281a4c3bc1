package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// policiesArriveWithin is how long it may take to apply all of a cluster's policies.
const policiesArriveWithin = 10 * time.Second

func holdOnPolicyProblem(e *strategy.Evaluation) strategy.Result {
	missing := slices.IndexFunc(e.ExpectedPolicies, func(name string) bool { return e.Policies.Named(name) == nil })
	switch {
	case e.Forced:
		return strategy.Result{}
	case missing >= 0:
		return strategy.Wait(v1alpha1.ReasonNoPolicy, "Policy %s is expected in this cluster, and missing; holding until it is applied", e.ExpectedPolicies[missing])
	case e.Policy == nil && e.RequirePolicy:
		return strategy.Wait(v1alpha1.ReasonNoPolicy, "No EvacuationPolicy selects the node, and the manager runs with --require-policy; apply one")
	case e.Policy == nil:
		return holdIfPolicyRemoved(e)
	case e.Policy.Fault != nil:
		// The notice is what shows that the node had a policy, should the CRDs be deleted meanwhile.
		if result := strategy.GiveNotice(e); result.Stops() {
			return result
		}
		return strategy.Wait(v1alpha1.ReasonInvalidPolicy, "Policy %s is invalid: %v", e.Policy.Name, e.Policy.Fault)
	default:
		return awaitOwnPolicy(e)
	}
}

// holdIfPolicyRemoved keeps a prune or an uninstall from deleting a whole queue of Machines at once.
// Deleting the CRDs deletes the Evacuations too, so it also goes by what is on the Nodes and the Machine.
func holdIfPolicyRemoved(e *strategy.Evaluation) strategy.Result {
	const advice = "apply one, or delete the Machine yourself if it may go at once"
	switch name := cmp.Or(e.Status.Policy, undo.ChangesOf(e.Node).Policy); {
	case name != "":
		return strategy.Wait(v1alpha1.ReasonPolicyRemoved, "The evacuation began under policy %s, and no policy selects the node now; %s", name, advice)
	case undo.OnNotice(e.Node) || undo.DetachedOf(e.Machine) != nil:
		return strategy.Wait(v1alpha1.ReasonPolicyRemoved, "The evacuation began under a policy, and none selects the node now; %s", advice)
	case e.OnNotice != "":
		return strategy.Wait(v1alpha1.ReasonPolicyRemoved, "The cluster has lost its policies while Node %s was being evacuated under one; %s", e.OnNotice, advice)
	default:
		return strategy.Result{}
	}
}

// awaitOwnPolicy keeps a node from going under whichever policy is applied first, while its own is about to follow.
func awaitOwnPolicy(e *strategy.Evaluation) strategy.Result {
	own, end := undo.ChangesOf(e.Node).Policy, e.Policy.Created.Add(policiesArriveWithin)
	if own == "" || e.Policies.Named(own) != nil || !e.Now.Before(end) {
		return strategy.Result{}
	}
	result := strategy.Wait(v1alpha1.ReasonPolicyRemoved, "The evacuation began under policy %s; unless that is applied again in a moment, the new policy %s takes over", own, e.Policy.Name)
	result.Until = end
	return result
}
