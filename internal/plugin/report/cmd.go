// Package report is `kubectl evacuator report`. The sums are worked out by package summary.
package report

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// html is a format that only this command has.
const html output.Format = "html"

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	var name string
	var format output.Format
	cmd := &cobra.Command{
		Use:   "report NAME",
		Short: "Tell what a maintenance did to each host and tenant",
		Long: `Tell, for each host and tenant of a HostMaintenance, which VMs moved and how,
which were forced, and what they waited for. A tenant is a namespace.

With -o html it prints one page with a timeline, to attach to a change ticket.
The page has no script and loads nothing.

The history is in the HostMaintenance, so save the report before you delete that.
It exits with 0 once the report is printed, however the maintenance went.`,
		Example: `  kubectl evacuator report kernel
  kubectl evacuator report kernel -o html > kernel.html`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) != 1 {
				return errors.New("name one HostMaintenance; kubectl get hostmaintenances lists them")
			}
			name, err = cli.MaintenanceName(args[0])
			return err
		},
		ValidArgsFunction: cli.CompleteArg(env.MaintenanceNames),
		RunE:              func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), env, name, format) },
	}
	cli.AddOutputOr(cmd, &format, html)
	return cmd
}

func run(ctx context.Context, env *cli.Env, name string, format output.Format) error {
	if env.Namespace() != "" {
		return exit.Errorf(exit.Usage, "a report covers all tenants, not one namespace; leave out --infra-namespace")
	}
	infra, err := env.Infra(ctx)
	if err != nil {
		return err
	}
	maintenances, err := infra.Maintenances()
	if err != nil {
		return err
	}
	m, err := maintenances.Get(ctx, name)
	if err != nil {
		return err
	}
	return New(m, time.Now()).print(env.Out, format)
}
