package decide_test

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// This file splits a reconcile into the moves of a model check: a first read, the read of the parts that the
// decision asks for, and one or two writes.

// firstRead is a snapshot without its costly parts.
type firstRead struct {
	index    int
	snapshot *snapshot.Snapshot
	// alone is the decision's write if it needs no part, and otherwise -1.
	alone int32
	label string
}

// write is a request that a reconcile is about to send.
type write struct {
	index int
	step  step.Step
	// record is what is stored if there is no step.
	record *v1alpha1.Evacuation
	// precondition is the object that must not have been written since the read, if any.
	precondition objectSet
	// next is the write of the status that follows in the same reconcile, and last is this write without it.
	next, last int32

	decided, sent, lost string
	// fault says why the decision was wrong even for what it had read.
	fault string
}

// firstReadIn returns 0 if there is no work for the VM.
func (m *model) firstReadIn(number int32, index int) int32 {
	key := [2]int32{number, int32(index)}
	read, known := m.firstReadsIn[key]
	if known {
		return read
	}
	w := m.stages.values[number]
	v := w.all()[index]
	if s := w.observe(v); s != nil {
		text := fmt.Sprintf("%p %p %v %v %v %v", v, w.records[v.name], w.paused, w.now.Unix(), s.HasUndoNotes, s.Record.Spec.StartedAt.Unix())
		var first *firstRead
		if read, first = m.firstReads.add(text, &firstRead{index: index, snapshot: s}); first.label == "" {
			first.alone, first.label = -1, "a reconcile of "+v.name+" reads its VMI, Evacuation, Machine and Node, and the pause"
			if decision := decide.Next(s, w.now); decision.Needs == "" {
				first.alone = m.writeFor(first, decision)
			}
		}
	}
	m.firstReadsIn[key] = read
	return read
}

// decideIn takes the parts from a stage, which may be later than that of the first read. It returns the write, or 0.
func (m *model) decideIn(number, read int32) int32 {
	if read == 0 {
		return 0
	}
	first := m.firstReads.values[read]
	if first.alone >= 0 {
		return first.alone
	}
	key := [2]int32{m.stages.values[number].content, read}
	result, known := m.decisionsIn[key]
	if known {
		return result
	}
	w, s := m.stages.values[number], *first.snapshot
	decision := decide.Next(&s, w.now)
	for ; decision.Needs != ""; decision = decide.Next(&s, w.now) {
		w.fill(&s, w.all()[first.index], decision.Needs)
	}
	m.decisionsIn[key] = m.writeFor(first, decision)
	return m.decisionsIn[key]
}

// writeFor does as the reconciler does: it takes the step, or else stores the status. A new Evacuation is
// created first, and a step that comes with a blocker is followed by the status.
func (m *model) writeFor(first *firstRead, decision decide.Decision) int32 {
	seen := first.snapshot.Record
	name, fault := seen.Spec.VMI.Name, judgeDecision(first.snapshot, decision)
	add := func(w write, what string) int32 {
		w.index, w.fault = first.index, fault
		w.decided, w.sent, w.lost = "a reconcile of "+name+" decides to "+what, "the request arrives to "+what, "a crash loses the request to "+what
		text := jsonOf(w.sent, w.step, w.record, fault)
		if next := w.next; next != 0 {
			w.next = 0
			w.last, _ = m.writes.add(text, w)
			w.next, text = next, fmt.Sprint(text, next)
		}
		number, _ := m.writes.add(text, w)
		return number
	}
	var status int32
	simplify(&decision.Status)
	if !equality.Semantic.DeepEqual(seen.Status, decision.Status) && (decision.Step == nil || decision.Status.Blocker != nil) {
		updated := seen.DeepCopy()
		updated.ResourceVersion, updated.Status = "", decision.Status
		status = add(write{record: updated, precondition: recordOf(first.index)}, "store "+seen.Name+" as "+describeStatus(decision.Status))
	}
	switch {
	case decision.Step != nil:
		return add(write{step: decision.Step, precondition: preconditionOf(decision.Step), next: status}, decision.Step.Describe())
	case !record.Stored(seen):
		return add(write{record: seen, precondition: recordOf(first.index), next: status}, "create "+seen.Name)
	default:
		return status
	}
}

