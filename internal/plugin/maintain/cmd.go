// Package maintain is `kubectl evacuator maintain`. It creates a HostMaintenance and follows it. The work is done by the hub.
package maintain

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/report"
)

type options struct {
	name  string
	hosts cli.HostSelection
	specFlags
	noWait, dryRun bool
	timeout        time.Duration
	format         output.Format
}

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	opts := &options{}
	cmd := &cobra.Command{
		Use:   "maintain (HOST... | -l LABELS | --name NAME)",
		Short: "Empty hosts in turn, have them patched, and put them back",
		Long: `Create a HostMaintenance and follow it. The hub, with --enable-maintenance,
empties the hosts a few at a time, waits for the work on each, and puts it back
into service. kubectl evacuator plan shows beforehand what would happen.

The work is a Job that runs on each empty host, or else your own: the display
then says how to annotate a host when you are done with it.

Leaving does not stop the maintenance. Come back with --name alone. To stop it,
run kubectl delete hostmaintenance NAME.

It exits with 0 once every host is done, 3 if the maintenance has failed or
cannot start, 4 at its --timeout, and 5 if someone deletes the maintenance.`,
		Example: `  # Run a Job that patches and reboots each host of a rack, two at a time
  kubectl evacuator maintain -l rack=r1 --name kernel --max-unavailable 2 \
    --job patch.yaml --done-when Rebooted

  # Tell the tenants now, and begin on Saturday night
  kubectl evacuator maintain host-1 host-2 --start-at 2027-01-09T22:00:00Z --no-wait

  # Follow it again
  kubectl evacuator maintain --name kernel`,
		Args: func(_ *cobra.Command, args []string) error { return opts.complete(args) },
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), env, opts) },
	}
	opts.hosts.AddTo(cmd, env)
	opts.addTo(cmd)
	cmd.Flags().Func("name", "The HostMaintenance's `name`; one that exists is followed (default: from the time)", func(text string) (err error) {
		opts.name, err = cli.MaintenanceName(text)
		return err
	})
	cli.CompleteFlag(cmd, "name", cli.Complete(env.MaintenanceNames))
	cmd.Flags().BoolVar(&opts.noWait, "no-wait", false, "Return as soon as the hub has picked the maintenance up")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "Print the HostMaintenance, and do not create it")
	cli.DurationVar(cmd.Flags(), &opts.timeout, "timeout", "Stop following after this long, and leave the maintenance running (default: never)")
	cli.AddOutput(cmd, &opts.format)
	return cmd
}

// complete takes the arguments, and finds the mistakes that need no cluster to be seen.
func (o *options) complete(args []string) error {
	switch err := o.hosts.SetNames(args); {
	case err != nil:
		return err
	case !o.hosts.Given() && (o.name == "" || o.dryRun):
		return errors.New("name the hosts, or select them with -l; --name alone follows a maintenance that exists")
	case o.timeout < 0:
		return errors.New("--timeout is negative; use a duration such as 8h, or 0 to wait without limit")
	default:
		return o.readJob()
	}
}

func run(ctx context.Context, env *cli.Env, opts *options) error {
	if env.Namespace() != "" {
		return exit.Errorf(exit.Usage, "a maintenance empties whole hosts, not one namespace; leave out --infra-namespace, and give the Job's namespace with --job-namespace")
	}
	infra, err := env.Infra(ctx)
	if err != nil {
		return err
	}
	if opts.hosts.Given() {
		if opts.spec.HostSelector, err = hostSelector(ctx, infra, opts.hosts); err != nil {
			return err
		}
	}
	if opts.dryRun {
		return env.Out.Report(cmp.Or(opts.format, output.YAML), manifest{opts.object(time.Now())})
	}
	maintenances, err := infra.Maintenances()
	if err != nil {
		return err
	}
	m, err := findOrCreate(ctx, maintenances, opts, env.Err)
	if err != nil {
		return err
	}
	// With --output, standard output gets one document at the end, and the progress goes to standard error.
	printer := env.Out
	if opts.format != "" {
		printer = env.Err
	}
	f := &follower{find: maintenances.Find, printer: printer, latest: m, noWait: opts.noWait, timeout: opts.timeout}
	err = f.follow(ctx)
	if opts.format != "" {
		return cmp.Or(env.Out.Report(opts.format, report.New(f.latest, time.Now())), err)
	}
	return err
}
