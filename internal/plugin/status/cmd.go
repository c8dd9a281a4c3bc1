// Package status is `kubectl evacuator status`.
package status

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// wide is the text with more columns.
const wide output.Format = "wide"

type options struct {
	host, maintenance string
	all, watch, wide  bool
	format            output.Format
}

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "status [HOST]",
		Short: "Show what each evacuation and maintenance waits for",
		Long: `Show each VM that must leave its host, with its phase, blocker, age and deadline.

The infra admin sees every tenant's VMs, including those that no manager has
picked up. A tenant sees their own, with the pods and budgets that block them.

With a host, it also says which other VMs are still on it.

The infra admin also sees each HostMaintenance that has not succeeded, host by
host. A tenant sees which of their nodes one will move, and not before when.

It exits with 3 if an evacuation or a maintenance needs a person, if a host with
VMs is down, or if a cordoned host has a VM that nothing moves. 0 does not mean
that a host is empty.`,
		Example: `  # Why does the drain of host-7 hang?
  kubectl evacuator status host-7 --infra-kubeconfig infra.yaml

  # Follow the evacuations of the cluster that kubectl points at
  kubectl evacuator status --watch`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && opts.maintenance != "" {
				return errors.New("name a host or a --maintenance, not both")
			}
			return cli.OptionalHostArg(cmd, args)
		},
		ValidArgsFunction: cli.CompleteArg(env.Hosts),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.host = cli.Host(args)
			if opts.format == wide {
				opts.format, opts.wide = "", true
			}
			return run(cmd.Context(), env, opts)
		},
	}
	cmd.Flags().BoolVarP(&opts.watch, "watch", "w", false, "Show live progress until interrupted")
	cmd.Flags().BoolVar(&opts.all, "all", false, "Show finished evacuations and maintenances too")
	cmd.Flags().Func("maintenance", "Only the HostMaintenance of this `name`, with all its hosts", func(text string) (err error) {
		opts.maintenance, err = cli.MaintenanceName(text)
		return err
	})
	cli.CompleteFlag(cmd, "maintenance", cli.Complete(env.MaintenanceNames))
	cmd.Flags().BoolVarP(&env.AllNamespaces, "all-namespaces", "A", false, "Show the VMs of all infra namespaces, even with --namespace")
	cli.AddOutputOr(cmd, &opts.format, wide)
	return cmd
}

func run(ctx context.Context, env *cli.Env, opts options) error {
	clusters := env.Both(ctx)
	if clusters.Infra == nil && clusters.Tenant == nil || opts.watch && clusters.Failure() != nil {
		return clusters.Failure()
	}
	s := newSource(clusters, opts, env.Namespace())
	if err := s.checkNames(ctx); err != nil {
		return err
	}
	if opts.watch {
		return watch(ctx, s, env.Out.Live(opts.format))
	}
	// If only one of the two clusters could be read, its report is still printed.
	report, failure := s.read(ctx, time.Now())
	if report == nil {
		return failure
	}
	if !opts.all {
		report.dropFinished(nil)
	}
	report.Notes = s.notes(ctx, report)
	return cmp.Or(env.Out.Report(opts.format, report), failure, clusters.Failure(), exit.AttentionIf(report.needsPerson()))
}
