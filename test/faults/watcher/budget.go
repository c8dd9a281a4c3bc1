package watcher

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/evacuator/evacuator/test/harness"
)

// deadAfter is how long a node must be down to count as dead.
const deadAfter = 5 * time.Minute

// takesNode reports whether the step ends a node's service.
func (s *takenStep) takesNode() bool { return s.step == Cordon || s.step.Removes() }

func (t *checker) checkBudget(s *takenStep) {
	if !s.takesNode() {
		return
	}
	var left, floor int
	for _, m := range s.users {
		serving := m.state.Serving(s.pool)
		if !slices.Contains(serving, s.vmi) && !t.mayStillServe(s, m) {
			return
		}
		serving = slices.DeleteFunc(serving, func(vmi string) bool {
			hasVM := s.infras.ever(func(i Infra) bool { return i.runs(m.state.NodeOf(vmi)) })
			return vmi == s.vmi || !hasVM || t.takenEarlier(vmi, m.revision)
		})
		if left, floor = len(serving), t.floor(s, m); left >= floor || t.replacedWhileDown(s, m, serving) {
			return
		}
	}
	t.violation("harm: %s for VMI %s left pool %s with %d serving nodes, and it must keep %d", s.step, s.vmi, s.pool, left, floor)
}

// mayStillServe reports whether a node that is down may yet be running its pods, so that budgets apply
// to it. It counts as dead only if it is the only one down, and the watcher's own clock says that it
// has been down for long.
func (t *checker) mayStillServe(s *takenStep, m moment[User]) bool {
	if !m.state.down(s.vmi) {
		return false
	}
	for _, node := range m.state.Nodes {
		if other := GuestOf(node); other != s.vmi && m.state.down(other) {
			return true
		}
	}
	return t.users.until(m.revision).since(s.at.Add(-deadAfter)).ever(func(u User) bool { return !u.down(s.vmi) })
}

// replacedWhileDown reports whether a node that is down may go because a new one serves for it. The pool is
// below its size then, but the step does not add to that.
func (t *checker) replacedWhileDown(s *takenStep, m moment[User], serving []string) bool {
	taken := sets.New[string]()
	for _, earlier := range t.taken {
		// One that is restarted needs no new node, nor does one that serves again, as after a cancel.
		evacuation := earlier.users.last().OpenEvacuationOf(earlier.vmi)
		restarted := evacuation != nil && evacuation.Status.Strategy == "Restart"
		if earlier.takesNode() && !restarted && earlier.pool == s.pool && earlier.vmi != s.vmi && !slices.Contains(serving, earlier.vmi) {
			taken.Insert(earlier.vmi)
		}
	}
	newcomers := harness.Count(serving, func(vmi string) bool { return t.first.NodeOf(vmi) == nil })
	return m.state.detached(s.vmi) && m.state.anyDown(s.pool) && newcomers > taken.Len()
}

// checkPolicyKept checks that a pool whose policy is removed is not treated as one that never had any.
func (t *checker) checkPolicyKept(s *takenStep) {
	if s.forced || t.first.Policies[s.pool] == nil {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		if u.Policies[s.pool] == nil {
			return "came after its policy had been removed"
		}
		return ""
	})
}

// checkGrowsBack checks that a pool is not shrunk while one of its new VMs finds no host.
func (t *checker) checkGrowsBack(s *takenStep) {
	if s.step != Cordon || s.forced {
		return
	}
	hadRoom := s.infras.ever(func(i Infra) bool { return !i.LacksHost(s.pool) })
	t.wrongThroughout(s, func(u User) string {
		if hadRoom || !u.Serves(s.vmi) || len(u.Serving(s.pool)) > u.Size(s.pool) {
			return ""
		}
		return "shrank a pool whose new VM had no host"
	})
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
		// A node can be restarted so fast that it stays Ready.
		before := earlier.users.last().NodeOf(vmi)
		return !known[min(sent, len(known)):].ever(func(u User) bool {
			return !u.Serves(vmi) || before != nil && u.NodeOf(vmi).Status.NodeInfo.BootID != before.Status.NodeInfo.BootID
		})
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
		if m.state.detached(s.vmi) {
			size = min(size, t.first.Size(s.pool)) // Replace need not wait for a scale-up.
		}
		return size - unavailable
	default:
		// Replace must keep the pool's size. It need not wait for a scale-up, or make up for Machines that
		// others delete or that a deadline has forced.
		return min(size, t.first.Size(s.pool)-t.lostWithoutReplacement(s.pool, m.revision))
	}
}

func (t *checker) lostWithoutReplacement(pool string, revision int64) int {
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
	for _, s := range t.taken {
		if s.forced && s.pool == pool && s.takesNode() {
			deleted.Insert(s.vmi)
		}
	}
	return deleted.Len()
}
