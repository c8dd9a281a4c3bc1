// Package statespace visits every state of a finite system, and checks that none is faulty and that every
// fair run ends.
package statespace

import (
	"fmt"
	"slices"
	"strings"
)

// Actor is a part of the system that is treated fairly: if it can move all the time, it moves in the end.
// There may be up to 63.
type Actor uint8

// Chance is the actor of what need not happen, and happens only finitely often, such as a crash.
const Chance Actor = 0

// Transition is one move.
type Transition[S comparable] struct {
	To    S
	Actor Actor
	// Label is the move's line in a trace.
	Label string
	// Fault says what is wrong with the move, or with the state that it leads to.
	Fault string
}

// System is what Check explores. Its methods must give the same answer each time.
type System[S comparable] interface {
	// Moves appends the moves from a state.
	Moves(from S, to []Transition[S]) []Transition[S]
	// Unfinished says what is left to do in a state, or returns "".
	Unfinished(S) string
}

// Report is what Check has found.
type Report struct {
	States, Transitions int
	// Fault is empty if all is well. Otherwise Trace is a shortest way to it, and the counts are of a part.
	Fault string
	Trace []string
}

func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d states, %d transitions", r.States, r.Transitions)
	if r.Fault != "" {
		fmt.Fprintf(&text, "\nharm: %s", r.Fault)
	}
	for i, line := range r.Trace {
		fmt.Fprintf(&text, "\n%3d. %s", i+1, line)
	}
	return text.String()
}

// graph has the states in the order of their distance from the first.
type graph[S comparable] struct {
	system  System[S]
	states  []S
	parents []int32
	// The fair moves from state i are those from firstEdge[i] to firstEdge[i+1] in targets and actors.
	firstEdge, targets []int32
	actors             []Actor
}

// Check searches breadth first.
func Check[S comparable](system System[S], initial S) Report {
	g := &graph[S]{system: system, states: []S{initial}, parents: []int32{-1}, firstEdge: []int32{0}}
	numbers := map[S]int32{initial: 0}
	var report Report
	var moves []Transition[S]
	for from := int32(0); int(from) < len(g.states); from++ {
		moves = system.Moves(g.states[from], moves[:0])
		for _, move := range moves {
			if move.Fault != "" {
				return Report{len(g.states), report.Transitions, move.Fault, append(g.wayTo(from), move.Label)}
			}
			to, known := numbers[move.To]
			if !known {
				to = int32(len(g.states))
				numbers[move.To], g.states, g.parents = to, append(g.states, move.To), append(g.parents, from)
			}
			if to == from {
				continue // To do nothing is no move, and so cannot pass for a fair turn.
			}
			if report.Transitions++; move.Actor != Chance {
				g.targets, g.actors = append(g.targets, to), append(g.actors, move.Actor)
			}
		}
		g.firstEdge = append(g.firstEdge, int32(len(g.targets)))
	}
	report.States = len(g.states)
	if trap, size := g.nearestTrap(); trap >= 0 {
		report.Fault = fmt.Sprintf("a fair run stays for ever in %d state(s), and %s", size, system.Unfinished(g.states[trap]))
		report.Trace = g.wayTo(trap)
	}
	return report
}

func (g *graph[S]) wayTo(state int32) (labels []string) {
	for ; g.parents[state] >= 0; state = g.parents[state] {
		moves := g.system.Moves(g.states[g.parents[state]], nil)
		labels = append(labels, moves[slices.IndexFunc(moves, func(move Transition[S]) bool { return move.To == g.states[state] })].Label)
	}
	slices.Reverse(labels)
	return labels
}
