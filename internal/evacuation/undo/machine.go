package undo

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine"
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
func (n Newcomers) Include(m *machine.Machine) bool {
	return !m.CreationTimestamp.Before(&n.From) && !slices.Contains(n.Except, m.Name)
}

// DetachedOf returns nil unless the Machine is alive and detached.
func DetachedOf(m *machine.Machine) *Detached {
	if !m.Alive() || m.TemplateHash != "" {
		return nil
	}
	return read[Detached](m, detachedAnnotation)
}

// Detach takes a Machine out of its set's count.
func Detach(m *machine.Machine, owner Owner, at v1alpha1.Instant, newcomers Newcomers) *machine.Machine {
	detached := m.DeepCopy()
	write(&detached.ObjectMeta, detachedAnnotation, &Detached{Owner: owner, Hash: m.TemplateHash, At: at, Newcomers: newcomers})
	detached.TemplateHash = ""
	return detached
}

// RuleOut notes on a detached Machine that a new Machine has replaced another one, and so cannot replace
// this one.
func RuleOut(m *machine.Machine, newcomer string) *machine.Machine {
	told, detached := m.DeepCopy(), DetachedOf(m)
	detached.Newcomers.Except = append(detached.Newcomers.Except, newcomer)
	write(&told.ObjectMeta, detachedAnnotation, detached)
	return told
}

// Reattach takes Detach back.
func Reattach(m *machine.Machine) *machine.Machine {
	attached := m.DeepCopy()
	if detached := DetachedOf(m); detached != nil {
		attached.TemplateHash = detached.Hash
	}
	delete(attached.Annotations, detachedAnnotation)
	return attached
}

// GivenBackBy returns the name of the VMI whose cancel gives this Machine back, or "".
func GivenBackBy(m *machine.Machine) string {
	if m != nil {
		if owner := read[Owner](m, givenBackAnnotation); owner != nil {
			return owner.VMI
		}
	}
	return ""
}

// GiveBack makes a replacement the Machine that its set deletes when it next has one too many.
func GiveBack(m *machine.Machine, owner Owner) *machine.Machine {
	given := m.DeepCopy()
	write(&given.ObjectMeta, givenBackAnnotation, &owner)
	given.DeleteFirst = true
	return given
}

// Keep takes GiveBack back.
func Keep(m *machine.Machine) *machine.Machine {
	kept := m.DeepCopy()
	delete(kept.Annotations, givenBackAnnotation)
	kept.DeleteFirst = false
	return kept
}
