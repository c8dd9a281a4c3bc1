package bench

import (
	"flag"
	"fmt"
	"math"
	"os"
	"testing"
	"text/tabwriter"
)

const (
	fewVMIs, manyVMIs = 1_000, 10_000
	fewPods, manyPods = 1_000, 10_000
	// someMembers is how many VMs have a Machine and a Node in the rows that vary only the VMIs.
	someMembers = 200

	// These limit the figures that should not grow at all, and allow for the noise between two runs.
	flatMemory, flatTime = 1.1, 1.5

	// reactionGuard limits the time from mark to deletion, as a multiple of the baseline's. A drain
	// takes minutes, so milliseconds do not matter here: the limit only catches a regression.
	reactionGuard = 4
)

var (
	rounds   = flag.Int("rounds", 3, "runs of each program per figure")
	noTarget = math.Inf(1)
)

// BenchmarkScale measures the manager, with no policy, against the baseline controller. It fails where a target is missed.
func BenchmarkScale(b *testing.B) {
	s := newSite(b)
	baseline, evacuator := s.programs()
	table := newTable(b)

	s.grow(fewVMIs, someMembers, fewPods)
	few := s.compare(*rounds, evacuator)[0]

	s.grow(manyVMIs, someMembers, fewPods)
	many := s.compare(*rounds, baseline, evacuator)
	table.begin("10,000 VMIs, 200 Machines and Nodes", "baseline", "Evacuator")
	table.figures(many[0], many[1], figures{memory: 0.25, start: 1, reaction: reactionGuard, burst: reactionGuard})
	b.ReportMetric(many[1].memory/many[0].memory, "memory-ratio")
	b.ReportMetric(many[1].start/many[0].start, "start-ratio")
	b.ReportMetric(many[1].reaction/many[0].reaction, "reaction-ratio")
	b.ReportMetric(many[1].burst/many[0].burst, "burst-ratio")
	b.ReportMetric(0, "ns/op")

	table.begin("Evacuator as the VMIs grow", "1,000", "10,000")
	table.figures(few, many[1], figures{memory: manyVMIs / fewVMIs, start: manyVMIs / fewVMIs, reaction: flatTime, burst: flatTime})

	idle, busy := s.idleRequests(evacuator)
	fmt.Printf("\nRequests besides watches and the lease: %d in %s of idling, %d for %d updates of unmarked VMIs.\n", len(idle), idleTime, len(busy), idleUpdates)
	if len(idle)+len(busy) > 0 {
		b.Errorf("missed: the manager sent %q while idle and %q for unmarked VMIs", idle, busy)
	}

	s.grow(manyVMIs, someMembers, manyPods)
	table.begin("Evacuator as the pods grow", "1,000", "10,000")
	table.row("Peak memory (MiB)", many[1].memory, s.compare(*rounds, evacuator)[0].memory, flatMemory)
	table.end()

	// Twice what Kubernetes supports in one cluster.
	s.grow(manyVMIs, manyVMIs, manyPods)
	full := s.compare(*rounds, baseline, evacuator)
	table.begin("10,000 VMIs, Machines and Nodes", "baseline", "Evacuator")
	table.figures(full[0], full[1], figures{noTarget, noTarget, noTarget, noTarget})
}

type table struct {
	b     *testing.B
	out   *tabwriter.Writer
	title string
}

func newTable(b *testing.B) *table {
	return &table{b: b, out: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
}

func (t *table) begin(title, first, second string) {
	t.title = title
	_, _ = fmt.Fprintf(t.out, "\n%s\t%s\t%s\tratio\ttarget\n", title, first, second)
}

func (t *table) figures(first, second, limits figures) {
	t.row("Peak memory (MiB)", first.memory, second.memory, limits.memory)
	t.row("Process start to first deletion (ms)", first.start, second.start, limits.start)
	t.row("Mark to deletion, median (ms)", first.reaction, second.reaction, limits.reaction)
	t.row("100 marks at once (ms)", first.burst, second.burst, limits.burst)
	t.end()
}

func (t *table) row(name string, first, second, limit float64) {
	target := fmt.Sprintf("≤ %g", limit)
	if limit == noTarget {
		target = "none"
	} else if second/first > limit {
		target += " MISSED"
		t.b.Errorf("missed: %s: %s has a ratio of %.2f, and the target is %g", t.title, name, second/first, limit)
	}
	_, _ = fmt.Fprintf(t.out, "%s\t%.1f\t%.1f\t%.2f\t%s\n", name, first, second, second/first, target)
}

func (t *table) end() { _ = t.out.Flush() }
