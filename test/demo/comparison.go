package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/evacuator/evacuator/test/harness"
)

const policy = `apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata: {name: default}
spec:
  strategies: [Migrate, Replace]   # live-migrate a VM that can; otherwise boot a new node first
  drain: {surge: SingleReplica}    # start a second pod before evicting an only one`

// compare drains a host without a policy and another with one, prints the difference, and returns the
// second drain.
func compare(ctx context.Context, rig *harness.Rig) (*drainRun, error) {
	fmt.Printf(`
The tenant has %d web nodes, %d of them on the host that needs patching. Its db node is there
too, and is the only one whose VM can live-migrate. A new node boots in %.0f s, and a pod starts
in %.0f s. These workloads have all their pods on that host, and no PodDisruptionBudget:

  shop       a Deployment of %d replicas
  login      a Deployment of one replica
  database   a StatefulSet of one replica, with its data on the db node's own disk
`, webNodes, webNodesOnHost, bootTime.Seconds(), startTime.Seconds(), shopReplicas)

	heading("1. Without a policy, each Machine is deleted at once")
	without, err := runDrain(ctx, rig, "one", kubectlDrain)
	if err != nil {
		return nil, err
	}

	heading("2. The same drain, with a policy")
	if err := applyPolicy(ctx, rig); err != nil {
		return nil, err
	}
	with, err := runDrain(ctx, rig, "two", kubectlDrain)
	if err != nil {
		return nil, err
	}

	heading("What was measured")
	return with, errors.Join(printComparison("NO POLICY\tWITH THE POLICY", without, with), checkHarmed(without), checkUnharmed(with))
}

func applyPolicy(ctx context.Context, rig *harness.Rig) error {
	fmt.Printf("  %s\n\n", dim(strings.ReplaceAll(policy, "\n", "\n  ")))
	return rig.UserAdmin.ApplyPolicy(ctx, policy)
}

func printComparison(headings string, without, with *drainRun) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 4, ' ', 0)
	row := func(subject, figure string, value func(*drainRun) string) {
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", subject, figure, value(without), value(with))
	}
	_, _ = fmt.Fprintln(table, "\t\t"+headings)
	for _, w := range with.workloads {
		row(w.name, "fewest Ready pods", func(d *drainRun) string { return fmt.Sprintf("%d of %d", d.results[w.name].FewestReady, w.replicas) })
		row("", "time down", func(d *drainRun) string { return d.results[w.name].describeDowntime() })
		row("", "evictions", func(d *drainRun) string { return fmt.Sprint(d.results[w.name].Evictions) })
		if len(w.app.Volumes) > 0 {
			row("", "data", func(d *drainRun) string { return d.results[w.name].describeData() })
		}
	}
	row("web nodes", "fewest serving", func(d *drainRun) string { return fmt.Sprintf("%d of %d", d.fewestServing, webNodes) })
	row("", "serving afterwards", func(d *drainRun) string { return fmt.Sprintf("%d of %d", d.servingAfterwards, webNodes) })
	row("host", "empty after", func(d *drainRun) string { return seconds(d.untilEmpty) })
	return table.Flush()
}

func (r result) describeDowntime() string {
	switch {
	case r.stillDown:
		return "still down"
	case r.Downtime == 0:
		return "none"
	default:
		return seconds(r.Downtime)
	}
}

func (r result) describeData() string {
	if r.dataLost {
		return "lost"
	}
	return "kept"
}

func seconds(duration time.Duration) string { return fmt.Sprintf("%.1f s", duration.Seconds()) }

// checkHarmed fails if the first drain was harmless, since the comparison would then show nothing.
func checkHarmed(d *drainRun) error {
	for _, r := range d.results {
		if r.Downtime > 0 {
			return nil
		}
	}
	return errors.New("the first drain took no workload down, so the comparison shows nothing")
}

// checkUnharmed fails if the policy did not protect the tenant.
func checkUnharmed(d *drainRun) error {
	var errs []error
	if d.fewestServing < webNodes {
		errs = append(errs, fmt.Errorf("the policy let the web nodes fall to %d", d.fewestServing))
	}
	for _, w := range d.workloads {
		r := d.results[w.name]
		if r.FewestReady < max(w.replicas-1, 1) {
			errs = append(errs, fmt.Errorf("the policy let %s fall to %d of %d Ready pods", w.name, r.FewestReady, w.replicas))
		}
		if r.dataLost {
			errs = append(errs, fmt.Errorf("the policy let %s lose its data", w.name))
		}
	}
	return errors.Join(errs...)
}
