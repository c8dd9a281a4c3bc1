package undo

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

// Detached is on a Machine whose template hash label Evacuator has removed. Its
// set no longer counts it and so creates a replacement, while no replica count
// changes and the owner reference still ties it to the set.
type Detached struct {
	Owner
	// Hash is the value of the removed label.
	Hash string           `json:"hash"`
	At   v1alpha1.Instant `json:"at"`
	// Newcomers tells which Machines may be replacements.
	Newcomers Newcomers `json:"newcomers"`
}

// Newcomers are the Machines created at or after From, but for those in Except.
// Creation times come from the API server, so no second clock is involved; they
// have whole seconds only, which Except makes up for.
type Newcomers struct {
	From   metav1.Time `json:"from"`
	Except []string    `json:"except,omitempty"`
}

// Include reports whether the Machine is one of the newcomers.
func (n Newcomers) Include(m *machinecontroller.Machine) bool {
	return !m.CreationTimestamp.Before(&n.From) && !slices.Contains(n.Except, m.Name)
}

// DetachedOf returns nil unless the Machine is alive and detached.
func DetachedOf(m *machinecontroller.Machine) *Detached {
	if !machinecontroller.Alive(m) || m.Labels[machinecontroller.TemplateHashLabel] != "" {
		return nil
	}
	return read[Detached](m, detachedAnnotation)
}

// Detach takes a Machine out of its set's count.
func Detach(m *machinecontroller.Machine, owner Owner, at v1alpha1.Instant, newcomers Newcomers) *machinecontroller.Machine {
	detached := m.DeepCopy()
	write(&detached.ObjectMeta, detachedAnnotation, &Detached{Owner: owner, Hash: m.Labels[machinecontroller.TemplateHashLabel], At: at, Newcomers: newcomers})
	delete(detached.Labels, machinecontroller.TemplateHashLabel)
	return detached
}

// RuleOut tells a detached Machine that a newcomer has been used up by another.
func RuleOut(m *machinecontroller.Machine, newcomer string) *machinecontroller.Machine {
	told, detached := m.DeepCopy(), DetachedOf(m)
	detached.Newcomers.Except = append(detached.Newcomers.Except, newcomer)
	write(&told.ObjectMeta, detachedAnnotation, detached)
	return told
}

// Reattach takes Detach back.
func Reattach(m *machinecontroller.Machine) *machinecontroller.Machine {
	attached := m.DeepCopy()
	if detached := DetachedOf(m); detached != nil {
		metav1.SetMetaDataLabel(&attached.ObjectMeta, machinecontroller.TemplateHashLabel, detached.Hash)
	}
	delete(attached.Annotations, detachedAnnotation)
	return attached
}

// GivenBackBy returns the name of the VMI whose cancel gives this Machine back, or "".
func GivenBackBy(m *machinecontroller.Machine) string {
	if m != nil {
		if owner := read[Owner](m, givenBackAnnotation); owner != nil {
			return owner.VMI
		}
	}
	return ""
}

// GiveBack makes a replacement the Machine that its set deletes when it next has one too many.
func GiveBack(m *machinecontroller.Machine, owner Owner) *machinecontroller.Machine {
	given := m.DeepCopy()
	write(&given.ObjectMeta, givenBackAnnotation, &owner)
	metav1.SetMetaDataAnnotation(&given.ObjectMeta, machinecontroller.DeleteFirstAnnotation, "true")
	return given
}

// Keep takes GiveBack back.
func Keep(m *machinecontroller.Machine) *machinecontroller.Machine {
	kept := m.DeepCopy()
	delete(kept.Annotations, givenBackAnnotation)
	delete(kept.Annotations, machinecontroller.DeleteFirstAnnotation)
	return kept
}
