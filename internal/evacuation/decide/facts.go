package decide

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// noteObjects pins the first Machine and Node that are seen.
func noteObjects(t *strategy.Turn) {
	if t.Status.Machine == nil && t.Machine != nil {
		t.Status.Machine = &v1alpha1.Reference{Namespace: t.Machine.Namespace, Name: t.Machine.Name, UID: t.Machine.UID}
	}
	if t.Status.Node == nil && t.Node != nil {
		t.Status.Node = &v1alpha1.Reference{Name: t.Node.Name, UID: t.Node.UID}
	}
	if t.Node != nil {
		t.Status.ControlPlane = node.ControlPlane(t.Node)
	}
	if t.Node != nil && !vmiGoing(t) {
		t.Status.BootID = t.Node.Status.NodeInfo.BootID
	}
}

func notePolicy(t *strategy.Turn) {
	switch {
	case t.Node != nil:
		t.Policy = t.Policies.For(t.Node.Labels)
	case t.Status.Policy != "":
		t.Policy = t.Policies.Named(t.Status.Policy)
	case t.Machine != nil:
		// These are the labels that its Node will get.
		t.Policy = t.Policies.For(t.Machine.Spec.Labels)
	default:
		t.Policy = t.Policies.For(nil)
	}
	if t.Policy != nil {
		t.Status.Policy = t.Policy.Name
	}
}

func noteSource(t *strategy.Turn) snapshot.Part {
	if t.Status.Source != "" {
		return ""
	}
	if sameVMI(t) {
		if request, err := predicate.Request(t.VMI); request != nil || err != nil && !predicate.Marked(t.VMI) {
			t.Status.Source = v1alpha1.SourceRequest
			return ""
		}
	}
	switch {
	case t.Host == nil:
		return snapshot.PartHost
	case t.Host.Cordoned:
		t.Status.Source = v1alpha1.SourceHostDrain
	case sameVMI(t) && t.VMI.Annotations[vmi.EvictionSourceAnnotation] == "descheduler":
		t.Status.Source = v1alpha1.SourceDescheduler
	case t.Host.Readable:
		t.Status.Source = v1alpha1.SourceEviction
	default:
		t.Status.Source = v1alpha1.SourceMark
	}
	return ""
}
