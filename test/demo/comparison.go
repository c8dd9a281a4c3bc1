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

const (
	poolSize   = 4
	onHost     = 3
	podsNeeded = 2
	bootTime   = 3 * time.Second
)

const policy = `apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata: {name: default}
spec:
  strategies: [Migrate, Replace, Delete]
  maxSurge: 2   # replace two nodes at a time`

// compare drains a host without a policy and another with one, prints the difference, and returns the
// second drain.
func compare(ctx context.Context, rig *harness.Rig) (*drainRun, error) {
	fmt.Printf(`
The tenant has a pool of %d nodes, %d of them on the host that needs patching. Their VMs
cannot live-migrate, and a new one boots in %.0f s. A shop runs one pod on each node, needs
%d of them to carry its load, and has no PodDisruptionBudget.
`, poolSize, onHost, bootTime.Seconds(), podsNeeded)

	heading("1. Without a policy, each Machine is deleted at once")
	without, err := runDrain(ctx, rig, "one")
	if err != nil {
		return nil, err
	}

	heading("2. The same drain, with a policy")
	fmt.Printf("  %s\n\n", dim(strings.ReplaceAll(policy, "\n", "\n  ")))
	if err := rig.UserAdmin.ApplyPolicy(ctx, policy); err != nil {
		return nil, err
	}
	with, err := runDrain(ctx, rig, "two")
	if err != nil {
		return nil, err
	}

	heading("What was measured")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 4, ' ', 0)
	_, _ = fmt.Fprintf(table, "\tno policy\twith the policy\n"+
		"Fewest serving nodes\t%d of %d\t%d of %d\n"+
		"Application downtime\t%.1f s\t%.1f s\n"+
		"Time until the host was free\t%.1f s\t%.1f s\n",
		without.FewestServing, poolSize, with.FewestServing, poolSize,
		without.Downtime.Seconds(), with.Downtime.Seconds(),
		without.untilFree.Seconds(), with.untilFree.Seconds())
	return with, errors.Join(table.Flush(), checkComparison(without.Report, with.Report))
}

// checkComparison fails unless the drain without a policy hurt the tenant and the one with a policy
// did not.
func checkComparison(without, with harness.Report) error {
	switch {
	case without.FewestServing >= poolSize || without.Downtime == 0:
		return errors.New("the drain without a policy did no harm, so the comparison shows nothing")
	case with.FewestServing < poolSize:
		return fmt.Errorf("the policy let the pool fall to %d serving nodes", with.FewestServing)
	case with.Downtime > 0:
		return fmt.Errorf("the policy let the shop go down for %s", with.Downtime)
	default:
		return nil
	}
}
