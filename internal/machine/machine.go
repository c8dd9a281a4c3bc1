// Package machine is what an evacuation needs to know of a Machine API, as plain
// structs. Each API has a folder beside this file that fills them in: see provider.Provider.
package machine

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Machine is the object whose deletion removes a node and its VM.
type Machine struct {
	// ObjectMeta has the Machine's identity, the labels that its Set selects, and the annotations that pause it or hold undo notes.
	metav1.ObjectMeta

	// VMIName is the name of its VMI in the infra cluster.
	VMIName string
	// NodeName is empty until a Node has joined.
	NodeName string
	// NodeLabels are the labels that the Machine's controller puts on the Node.
	NodeLabels map[string]string
	// NodeTaints are the taints that the Node is meant to have.
	NodeTaints []corev1.Taint

	// MachineSetUID is the UID of the Set that controls the Machine, if any.
	MachineSetUID types.UID
	// DeleteFirst is true if someone has chosen the Machine for its Set's next scale-down.
	DeleteFirst bool

	// ControlPlane is true if a control plane provider owns the Machine. Only that provider may delete it.
	ControlPlane bool
	// Paused is true if the Machine has a pause of its own API's.
	Paused bool
	// AwaitsRemediation is true if a health check has asked for the Machine's deletion.
	AwaitsRemediation bool
	// Failed is true if the Machine's controller reports an error, and Failure is its text.
	Failed  bool
	Failure string
}

// Alive reports whether the Machine exists and is not being deleted.
func (m *Machine) Alive() bool {
	return m != nil && m.DeletionTimestamp == nil
}

// PreferredForScaleDown reports whether a scale-down would take the Machine ahead of healthy ones.
func (m *Machine) PreferredForScaleDown() bool {
	return m.Failed || m.DeleteFirst
}

// DeepCopy returns a copy that shares nothing with m, or nil for nil.
func (m *Machine) DeepCopy() *Machine {
	if m == nil {
		return nil
	}
	copied := *m
	copied.ObjectMeta, copied.NodeLabels = *m.ObjectMeta.DeepCopy(), maps.Clone(m.NodeLabels)
	copied.NodeTaints = slices.Clone(m.NodeTaints)
	return &copied
}

// ControllerUID returns the UID of the object's controller, or "".
func ControllerUID(object metav1.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}
