package machine

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Deployment is a MachineDeployment. Its Machines form a pool, and share one budget.
type Deployment struct {
	metav1.ObjectMeta

	Replicas int
	// MinReady is how long a new Node must be Ready before it counts as available.
	MinReady time.Duration
	// Template identifies the Machine template. A Set with the same value is up to date.
	Template string
	// PinnedRevision is set while rollouts are paused. The Set of that revision
	// then stays up to date, however the template is edited.
	PinnedRevision string
	// Paused is true if its API counts the Deployment's spec.paused as a pause.
	Paused bool
	// IsSet is true for a MachineSet that has no MachineDeployment, and stands in for one.
	IsSet bool
}

// Kind returns the kind of the object.
func (d *Deployment) Kind() string {
	if d.IsSet {
		return "MachineSet"
	}
	return "MachineDeployment"
}

// TemplateHashLabel ties a Machine to one MachineSet of its MachineDeployment.
const TemplateHashLabel = "machine-template-hash"

// Label is one label of a Machine.
type Label struct{ Key, Value string }

// Set is a MachineSet: the Machines of one revision of a Deployment.
type Set struct {
	metav1.ObjectMeta

	// DeploymentUID is the UID of the Deployment that controls the Set, if any, or its own if it stands in for one.
	DeploymentUID types.UID
	Replicas      int
	// Selector has the labels that the Set requires of its Machines. It only narrows reads, and may be empty.
	Selector map[string]string
	// SelectsBy is the label without which a Machine is no longer the Set's. If it is zero, none can be detached.
	SelectsBy Label
	// CannotGrow says why the Set would create no Machine, or is empty.
	CannotGrow         string
	Template, Revision string
}

// Counts reports whether the Machine counts towards the Set's replicas.
func (s *Set) Counts(m *Machine) bool {
	return m.Alive() && m.MachineSetUID == s.UID && (s.SelectsBy.Key == "" || m.Labels[s.SelectsBy.Key] == s.SelectsBy.Value)
}

// Outdated reports whether the Set's template is no longer the Deployment's.
// Machines that an outdated Set creates never boot, or are removed by the rollout.
func (s *Set) Outdated(d *Deployment) bool {
	pinned := d.PinnedRevision != "" && d.PinnedRevision == s.Revision
	return !pinned && s.Template != d.Template
}

// RollingOut reports whether one of the Deployment's Sets is outdated and still has replicas. Two
// Sets with replicas count as a rollout too, since they may differ in fields that we cannot see.
func (d *Deployment) RollingOut(sets []*Set) bool {
	populated := 0
	for _, set := range sets {
		if set.Replicas == 0 {
			continue
		}
		if populated++; populated > 1 || set.Outdated(d) {
			return true
		}
	}
	return false
}