// simplify lets states meet that differ only in their wording, or in the history of an Evacuation that no decision reads again.
func simplify(status *v1alpha1.EvacuationStatus) {
	if status.Phase.Finished() && status.Outcome != v1alpha1.OutcomeCutOff {
		*status = v1alpha1.EvacuationStatus{Phase: status.Phase, Outcome: status.Outcome}
	}
	if status.Blocker != nil {
		status.Blocker.Message = ""
	}
	for i := range status.Conditions {
		status.Conditions[i].Message = ""
	}
}

// preconditionOf follows package act. The other steps name a pod or a migration, and have no resource version.
func preconditionOf(s step.Step) objectSet {
	switch s := s.(type) {
	case step.PatchNode:
		return bitOf(s.Before)
	case step.SetNodeCondition:
		return bitOf(s.Node)
	case step.UpdateMachine:
		return bitOf(s.Before)
	case step.DeleteMachine:
		return bitOf(s.Machine)
	case step.DeleteVMI:
		return bitOf(s.VMI)
	default:
		return 0
	}
}

func describeStatus(status v1alpha1.EvacuationStatus) string {
	words := []string{string(status.Phase), string(status.Strategy), string(status.Outcome)}
	if status.Claimed {
		words = append(words, "claimed")
	}
	if status.SurgeClaimed {
		words = append(words, "surge claimed")
	}
	if len(status.Steps) > 0 {
		words = append(words, "at "+string(status.Steps[len(status.Steps)-1].Name))
	}
	if status.Blocker != nil {
		words = append(words, "waiting: "+string(status.Blocker.Reason))
	}
	return fmt.Sprintf("%q", slices.DeleteFunc(words, func(word string) bool { return word == "" }))
}

// surviving returns what is left of a write once these objects have been written. One whose precondition
// must fail is dropped at once, since its refusal changes nothing.
func (m *model) surviving(number int32, written objectSet) int32 {
	if number == 0 || written == 0 {
		return number
	}
	switch w := &m.writes.values[number]; {
	case w.precondition&written != 0:
		return 0
	case w.next != 0 && recordOf(w.index)&written != 0:
		return w.last
	default:
		return number
	}
}

func (m *model) sendIn(number, sent int32) outcome {
	key := [2]int32{number, sent}
	o, known := m.writeOutcomes[key]
	if known {
		return o
	}
	w := m.writes.values[sent]
	var changes []*vm
	for i, v := range m.stages.values[number].all() {
		if w.step != nil && (w.precondition&allObjectsOf(i) != 0 || w.precondition == 0 && i == w.index) {
			changes = append(changes, v)
		}
	}
	o = m.play(number, changes, func(s *stage) {
		if v := s.all()[w.index]; w.step != nil {
			s.perform(v, w.step)
		} else {
			s.records[v.name] = w.record.DeepCopy()
		}
	})
	o.released[w.index] = w.givesUpClaim(m.stages.values[number].world)
	m.writeOutcomes[key] = o
	return o
}

// givesUpClaim reports whether the write withdraws a claim on a budget, or on the eviction of a pod.
func (w write) givesUpClaim(before *world) bool {
	if patch, ok := w.step.(step.PatchNode); ok {
		kept := undo.ChangesOf(patch.After).Evictions
		for name, claim := range undo.ChangesOf(patch.Before).Evictions {
			if !sets.New(kept[name].Pods...).HasAll(claim.Pods...) {
				return true
			}
		}
	}
	if w.record == nil {
		return false
	}
	old := before.records[w.record.Spec.VMI.Name]
	return old != nil && (old.Status.Claimed && !w.record.Status.Claimed || old.Status.SurgeClaimed && !w.record.Status.SurgeClaimed)
}
