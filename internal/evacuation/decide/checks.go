package decide

import (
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
	case e.LeavesToProvider(e.VMI) && (evictionStrategy == "" || evictionStrategy == kubevirtv1.EvictionStrategyExternal):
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
	return strategy.Result{Reason: e.Pause.Reason, Message: e.Pause.Message, Until: e.Pause.Until}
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
