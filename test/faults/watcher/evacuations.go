package watcher

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// checkEvacuations checks every version of every Evacuation.
func (t *checker) checkEvacuations() {
	var before User
	for _, m := range t.users {
		open := sets.New[string]()
		for name, evacuation := range m.state.Evacuations {
			if vmi := evacuation.Spec.VMI.Name; !evacuation.Finished() {
				if open.Has(vmi) {
					t.violation("harm: VMI %s had two open Evacuations", vmi)
				}
				open.Insert(vmi)
			}
			if earlier := before.Evacuations[name]; evacuation != earlier {
				t.checkVersion(earlier, evacuation, m.state)
			}
		}
		before = m.state
	}
	t.checkOneEvacuationPerMark()
}

func (t *checker) checkVersion(earlier, evacuation *Evacuation, u User) {
	if earlier != nil && earlier.Finished() && earlier.Status.Outcome != evacuation.Status.Outcome {
		t.violation("harm: Evacuation %s was changed after it had ended as %s", evacuation.Name, earlier.Status.Outcome)
	}
	if blocker := evacuation.Status.Blocker; blocker.Reason != "" && blocker.Message == "" {
		t.violation("harm: Evacuation %s did not explain %s", evacuation.Name, blocker.Reason)
	}
	pool := t.poolOf(evacuation.Spec.VMI.Name)
	if evacuation.Status.PausedMilliseconds > 0 && !t.mayHavePaused(pool, evacuation.Spec.VMI.Name) {
		t.violation("harm: Evacuation %s counted a pause that never was", evacuation.Name)
	}
	policy, shown := u.Policies[pool], evacuation.Status.Deadline
	if policy == nil || evacuation.Finished() {
		return
	}
	if shown == nil && earlier != nil && earlier.Status.Deadline != nil {
		t.violation("harm: Evacuation %s lost its deadline", evacuation.Name)
	}
	// What is shown is rounded up to a second.
	if due := earliestOf(t.deadlinesOf(evacuation, policy), deadline.due); shown != nil && (shown.Time.Before(due) || shown.Sub(due) > time.Second) {
		t.violation("harm: Evacuation %s showed the deadline %s instead of %s", evacuation.Name, shown.UTC(), due.UTC())
	}
}

// mayHavePaused includes a pause state that could not be read, which holds as a pause does.
func (t *checker) mayHavePaused(pool, vmi string) bool {
	return t.users.ever(func(u User) bool { return u.paused(pool, vmi) }) ||
		slices.ContainsFunc(t.calls, func(c call) bool {
			return slices.Contains([]string{"namespaces", "clusters", "kubevirtmachines"}, c.Resource) && c.told != http.StatusOK
		})
}

// checkOneEvacuationPerMark finds a mark or a request that got a second Evacuation, which would restart its
// deadline.
func (t *checker) checkOneEvacuationPerMark() {
	marks := map[types.UID]int{}
	var before Infra
	for _, m := range t.infras {
		for name, vmi := range m.state.VMIs {
			if Asked(vmi) && !Asked(before.VMIs[name]) {
				marks[vmi.UID]++
			}
		}
		before = m.state
	}
	for name, evacuation := range t.users.last().Evacuations {
		if t.first.Evacuations[name] != nil {
			continue // A scenario has planted it.
		}
		if status := evacuation.Status; status.Phase == "Cancelled" && status.Strategy == "" && !strings.HasSuffix(name, "-1") {
			continue // It has only taken back a write that arrived after the first one was cancelled.
		}
		if marks[evacuation.Spec.VMI.UID]--; marks[evacuation.Spec.VMI.UID] < 0 {
			t.violation("harm: VMI %s has more Evacuations than it had marks", evacuation.Spec.VMI.Name)
		}
	}
}
