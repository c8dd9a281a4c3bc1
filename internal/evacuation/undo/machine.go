package undo

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine"
)

// Detached is on a Machine from which Evacuator has removed a label that its set selects. Its
// set no longer counts it and so creates a replacement, while no replica count
// changes and the owner reference still ties it to the set.
type Detached struct {
	Owner
	// Label is the key of the removed label, unless that is machine.TemplateHashLabel, and Hash is its value.
	Label string           `json:"label,omitempty"`
	Hash  string           `json:"hash"`
	At    v1alpha1.Instant `json:"at"`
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

func (d *Detached) key() string { return cmp.Or(d.Label, machine.TemplateHashLabel) }

// DetachedOf returns nil unless the Machine is alive and detached.
func DetachedOf(m *machine.Machine) *Detached {
	if detached := LastDetached(m); detached != nil && !metav1.HasLabel(m.ObjectMeta, detached.key()) {
		return detached
	}
	return nil
}

// LastDetached is DetachedOf, even if someone has put the label back. Cluster
// API's set controller does that when it was reconciling just as we removed the label.
func LastDetached(m *machine.Machine) *Detached {
	if !m.Alive() {
		return nil
	}
	return read[Detached](m, detachedAnnotation)
}

// Detach takes a Machine out of its set's count, by removing a label that the set selects.
func Detach(m *machine.Machine, label machine.Label, owner Owner, at v1alpha1.Instant, newcomers Newcomers) *machine.Machine {
	detached, note := m.DeepCopy(), &Detached{Owner: owner, Hash: label.Value, At: at, Newcomers: newcomers}
	if label.Key != note.key() {
		note.Label = label.Key
	}
	write(&detached.ObjectMeta, detachedAnnotation, note)
	delete(detached.Labels, label.Key)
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
		metav1.SetMetaDataLabel(&attached.ObjectMeta, detached.key(), detached.Hash)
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

// Annotated is the undo note on a Machine to which Evacuator has added annotations of its Machine API.
type Annotated struct {
	Owner
	// Keys leaves out those that the Machine had already.
	Keys []string `json:"keys"`
}

// AnnotatedOf returns the zero Annotated for a Machine that is missing or has no such note.
func AnnotatedOf(m *machine.Machine) Annotated {
	if m != nil {
		if annotated := read[Annotated](m, annotatedAnnotation); annotated != nil {
			return *annotated
		}
	}
	return Annotated{}
}

// Annotate adds those of the annotations that the Machine lacks.
func Annotate(m *machine.Machine, owner Owner, keys []string) *machine.Machine {
	changed, note := m.DeepCopy(), AnnotatedOf(m)
	for _, key := range keys {
		if addIfAbsent(&changed.ObjectMeta, key) && !slices.Contains(note.Keys, key) {
			note.Owner, note.Keys = owner, append(note.Keys, key)
			write(&changed.ObjectMeta, annotatedAnnotation, &note)
		}
	}
	return changed
}

// Unannotate removes those of the annotations that Annotate has added.
func Unannotate(m *machine.Machine, keys []string) *machine.Machine {
	changed, note := m.DeepCopy(), AnnotatedOf(m)
	if len(note.Keys) == 0 {
		return changed
	}
	note.Keys = slices.DeleteFunc(note.Keys, func(key string) bool {
		if slices.Contains(keys, key) {
			delete(changed.Annotations, key)
		}
		return slices.Contains(keys, key)
	})
	if write(&changed.ObjectMeta, annotatedAnnotation, &note); len(note.Keys) == 0 {
		delete(changed.Annotations, annotatedAnnotation)
	}
	return changed
}
