package watcher

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
)

// takesNode reports whether the step ends a node's service.
func (s *takenStep) takesNode() bool { return s.step == Cordon || s.step.Removes() }

func (t *checker) checkBudget(s *takenStep) {
	if !s.takesNode() {
		return
	}
	var left, floor int
	for _, m := range s.users {
		serving := m.state.Serving(s.pool)
		if !slices.Contains(serving, s.vmi) {
			return
		}
		serving = slices.DeleteFunc(serving, func(vmi string) bool { return vmi == s.vmi || t.takenEarlier(vmi, m.revision) })
		if left, floor = len(serving), t.floor(s, m); left >= floor {
			return
		}
	}
	t.violation("harm: %s for VMI %s left pool %s with %d serving nodes, and it must keep %d", s.step, s.vmi, s.pool, left, floor)
}

// takenEarlier reports whether an earlier step takes the node out of service, but had no visible
// effect yet at the revision. So when two steps race, the second is checked as if the first had taken
// effect.
func (t *checker) takenEarlier(vmi string, revision int64) bool {
	return slices.ContainsFunc(t.taken, func(earlier *takenStep) bool {
		if earlier.vmi != vmi || !earlier.takesNode() {
			return false
		}
		sent, known := len(t.users.until(earlier.userRevision))-1, t.users.until(revision)
		return !known[min(sent, len(known)):].ever(func(u User) bool { return !u.Serves(vmi) })
	})
}

// floor returns how many nodes the pool must keep.
func (t *checker) floor(s *takenStep, m moment[User]) int {
	size, policy := m.state.Size(s.pool), m.state.Policies[s.pool]
	switch {
	case isControlPlane(m.state.NodeOf(s.vmi)):
		return size - 1
	case policy == nil || s.forced:
		return 0
	case policy.mayShrinkPool():
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(&policy.Spec.MaxUnavailable, size, true) // What cannot be read allows nothing.
		return size - unavailable
	default:
		// Replace must keep the pool's size. It need not wait for a scale-up, or make up for Machines that
		// others delete.
		return min(size, t.first.Size(s.pool)-t.deletedByOthers(s.pool, m.revision))
	}
}

func (t *checker) deletedByOthers(pool string, revision int64) int {
	deleted := sets.New[string]()
	for _, m := range t.users.until(revision) {
		for name, machine := range m.state.Machines {
			if PoolOf(machine) == pool && machine.DeletionTimestamp != nil {
				deleted.Insert(name)
			}
		}
	}
	for _, s := range t.taken {
		if s.step == DeleteMachine {
			deleted.Delete(s.vmi)
		}
	}
	return deleted.Len()
}
