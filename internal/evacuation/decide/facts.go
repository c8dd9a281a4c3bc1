package decide

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// maxAddresses is the limit of status.addresses.
const maxAddresses = 16

// noteObjects records the UIDs of the first Machine and Node that we see, so that later ones of the same
// name are never touched.
func noteObjects(e *strategy.Evaluation) {
	if e.Status.Machine == nil && e.Machine != nil {
		e.Status.Machine = &v1alpha1.Reference{Namespace: e.Machine.Namespace, Name: e.Machine.Name, UID: e.Machine.UID}
	}
	if e.Status.Node == nil && e.Node != nil {
		e.Status.Node = &v1alpha1.Reference{Name: e.Node.Name, UID: e.Node.UID}
	}
	if e.Machine != nil && e.Machine.ControlPlane {
		e.Status.ControlPlane = true
	} else if e.Node != nil {
		e.Status.ControlPlane = node.ControlPlaneLabels(e.NodeLabels())
	}
	if e.Node == nil || node.Ready(e.Node) {
		e.Status.Retract(v1alpha1.StepNodeDown)
	}
	if e.Node != nil && !vmiGoing(e) {
		e.Status.BootID = e.Node.Status.NodeInfo.BootID
	}
	// Once a migration has been tried, a new address may be its doing, even if the VMI still shows the old host.
	if e.Node != nil && e.Status.ControlPlane && !vmiGoing(e) && !leftHost(e) && e.Status.Migration == nil {
		addresses := node.InternalIPs(e.Node)
		e.Status.Addresses = addresses[:min(len(addresses), maxAddresses)]
	}
}

func notePolicy(e *strategy.Evaluation) {
	if e.Node == nil && e.Status.Policy != "" {
		e.Policy = e.Policies.Named(e.Status.Policy)
	} else {
		e.Policy = e.Policies.For(e.NodeLabels())
	}
	if e.Policy != nil {
		e.Status.Policy = e.Policy.Name
	}
}

// noteSource finds out what asked for the evacuation. One that is queued behind host drains
// is checked again, since its own host may have come to be drained in the meantime.
func noteSource(e *strategy.Evaluation, waitsFor v1alpha1.Reason) snapshot.Part {
	queued := waitsFor == v1alpha1.ReasonBudgetExhausted || waitsFor == v1alpha1.ReasonSurgeExhausted
	if e.Status.Source != "" && (!queued || !budget.LowPriority(e.Status.Source)) {
		return ""
	}
	if sameVMI(e) {
		if request, err := predicate.Request(e.VMI); request != nil || err != nil && !predicate.Marked(e.VMI) {
			e.Status.Source = v1alpha1.SourceRequest
			return ""
		}
	}
	switch {
	case e.Host == nil:
		return snapshot.PartHost
	case e.Host.Cordoned:
		e.Status.Source = v1alpha1.SourceHostDrain
	case sameVMI(e) && e.VMI.Annotations[vmi.EvictionSourceAnnotation] == "descheduler":
		e.Status.Source = v1alpha1.SourceDescheduler
	case e.Host.Readable:
		e.Status.Source = v1alpha1.SourceEviction
	default:
		e.Status.Source = v1alpha1.SourceMark
	}
	return ""
}
