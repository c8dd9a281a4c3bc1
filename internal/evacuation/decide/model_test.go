package decide_test

import (
	"cmp"
	"testing"

	"github.com/evacuator/evacuator/test/statespace"
)

// marks is how many of the pool's three VMs may be marked.
const marks = 2

// bounds are what a model check explores, besides the two marks and any number of crashes.
type bounds struct {
	// rivals lets two replicas reconcile one VMI at once, as they do without leader election.
	rivals bool
	// lateSteps lets one rival's step arrive after the other has given up the claim behind it.
	lateSteps bool
	// splitReads lets one reconcile at a time read its parts any time after its first read.
	splitReads bool
	// A pause may come any number of times, and the other two once, each at any moment.
	pause, cancel, hour bool
}

// scenario is a pool under a policy.
type scenario struct {
	shape  poolShape
	policy string
	// floor is how many nodes must serve in every state.
	floor   int
	prepare func(*world)
}

// model is a statespace.System. Its tables only spare it from working anything out twice.
type model struct {
	scenario
	bounds

	stages     stages
	firstReads catalog[*firstRead]
	writes     catalog[write]
	actors     catalog[string]

	eventOutcomes             map[int32][]outcome
	writeOutcomes             map[[2]int32]outcome
	firstReadsIn, decisionsIn map[[2]int32]int32
	faults                    []string
}

// state is a world, and the reconciles that are under way in it.
type state struct {
	stage int32
	// sending has the writes that the two replicas have decided on for each VMI. The greater number comes
	// first, since it does not matter which replica has which.
	sending [marks][2]int32
	// reading is the first read of a reconcile that has yet to read its parts, and outdated are those of its
	// objects that have been written since.
	reading  int32
	outdated uint8
}

type move = statespace.Transition[state]

// The reconciles' actors come after those of the events.
const (
	firstReader statespace.Actor = 40
	firstWriter                  = firstReader + marks
	partsReader                  = firstWriter + marks
)

func checkModel(t *testing.T, s scenario, b bounds) statespace.Report {
	t.Helper()
	w := newScene(t, s.shape, s.policy).world
	if s.prepare != nil {
		s.prepare(w)
	}
	m := &model{
		scenario: s, bounds: b, faults: []string{""},
		eventOutcomes: map[int32][]outcome{}, writeOutcomes: map[[2]int32]outcome{}, firstReadsIn: map[[2]int32]int32{}, decisionsIn: map[[2]int32]int32{},
	}
	first, _ := m.stages.keep(stage{world: w}, &world{})
	return statespace.Check(m, state{stage: first})
}

func (m *model) Unfinished(s state) string { return m.unfinishedIn(m.stages.values[s.stage]) }

func (m *model) Moves(from state, moves []move) []move {
	for _, o := range m.outcomesIn(from.stage) {
		moves = append(moves, move{To: m.after(from, o), Actor: o.actor, Label: o.label, Fault: m.fault(o.stage)})
	}
	for index := range marks {
		moves = m.sends(from, index, m.begins(from, index, moves))
	}
	if from.reading != 0 {
		index, idle := m.firstReads.values[from.reading].index, from
		idle.reading, idle.outdated = 0, 0
		decided := m.decides(idle, index, m.decideIn(from.stage, from.reading), objectSet(from.outdated))
		decided.Actor = partsReader
		moves = append(moves, decided, move{To: idle, Label: "a crash ends the reconcile that has read"})
	}
	return moves
}

// begins adds the first move of a reconcile, if a replica is free for it.
func (m *model) begins(from state, index int, moves []move) []move {
	busy := min(from.sending[index][0], 1) + min(from.sending[index][1], 1)
	if from.reading != 0 && m.firstReads.values[from.reading].index == index {
		busy++
	}
	read := m.firstReadIn(from.stage, index)
	if read == 0 || busy > 1 || busy > 0 && !m.rivals {
		return moves
	}
	moves = append(moves, m.decides(from, index, m.decideIn(from.stage, read), 0))
	if first := m.firstReads.values[read]; m.splitReads && from.reading == 0 && first.alone < 0 {
		from.reading = read
		moves = append(moves, move{To: from, Actor: firstReader + statespace.Actor(index), Label: first.label})
	}
	return moves
}

func (m *model) decides(from state, index int, decided int32, outdated objectSet) move {
	result := move{To: from, Actor: firstReader + statespace.Actor(index), Label: "the reconcile finds nothing to write"}
	if decided != 0 {
		pending, sent := from.sending[index][0], m.surviving(decided, outdated)
		// Only one of two writes with the same precondition can be stored. The run in which that is the
		// earlier one needs no second decision, so no state has to hold both.
		if precondition := m.preconditionOf(sent); precondition != 0 && precondition == m.preconditionOf(pending) {
			pending = 0
		}
		result.To.sending[index] = inOrder(pending, sent)
		result.Label, result.Fault = m.writes.values[decided].decided, m.writes.values[decided].fault
	}
	return result
}

func (m *model) preconditionOf(number int32) objectSet {
	if number == 0 {
		return 0
	}
	return m.writes.values[number].precondition
}

// sends adds the arrival of each write that has been decided on, and its loss in a crash.
func (m *model) sends(from state, index int, moves []move) []move {
	for slot, sent := range from.sending[index] {
		if sent == 0 {
			continue
		}
		rest, o := from, m.sendIn(from.stage, sent)
		rest.sending[index] = inOrder(from.sending[index][1-slot], 0)
		w, arrived := &m.writes.values[sent], m.after(rest, o)
		arrived.sending[index] = inOrder(arrived.sending[index][0], w.next)
		moves = append(moves, move{To: arrived, Actor: firstWriter + statespace.Actor(index), Label: w.sent, Fault: m.fault(o.stage)}, move{To: rest, Label: w.lost})
	}
	return moves
}

func (m *model) after(s state, o outcome) state {
	if m.stages.values[s.stage].used.waited != m.stages.values[o.stage].used.waited {
		return state{stage: o.stage} // No write is sent that long after its reads.
	}
	s.stage = o.stage
	for index, sending := range s.sending {
		if o.released[index] && !m.lateSteps {
			sending = [2]int32{}
			if s.reading != 0 && m.firstReads.values[s.reading].index == index {
				s.reading, s.outdated = 0, 0
			}
		}
		s.sending[index] = inOrder(m.surviving(sending[0], o.written), m.surviving(sending[1], o.written))
	}
	if s.reading != 0 {
		s.outdated |= uint8(o.written & allObjectsOf(m.firstReads.values[s.reading].index))
	}
	return s
}

func inOrder[T cmp.Ordered](a, b T) [2]T { return [2]T{max(a, b), min(a, b)} }

func (m *model) fault(number int32) string {
	for int(number) >= len(m.faults) {
		m.faults = append(m.faults, m.faultIn(m.stages.values[len(m.faults)]))
	}
	return m.faults[number]
}
