package statespace

import "slices"

// nearestTrap returns the first unfinished state that a fair run can visit for ever, or -1, and the number of
// states that such a run can move among. It finds the strongly connected components with Tarjan's algorithm.
func (g *graph[S]) nearestTrap() (trap int32, size int) {
	const done = int32(1<<31 - 1)
	type frame struct{ state, edge, order int32 }
	// low is 0 for a state that has not been visited, and done once its component is known.
	low, trap := make([]int32, len(g.states)), int32(-1)
	var visited int32
	var open []int32
	var path []frame
	enter := func(state int32) {
		visited++
		low[state], open, path = visited, append(open, state), append(path, frame{state, g.firstEdge[state], visited})
	}
	for root := range int32(len(g.states)) {
		if low[root] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			if top.edge < g.firstEdge[top.state+1] {
				if next := g.targets[top.edge]; low[next] == 0 {
					enter(next)
				} else {
					low[top.state], top.edge = min(low[top.state], low[next]), top.edge+1
				}
				continue
			}
			if path = path[:len(path)-1]; low[top.state] < top.order {
				continue
			}
			first := len(open) - 1
			for open[first] != top.state {
				first--
			}
			component := open[first:]
			// A move out of the component can only lead to one that is done.
			if found := g.trapIn(component, func(state int32) bool { return low[state] != done }); found >= 0 && (trap < 0 || found < trap) {
				trap, size = found, len(component)
			}
			for _, state := range component {
				low[state] = done
			}
			open = open[:first]
		}
	}
	return trap, size
}

// trapIn returns the component's first unfinished state if a fair run can stay in it, or else -1. One can
// unless some actor is able to move in each of its states, and only ever out of it.
func (g *graph[S]) trapIn(component []int32, inside func(int32) bool) int32 {
	alwaysAble, movesInside := ^uint64(0), uint64(0)
	for _, state := range component {
		var able uint64
		for edge := g.firstEdge[state]; edge < g.firstEdge[state+1]; edge++ {
			if able |= 1 << g.actors[edge]; inside(g.targets[edge]) {
				movesInside |= 1 << g.actors[edge]
			}
		}
		alwaysAble &= able
	}
	if alwaysAble&^movesInside != 0 {
		return -1
	}
	for _, state := range slices.Sorted(slices.Values(component)) {
		if g.system.Unfinished(g.states[state]) != "" {
			return state
		}
	}
	return -1
}
