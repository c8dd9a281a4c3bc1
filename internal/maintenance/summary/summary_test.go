package summary

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

var start = time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)

func minute(n int) *v1alpha1.Instant {
	return new(v1alpha1.NewInstant(start.Add(time.Duration(n) * time.Minute)))
}

func summaryAt(now int, hosts ...v1alpha1.HostStatus) *Maintenance {
	return Of(&v1alpha1.HostMaintenance{Status: v1alpha1.HostMaintenanceStatus{StartedAt: minute(0), Hosts: hosts}}, minute(now).Time)
}

func TestEachEntryCountsForItsHostItsTenantAndTheWhole(t *testing.T) {
	g := NewWithT(t)
	const forced, replaced, paused = v1alpha1.OutcomeForced, v1alpha1.OutcomeReplaced, v1alpha1.ReasonPaused
	s := summaryAt(30, v1alpha1.HostStatus{
		Name: "a", Phase: v1alpha1.HostDone, StartedAt: minute(0), EmptyAt: minute(5), FinishedAt: minute(9),
		Moves: []v1alpha1.Move{{Count: 4, Outcome: replaced}, {Namespace: "shop", Count: 2, Outcome: forced}},
		Waits: []v1alpha1.Wait{{Namespace: "shop", Reason: paused, Seconds: 60}, {Seconds: 7}},
	}, v1alpha1.HostStatus{
		Name: "b", Phase: v1alpha1.HostDraining, StartedAt: minute(10),
		Moves: []v1alpha1.Move{{Namespace: "shop", VM: "web", Count: 1, Outcome: replaced}},
		Drain: &v1alpha1.HostDrainStatus{VMs: []v1alpha1.LeavingVM{{Namespace: "shop", Reason: paused, Since: *minute(20)}, {Namespace: "bank", Since: *minute(10)}}},
	})

	g.Expect(s.Sums).To(Equal(Sums{Moved: 7, Forced: 2, Outcomes: []OutcomeCount{{replaced, 5}, {forced, 2}}, Waits: []WaitTime{{paused, 660}, {"", 7}}}))
	g.Expect(s.Tenants).To(Equal([]*Tenant{
		{Namespace: "bank", Hosts: 1},
		{Namespace: "shop", Hosts: 2, Sums: Sums{Moved: 3, Forced: 2, Outcomes: []OutcomeCount{{forced, 2}, {replaced, 1}}, Waits: []WaitTime{{paused, 660}}}},
		{Hosts: 1, Sums: Sums{Moved: 4, Outcomes: []OutcomeCount{{replaced, 4}}, Waits: []WaitTime{{"", 7}}}},
	}))
	a, b := s.Hosts[0], s.Hosts[1]
	g.Expect([]int64{a.Drain.Seconds, a.Work.Seconds, b.Drain.Seconds, s.Ran.Seconds}).To(Equal([]int64{300, 240, 1200, 1800}))
	g.Expect([]int{a.Moved, a.Tenants[0].Moved, b.Moved, s.Done, s.Merged}).To(Equal([]int{6, 2, 1, 1, 1}))
	g.Expect([]bool{a.Merged, b.Merged}).To(Equal([]bool{true, false}))
}

func TestHostsAreInTheOrderInWhichTheyBegan(t *testing.T) {
	s := summaryAt(30,
		v1alpha1.HostStatus{Name: "a"}, v1alpha1.HostStatus{Name: "b", StartedAt: minute(9)},
		v1alpha1.HostStatus{Name: "c", Skipped: &v1alpha1.SkippedAttempts{StartedAt: *minute(5)}}, v1alpha1.HostStatus{Name: "d", StartedAt: minute(1)})
	NewWithT(t).Expect(s.Hosts).To(HaveExactElements(HaveField("Name", "d"), HaveField("Name", "c"), HaveField("Name", "b"), HaveField("Name", "a")))
}

func TestSumsOutgrowTheFieldsOfTheStatus(t *testing.T) {
	h := v1alpha1.HostStatus{Waits: []v1alpha1.Wait{{Seconds: math.MaxInt32}}}
	NewWithT(t).Expect(summaryAt(0, h, h).Waits).To(Equal([]WaitTime{{Seconds: 2 * math.MaxInt32}}))
}
