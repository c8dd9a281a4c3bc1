package decide_test

import (
	"slices"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/test/statespace"
)

// This file has all that people, other controllers and the clock do in a model check.

// event is something that can happen in a stage.
type event struct {
	// actor names who must get a turn in a fair run. It is empty if the event need not happen.
	actor, label string
	// changes are the VMs that it may change.
	changes []*vm
	happen  func(*stage)
}

// outcome is where an event or a write leads.
type outcome struct {
	stage   int32
	written objectSet
	// released is true for a VMI whose Evacuation has given up a claim.
	released [marks]bool
	actor    statespace.Actor
	label    string
}

func (m *model) events(s stage) (events []event) {
	all := s.all()
	add := func(possible bool, actor, label string, happen func(*stage)) {
		if possible {
			events = append(events, event{actor, label, all, happen})
		}
	}
	add(s.setLags(), "set", "the MachineSet creates or deletes Machines", func(s *stage) {
		s.serial += 2 * len(s.vms) // Each Machine and each VMI takes one.
		s.runSet()
	})
	pods := workload.Running(s.pods())
	add(len(s.unscheduled) > 0 || slices.ContainsFunc(s.apps, func(a *app) bool { return len(a.among(pods)) < a.replicas }),
		"workloads", "the Deployment creates pods, and they are scheduled", func(s *stage) {
			s.recreatePods()
			s.schedulePods(func(int) int { return 0 })
		})
	add(countReady(pods) < len(pods), "pods", "new pods turn Ready", func(s *stage) { s.startPods(func() bool { return true }) })
	for _, v := range all {
		// A rollback relies on a MachineSet that acts within seconds, so nothing that takes time overtakes it.
		if !s.setLags() {
			events = append(events, eventsOf(s, v)...)
		}
	}
	return append(events, m.scriptedEvents(s)...)
}

func (w *world) setLags() bool { return w.set != nil && len(w.counted()) != w.size() }

func eventsOf(s stage, v *vm) (events []event) {
	add := func(possible bool, actor, label string, happen func(*world, *vm)) {
		if possible {
			events = append(events, event{actor, v.name + label, []*vm{v}, func(s *stage) { happen(s.world, s.vms[v.name]) }})
		}
	}
	leaving := v.machine != nil && !v.machine.Alive() || v.vmi != nil && v.vmi.DeletionTimestamp != nil
	migrates := v.vmi != nil && slices.ContainsFunc(v.migrations, migrationRuns)
	add(!v.joined && v.vmi != nil, "boot "+v.name, " boots", (*world).boot)
	add(!v.joined && v.node != nil && v.ready(), "", "'s Node turns NotReady", func(w *world, v *vm) { w.setReady(v, false) })
	add(leaving || len(workload.Running(v.pods)) < len(v.pods), "reap "+v.name, " loses what is being deleted: its pods, its VMI or its Machine", (*world).reap)
	add(migrates, "migrate "+v.name, "'s migration goes on", func(w *world, v *vm) { w.runMigration(v, true) })
	add(migrates && v.vmi.Migrating, "migrate "+v.name, "'s migration fails", func(w *world, v *vm) { w.runMigration(v, false) })
	if step, waits := s.shortWait(v); waits {
		add(true, "clock "+v.name, "'s wait since "+string(step)+" is over", func(w *world, v *vm) { w.backdate(v, step) })
	}
	return events
}

// shortWaits are the waits of a few seconds, with the step that each is counted from.
var shortWaits = map[v1alpha1.Reason]v1alpha1.StepName{
	v1alpha1.ReasonNoticePeriod:     v1alpha1.StepNotified,
	v1alpha1.ReasonRollingBack:      v1alpha1.StepCancelStarted,
	v1alpha1.ReasonHeartbeatAwaited: v1alpha1.StepLastHeartbeat,
}

// shortWait returns the step that the VM's evacuation waits to be a few seconds old.
func (w *world) shortWait(v *vm) (v1alpha1.StepName, bool) {
	e := w.openRecord(v)
	if e == nil || e.Status.Blocker == nil || e.Status.Blocker.Until == nil {
		return "", false
	}
	step := shortWaits[e.Status.Blocker.Reason]
	at, reached := e.Status.TimeOf(step)
	return step, reached && !at.Before(w.now) && (step != v1alpha1.StepLastHeartbeat || at.Equal(w.heartbeat(v)))
}

// backdate ends a short wait while the clock stands still. A clock that moved would put another time into
// each step for each order of events, and no two runs would meet in one state.
func (w *world) backdate(v *vm, name v1alpha1.StepName) {
	e := w.records[v.name].DeepCopy()
	w.records[v.name] = e
	step := &e.Status.Steps[slices.IndexFunc(e.Status.Steps, func(step v1alpha1.StepTime) bool { return step.Name == name })]
	step.Time = v1alpha1.NewInstant(step.Time.Add(-10 * time.Second))
	w.touch(e)
}

func (m *model) scriptedEvents(s stage) (events []event) {
	add := func(possible bool, e event) {
		if possible {
			events = append(events, e)
		}
	}
	for i, v := range s.all()[:marks] {
		add(!s.used.marked[i], event{"", v.name + " is marked", []*vm{v}, func(s *stage) {
			s.mark(s.vms[v.name], true)
			s.used.marked[i] = true
		}})
		add(m.cancel && !s.used.cancelled && v.marked() && v.up(), event{"", v.name + "'s mark is cleared", []*vm{v}, func(s *stage) {
			s.mark(s.vms[v.name], false)
			s.used.cancelled = true
		}})
	}
	add(m.pause && !s.paused, event{"", "the cluster is paused", nil, func(s *stage) { s.paused = true }})
	add(s.paused, event{"tenant", "the pause ends", nil, func(s *stage) { s.paused = false }})
	add(m.hour && !s.used.waited && !s.setLags(), event{"", "an hour passes", nil, func(s *stage) { s.now, s.used.waited = s.now.Add(time.Hour), true }})
	return events
}

// outcomesIn returns where the events that change a stage lead.
func (m *model) outcomesIn(number int32) []outcome {
	outcomes, known := m.eventOutcomes[number]
	if known {
		return outcomes
	}
	for _, e := range m.events(m.stages.values[number]) {
		actor := m.actor(e.actor)
		o := m.play(number, e.changes, func(s *stage) {
			s.serial = 100 * int(actor) // A new object's UID must not tell in which order things have happened.
			e.happen(s)
		})
		if o.actor, o.label = actor, e.label; o.stage != number {
			outcomes = append(outcomes, o)
		}
	}
	m.eventOutcomes[number] = outcomes
	return outcomes
}

func (m *model) play(number int32, changes []*vm, happen func(*stage)) (o outcome) {
	before := m.stages.values[number]
	after := stage{world: before.copyToChange(changes), used: before.used}
	happen(&after)
	o.stage, o.written = m.stages.keep(after, before.world)
	return o
}

func (m *model) actor(name string) statespace.Actor {
	if name == "" {
		return statespace.Chance
	}
	number, _ := m.actors.add(name, name)
	return statespace.Actor(number)
}
