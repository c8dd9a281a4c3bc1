package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// now is during the night in testdata.
var now = time.Date(2027, 1, 10, 1, 30, 0, 0, time.UTC)

// night has hosts in every phase, and one whose history was merged.
func night(g *WithT) *v1alpha1.HostMaintenance {
	text, err := os.ReadFile(filepath.Join("testdata", "night.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	m := &v1alpha1.HostMaintenance{}
	g.Expect(yaml.UnmarshalStrict(text, m)).To(Succeed())
	return m
}

func printed(g *WithT, m *v1alpha1.HostMaintenance, at time.Time, format output.Format) string {
	var text strings.Builder
	g.Expect(New(m, at).print(output.NewPrinter(&text), format)).To(Succeed())
	return text.String()
}

func TestTheTextOfANight(t *testing.T) {
	g := NewWithT(t)
	want, err := os.ReadFile(filepath.Join("testdata", "night.txt"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(printed(g, night(g), now, "")).To(Equal(string(want)))
}

func TestThePageOfANight(t *testing.T) {
	g := NewWithT(t)
	page := printed(g, night(g), now, html)
	g.Expect(page).To(HavePrefix("<!DOCTYPE html>"))
	// The night has lasted 210 minutes, and host-2 drained from minute 21 to minute 42.
	g.Expect(page).To(ContainSubstring(`<i class="bar drain" style="left: 10.000%; width: 10.000%" title="Drain: 21m, from 2027-01-09 22:21:00">`))
	for _, text := range []string{
		`class="mark disrupted" style="left: 42.857%" title="bank/db-1: Forced"`, `class="mark failed" style="left: 50.000%"`, `class="bar skipped"`,
		">22:00<", ">01:30<", "still running at 2027-01-10 01:30:00", "Paused until 2027-01-10T06:00:00Z", "The history of 1 host was merged", "rack=r1",
	} {
		g.Expect(page).To(ContainSubstring(text))
	}
	// ZgotmplZ is what html/template puts in place of a value that it refuses.
	g.Expect(page).NotTo(MatchRegexp(`ZgotmplZ|<script|<link|<img|url\(|@import|src=|href="[^#]|https?:`))
}

func TestNoFormatPrintsTheJobsTemplate(t *testing.T) {
	g := NewWithT(t)
	g.Expect(string(night(g).Spec.Work.Job.Template.Raw)).To(ContainSubstring("s3cret"))
	for _, format := range []output.Format{"", output.JSON, output.YAML, html} {
		g.Expect(printed(g, night(g), now, format)).NotTo(ContainSubstring("s3cret"))
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	g := NewWithT(t)
	const hostile = `"'></style></title><script>alert(1)</script>` + "\x1b[2J\u202e"
	m := night(g)
	m.Name, m.Status.Conditions[0].Reason, m.Status.Conditions[0].Message = hostile, hostile, hostile
	for i := range m.Status.Hosts {
		h := &m.Status.Hosts[i]
		h.Name, h.Reason, h.Message = hostile, hostile, hostile
		h.Moves = append(h.Moves, v1alpha1.Move{Namespace: hostile, VM: hostile, Count: 1, Outcome: hostile, To: hostile, At: h.StartedAt})
		h.Waits = append(h.Waits, v1alpha1.Wait{Namespace: hostile, Reason: hostile, Seconds: 1})
		if h.Drain != nil {
			h.Drain.VMs = append(h.Drain.VMs, v1alpha1.LeavingVM{Namespace: hostile, Name: hostile, Reason: hostile, Since: *h.StartedAt})
		}
	}
	for _, format := range []output.Format{"", output.JSON, output.YAML, html} {
		g.Expect(printed(g, m, now, format)).To(And(ContainSubstring(`\u202e`), Not(MatchRegexp(`[^\n\t\P{C}]`))), "format %q", format)
	}
	g.Expect(printed(g, m, now, html)).To(And(ContainSubstring("&lt;script&gt;alert(1)"), Not(ContainSubstring("<script")), Not(ContainSubstring(`"'>`))))
}

func TestAMaintenanceThatHasNotStarted(t *testing.T) {
	g := NewWithT(t)
	m := night(g)
	m.Status = v1alpha1.HostMaintenanceStatus{}
	g.Expect(printed(g, m, now, "")).To(And(ContainSubstring("waiting for a hub"), ContainSubstring("--enable-maintenance")))
	g.Expect(printed(g, m, now, html)).To(And(ContainSubstring("Not started"), Not(ContainSubstring("Timeline"))))
	g.Expect(printed(g, m, now, output.JSON)).To(And(ContainSubstring(`"hosts": []`), ContainSubstring(`"tenants": []`)))
}

func TestTheTimelineFitsAnyLengthAndAClockThatIsBehind(t *testing.T) {
	g := NewWithT(t)
	m := night(g)
	for _, length := range []time.Duration{-time.Hour, 0, 1500 * time.Millisecond, 50 * time.Second, 9 * time.Hour, 30 * time.Hour, 8 * day, 400 * day} {
		r := New(m, m.Status.StartedAt.Add(length))
		line := newTimeline(r.Maintenance)
		g.Expect(len(line.Ticks())).To(And(BeNumerically(">=", 1), BeNumerically("<=", maxTicks+1)), "%s", length)
		for _, h := range r.Hosts {
			for _, s := range line.Shapes(h) {
				g.Expect(s.Left >= 0 && s.Width >= 0 && s.Left+s.Width < 100.001).To(BeTrue(), "%s: %+v", length, s)
			}
		}
	}
}

// largest has 1,000 hosts, of which every tenth had a VM forced. Their history is merged, as the hub would have it.
func largest(g *WithT) *v1alpha1.HostMaintenance {
	m := night(g)
	at := func(minutes int) *v1alpha1.Instant {
		return new(v1alpha1.NewInstant(m.Status.StartedAt.Add(time.Duration(minutes) * time.Minute)))
	}
	m.Status.Phase, m.Status.FinishedAt, m.Status.Conditions, m.Status.Hosts = v1alpha1.MaintenanceSucceeded, at(1515), nil, nil
	for i := range v1alpha1.MaxMaintenanceHosts {
		began := i * 3 / 2
		h := v1alpha1.HostStatus{
			Name: fmt.Sprintf("r%d-node-%d.dc1.example.com", i/40, i), Phase: v1alpha1.HostDone, StartedAt: at(began), EmptyAt: at(began + 9), FinishedAt: at(began + 17),
			Moves: []v1alpha1.Move{{Namespace: fmt.Sprint("tenant-", i%30), Count: 4, Outcome: v1alpha1.OutcomeMigrated}, {Count: 16, Outcome: v1alpha1.OutcomeReplaced}},
			Waits: []v1alpha1.Wait{{Reason: v1alpha1.ReasonBudgetExhausted, Seconds: 900}},
		}
		if i%10 == 0 {
			h.Moves = append(h.Moves, v1alpha1.Move{Namespace: "bank", Count: 1, Outcome: v1alpha1.OutcomeForced})
		}
		m.Status.Hosts = append(m.Status.Hosts, h)
	}
	return m
}

func TestTheLargestMaintenance(t *testing.T) {
	g := NewWithT(t)
	m := largest(g)
	var report Report
	g.Expect(json.Unmarshal([]byte(printed(g, m, now, output.JSON)), &report)).To(Succeed())
	g.Expect([]int{report.Done, report.Merged, report.Moved, report.Forced}).To(Equal([]int{1000, 1000, 20_100, 100}))

	page := printed(g, m, now, html)
	g.Expect(strings.Count(page, `<tbody id="host-`)).To(Equal(1000))
	g.Expect(page).To(And(ContainSubstring("And 80 more"), ContainSubstring("own figures may be too low")))
	g.Expect(len(page)).To(BeNumerically("<", 2<<20), "a ticket system takes only small attachments")
}
