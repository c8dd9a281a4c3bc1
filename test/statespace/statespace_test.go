package statespace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evacuator/evacuator/test/statespace"
)

// edges is a system in which "a1b" lets actor 1 move from a to b. State x is faulty, and z is the end.
type edges string

func (e edges) Moves(from byte, moves []statespace.Transition[byte]) []statespace.Transition[byte] {
	for edge := range strings.FieldsSeq(string(e)) {
		move := statespace.Transition[byte]{To: edge[2], Actor: statespace.Actor(edge[1] - '0'), Label: edge}
		if move.To == 'x' {
			move.Fault = "it is x"
		}
		if edge[0] == from {
			moves = append(moves, move)
		}
	}
	return moves
}

func (edges) Unfinished(state byte) string {
	if state == 'z' {
		return ""
	}
	return fmt.Sprintf("it is %c", state)
}

func TestCheck(t *testing.T) {
	const stays = "a fair run stays for ever in "
	for name, test := range map[string]struct{ edges, fault, trace string }{
		"every run ends":                   {edges: "a1b a2c b2z c1z"},
		"the shortest way to a fault":      {"a1b b1c c1x a2d d2x", "it is x", "a2d d2x"},
		"a fault after chance":             {"a1z a0x", "it is x", "a0x"},
		"a deadlock":                       {"a1z a2b", stays + "1 state(s), and it is b", "a2b"},
		"only chance leads on":             {"a1b b0z", stays + "1 state(s), and it is b", "a1b"},
		"a loop that starves an actor":     {edges: "a1b b1a a2z b2z"},
		"a loop that disables the way out": {"a1b b1c c1d d1b b2z", stays + "3 state(s), and it is b", "a1b"},
		"a loop of the actor's own choice": {"a1b b1a a1z b1z", stays + "2 state(s), and it is a", ""},
		"a loop through chance":            {edges: "a1b b0a b1z"},
		"doing nothing is no turn":         {edges: "a1a a1z"},
	} {
		report := statespace.Check(edges(test.edges), 'a')
		if trace := strings.Join(report.Trace, " "); report.Fault != test.fault || trace != test.trace {
			t.Errorf("%s: got %q after %q, want %q after %q", name, report.Fault, trace, test.fault, test.trace)
		}
	}
	if report := statespace.Check(edges("a1b a2c b2z c1z z1z"), 'a'); report.String() != "4 states, 4 transitions" {
		t.Errorf("got %s", report)
	}
}
