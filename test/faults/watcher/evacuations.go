package watcher

import (
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// checkRecords looks at every version of every record.
func (t *trial) checkRecords() {
	var before User
	for _, m := range t.users {
		open := sets.New[string]()
		for name, record := range m.state.Records {
			if vmi := record.Spec.VMI.Name; !record.Finished() {
				if open.Has(vmi) {
					t.find("harm: VMI %s had two open records", vmi)
				}
				open.Insert(vmi)
			}
			if earlier := before.Records[name]; record != earlier {
				t.checkVersion(earlier, record, m.state)
			}
		}
		before = m.state
	}
	t.checkEpisodes()
}

func (t *trial) checkVersion(earlier, record *Record, u User) {
	if earlier != nil && earlier.Finished() && earlier.Status.Outcome != record.Status.Outcome {
		t.find("harm: Evacuation %s was changed after it had ended as %s", record.Name, earlier.Status.Outcome)
	}
	if blocker := record.Status.Blocker; blocker.Reason != "" && blocker.Message == "" {
		t.find("harm: Evacuation %s did not explain %s", record.Name, blocker.Reason)
	}
	pool := t.poolOf(record.Spec.VMI.Name)
	if record.Status.PausedMilliseconds > 0 && !t.mayHavePaused(pool, record.Spec.VMI.Name) {
		t.find("harm: Evacuation %s counted a pause that never was", record.Name)
	}
	policy, shown := u.Policies[pool], record.Status.Deadline
	if policy == nil || record.Finished() {
		return
	}
	if shown == nil && earlier != nil && earlier.Status.Deadline != nil {
		t.find("harm: Evacuation %s lost its deadline", record.Name)
	}
	// What is shown is rounded up to a second.
	if due := deadlineOf(record, policy); shown != nil && (shown.Time.Before(due) || shown.Sub(due) > time.Second) {
		t.find("harm: Evacuation %s showed the deadline %s instead of %s", record.Name, shown.UTC(), due.UTC())
	}
}

func deadlineOf(record *Record, policy *Policy) time.Time {
	return record.Spec.StartedAt.Add(policy.Spec.Deadline.Duration + time.Duration(record.Status.PausedMilliseconds)*time.Millisecond)
}

// mayHavePaused includes a pause state that could not be read, which holds as a pause does.
func (t *trial) mayHavePaused(pool, vmi string) bool {
	return t.users.ever(func(u User) bool { return u.paused(pool, vmi) }) ||
		slices.ContainsFunc(t.calls, func(c call) bool { return c.Resource == "namespaces" && c.told != http.StatusOK })
}

// checkEpisodes finds a mark with a second record, which would start its deadline anew.
func (t *trial) checkEpisodes() {
	marks := map[types.UID]int{}
	var before Infra
	for _, m := range t.infras {
		for name, vmi := range m.state.VMIs {
			if Marked(vmi) && !Marked(before.VMIs[name]) {
				marks[vmi.UID]++
			}
		}
		before = m.state
	}
	for _, record := range t.users.last().Records {
		if marks[record.Spec.VMI.UID]--; marks[record.Spec.VMI.UID] < 0 {
			t.find("harm: VMI %s has more records than it had marks", record.Spec.VMI.Name)
		}
	}
}
