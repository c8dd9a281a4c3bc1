package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HoldsOthers reports whether the evacuation has cut its node off, and nobody has set the
// AcknowledgedAnnotation yet. No other node is then moved in the same way, and the record does not expire.
func (e *Evacuation) HoldsOthers() bool {
	return e.Status.Outcome == OutcomeCutOff && !metav1.HasAnnotation(e.ObjectMeta, AcknowledgedAnnotation)
}
