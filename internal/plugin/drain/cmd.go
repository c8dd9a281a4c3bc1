// Package drain is `kubectl evacuator drain`. The work is done by package hostdrain.
package drain

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/plan"
)

// requestOwner is the owner of the drain's requests. It is the same for every run, so that a second run resumes the first.
const requestOwner = "kubectl-evacuator"

type options struct {
	hostdrain.Options
	timeout time.Duration
	dryRun  bool
	format  output.Format
}

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	opts := options{Options: hostdrain.Options{Owner: requestOwner}}
	cmd := &cobra.Command{
		Use:   "drain HOST",
		Short: "Empty a host without hurting its tenants",
		Long: `Cordon a host, ask for each External VM's evacuation, show progress until they
have left, and then evict the remaining pods as kubectl drain does.

No VM that Evacuator moves is ever marked, so the tenants' policies apply even
if KKP's controller runs too, which deletes the Machine of every marked VM.
VMs of a Cluster API cluster that Evacuator does not serve are left to their
provider.

It warns if the other hosts lack room for a VM, and goes on.

It is safe to interrupt and to run again. It exits with 0 once the host is
empty, 3 if it needs a flag or a person to go on, 4 at its --timeout, and 5 if
someone cancels it or uncordons the host.`,
		Example: `  # Give the tenants four hours, then force
  kubectl evacuator drain host-7 --deadline 4h

  # With no hub for kubectl evacuator maintain: patch the hosts in turn, until one fails
  for host in $(kubectl get nodes -o name); do
    kubectl evacuator drain "$host" && ./patch "$host" && kubectl uncordon "$host" || break
  done`,
		Args:              cli.HostArg,
		ValidArgsFunction: cli.CompleteArg(env.Hosts),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Host = cli.Host(args)
			return run(cmd.Context(), env, opts)
		},
	}
	cli.AddDeadline(cmd, &opts.Deadline, "Force the evacuations after a duration, or at a `time` such as 06:00; an earlier deadline is kept")
	cli.DurationVar(cmd.Flags(), &opts.timeout, "timeout", "Stop waiting after this long, and leave the evacuations running (default: never)")
	cmd.Flags().BoolVar(&opts.Force, "force", false, "Evict pods that no controller will recreate; this does not force any evacuation")
	cmd.Flags().BoolVar(&opts.DeleteEmptyDirData, "delete-emptydir-data", false, "Evict pods whose emptyDir data is then lost, such as that of a VM that gets shut down")
	cmd.Flags().BoolVar(&opts.IgnoreDaemonSets, "ignore-daemonsets", true, "Leave the pods of DaemonSets, which every KubeVirt host has")
	cmd.Flags().IntVar(&opts.GracePeriodSeconds, "grace-period", -1, "The `seconds` that an evicted pod gets to shut down; if negative, the pod's own grace period")
	cmd.Flags().IntVar(&opts.SkipWaitForDeleteTimeoutSeconds, "skip-wait-for-delete-timeout", 0, "Stop waiting for a pod that is these `seconds` past its deletion time, as on a dead host")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "Change nothing, and show what kubectl evacuator plan would")
	cli.AddDefaultStrategy(cmd, &opts.DefaultStrategy)
	cli.AddOutput(cmd, &opts.format)
	return cmd
}

func run(ctx context.Context, env *cli.Env, opts options) error {
	switch {
	case env.Namespace() != "":
		return exit.Errorf(exit.Usage, "a drain empties the whole host, not one namespace; leave out --infra-namespace")
	case opts.timeout < 0:
		return exit.Errorf(exit.Usage, "--timeout is negative; use a duration such as 2h, or 0 to wait without limit")
	case opts.dryRun:
		return plan.OfDrain(ctx, env, opts.Options, opts.format)
	}
	infra, err := env.Infra(ctx)
	if err != nil {
		return err
	}
	if err := infra.Require(ctx, infra.Needs(), "drain"); err != nil {
		return err
	}
	// With --output, standard output gets one document at the end, and the progress goes to standard error.
	printer := env.Out
	if opts.format != "" {
		printer = env.Err
	}
	drainer := &hostdrain.Drainer{Options: opts.Options, Infra: infra.Clients(), Clock: clock.RealClock{}}
	report := newReport(opts.Host, drainer.Clock.Now())
	if err := drainer.Begin(ctx); err != nil {
		return withExitCode(err)
	}
	report.NoRoom = warnOfNoRoom(ctx, drainer, env.Err)
	err = follow(ctx, drainer, opts.timeout, report, printer.Live(""))
	if opts.format != "" {
		return cmp.Or(env.Out.Report(opts.format, report), err)
	}
	return err
}
