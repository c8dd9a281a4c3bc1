package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/night"
)

const (
	nightTimeout = 30 * time.Minute

	commandsTarget, evictionsTarget = 1, 2
	movesTarget, lengthTarget       = 1.05, 1.15
)

func init() {
	flag.DurationVar(&night.BootTime, "boot", night.BootTime, "how long a node takes to boot in BenchmarkNight")
	flag.DurationVar(&night.RebootTime, "reboot", night.RebootTime, "how long a host takes to reboot in BenchmarkNight")
}

// BenchmarkNight reboots eight hosts under three tenants, in one lab by a shell loop and in another by a
// HostMaintenance. It fails where the HostMaintenance misses a target. docs/performance.md has the method.
func BenchmarkNight(b *testing.B) {
	var runs []*nightRun
	for _, way := range []struct {
		name   string
		method night.Method
		judged bool
	}{{"loop", night.ByLoop, false}, {"HostMaintenance", night.ByMaintenance, true}} {
		b.Run(way.name, func(b *testing.B) {
			for b.Loop() {
				run := runNight(b, way.name, way.method, way.judged)
				runs = append(runs, run)
				run.printDetails()
				if run.judged {
					run.judge(b)
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
	printNights(runs)
}

type nightRun struct {
	*night.Result
	name  string
	hosts []string
	vms   int
	// judged is true for a run that has targets. Only then is there a best.
	judged bool
	best   bestNight
}

func runNight(b *testing.B, name string, method night.Method, judged bool) *nightRun {
	g := NewWithT(b)
	g.SetDefaultEventuallyTimeout(2 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	dir := os.Getenv("LAB_DIR")
	if dir != "" {
		dir = filepath.Join(dir, name)
	}
	site, err := night.Start(b.Context(), dir)
	g.Expect(err).NotTo(HaveOccurred())
	defer site.Stop()
	ctx, cancel := context.WithTimeout(b.Context(), nightTimeout)
	defer cancel()

	run := &nightRun{name: name, hosts: site.Hosts, vms: site.VMs(), judged: judged}
	if judged {
		delays := stepTimes{boot: night.BootTime, startUp: night.PodStartTime, shutdown: night.PodShutdownTime, migration: night.MigrationTime}
		run.best.stepTimes = newStepTimer(ctx, g, site.Tenants[0].Site, delays).measureNight(ctx)
	}
	terminal, err := os.Create(filepath.Join(site.Lab.Dir, "terminal.log"))
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = terminal.Close() }()
	run.Result, err = site.Measure(ctx, method, terminal)
	g.Expect(err).NotTo(HaveOccurred(), func() string {
		output, err := os.ReadFile(terminal.Name())
		return fmt.Sprintln(string(output), err)
	})
	run.best.moves, run.best.apps = run.Moves, run.Apps
	return run
}

func (r *nightRun) movesRatio() float64 {
	return float64(len(r.Moves)) / float64(r.vms+r.VMsOfFirstHosts())
}

func (r *nightRun) lengthRatio() float64 {
	return r.Length().Seconds() / r.best.length(r.hosts).Seconds()
}

// bestWithoutSecondMoves cannot be reached, but no choice of Evacuator's adds a VM to it.
func (r *nightRun) bestWithoutSecondMoves() time.Duration {
	best := r.best
	best.moves = slices.DeleteFunc(slices.Clone(best.moves), func(move night.Move) bool { return !move.First })
	return best.length(r.hosts)
}

// nightFigure is one row of the table.
type nightFigure struct {
	name, format string
	target       float64
	value        func(*nightRun) float64
	// needsBest leaves the figure out for the loop, which takes one host at a time.
	needsBest bool
}

var nightFigures = []nightFigure{
	{"Commands", "%.0f", commandsTarget, func(r *nightRun) float64 { return float64(r.Commands) }, false},
	{"Most evictions of one workload's only pod", "%.0f", evictionsTarget, func(r *nightRun) float64 { return float64(r.MostEvictionsOfAnOnlyPod()) }, false},
	{"Applications that were ever down", "%.0f", 0, func(r *nightRun) float64 { return float64(len(r.EverDown())) }, false},
	{"Most hosts out of service at once", "%.0f", night.MaxUnavailable, func(r *nightRun) float64 { return float64(r.MostOut) }, false},
	{"VM moves", "%.0f", noTarget, func(r *nightRun) float64 { return float64(len(r.Moves)) }, false},
	{"  the VMs, plus those of the first hosts", "%.0f", noTarget, func(r *nightRun) float64 { return float64(r.vms + r.VMsOfFirstHosts()) }, false},
	{"  ratio of moves", "%.2f", movesTarget, (*nightRun).movesRatio, false},
	{"Length (s)", "%.1f", noTarget, func(r *nightRun) float64 { return r.Length().Seconds() }, false},
	{"  at best (s)", "%.1f", noTarget, func(r *nightRun) float64 { return r.best.length(r.hosts).Seconds() }, true},
	{"  ratio of lengths", "%.2f", lengthTarget, (*nightRun).lengthRatio, true},
	{"  at best, if no VM moved twice (s)", "%.1f", noTarget, func(r *nightRun) float64 { return r.bestWithoutSecondMoves().Seconds() }, true},
}

func (r *nightRun) judge(b *testing.B) {
	for _, figure := range nightFigures {
		if value := figure.value(r); value > figure.target {
			b.Errorf("missed: %s: %.3g, and the target is %g", strings.TrimSpace(figure.name), value, figure.target)
		}
	}
}

// printDetails shows which pods were evicted, and where the time went.
func (r *nightRun) printDetails() {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer func() { _ = out.Flush() }()
	if r.judged {
		s := r.best.stepTimes
		fmt.Printf("\nWithout Evacuator: boot %.1f s, start-up %.1f s, shutdown %.1f s, VM removal %.1f s, migration %.1f s, reboot Job %.1f s\n",
			s.boot.Seconds(), s.startUp.Seconds(), s.shutdown.Seconds(), s.removal.Seconds(), s.migration.Seconds(), s.reboot.Seconds())
	}
	var evictions []string
	for _, app := range r.Apps {
		if app.Replicas == 1 {
			evictions = append(evictions, fmt.Sprint(app.Name, " ", app.PodsLost()))
		}
	}
	fmt.Printf("\nEvictions of each only pod: %s\n", strings.Join(evictions, ", "))
	_, _ = fmt.Fprintf(out, "\n%s\tVMs\tcordoned at (s)\tdrain (s)\tat best (s)\twork (s)\n", r.name)
	for _, outage := range r.Hosts {
		best, emptyAt := "", r.EmptyAt(outage)
		if r.judged {
			best = fmt.Sprintf("%.1f", r.best.drain(outage.Host).Seconds())
		}
		_, _ = fmt.Fprintf(out, "%s\t%d\t%.1f\t%.1f\t%s\t%.1f\n", outage.Host, harness.Count(r.Moves, func(move night.Move) bool { return move.From == outage.Host }),
			outage.CordonedAt.Sub(r.Began).Seconds(), emptyAt.Sub(outage.CordonedAt).Seconds(), best, outage.BackAt.Sub(emptyAt).Seconds())
	}
}

func printNights(runs []*nightRun) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer func() { _ = out.Flush() }()
	_, _ = fmt.Fprint(out, "\nA patch night\t")
	for _, run := range runs {
		_, _ = fmt.Fprint(out, run.name, "\t")
	}
	_, _ = fmt.Fprintln(out, "target")
	for _, figure := range nightFigures {
		_, _ = fmt.Fprint(out, figure.name, "\t")
		for _, run := range runs {
			_, _ = fmt.Fprint(out, figure.cell(run), "\t")
		}
		if figure.target != noTarget {
			_, _ = fmt.Fprintf(out, "≤ %g", figure.target)
		}
		_, _ = fmt.Fprintln(out)
	}
}

func (f nightFigure) cell(r *nightRun) string {
	switch {
	case f.needsBest && !r.judged:
		return ""
	case r.judged && f.value(r) > f.target:
		return fmt.Sprintf(f.format+" MISSED", f.value(r))
	default:
		return fmt.Sprintf(f.format, f.value(r))
	}
}
