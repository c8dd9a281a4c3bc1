// Package cancel is `kubectl evacuator cancel`.
package cancel

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

type options struct {
	host     string
	uncordon bool
	format   output.Format
}

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "cancel HOST",
		Short: "Let the VMs stay on a host after all",
		Long: `Withdraw the requests and clear KubeVirt's marks for a host. Evacuator then takes
back all that it did, unless a Machine or VM is already being deleted.

Uncordoning a host does not do this: the marks stay. Stop a running kubectl
drain first, or it will mark the VMs again.

It exits with 3 if a VM will leave all the same, as when KubeVirt is older than
1.7 and cannot clear a mark.`,
		Example: `  # Call off the maintenance of host-7
  kubectl evacuator cancel host-7 --uncordon`,
		Args:              cli.HostArg,
		ValidArgsFunction: cli.CompleteArg(env.Hosts),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.host = cli.Host(args)
			return run(cmd.Context(), env, opts)
		},
	}
	cmd.Flags().BoolVar(&opts.uncordon, "uncordon", false, "Uncordon the host too")
	cli.AddOutput(cmd, &opts.format)
	return cmd
}

func run(ctx context.Context, env *cli.Env, opts options) error {
	infra, err := env.Infra(ctx)
	if err != nil {
		return err
	}
	node, err := host.Find(ctx, infra.Clientset, opts.host)
	if err != nil {
		return err
	}
	report := &Report{Host: opts.host, Notes: infra.Limits()}
	if report.VMs, err = cancelAll(ctx, infra, opts.host); err != nil {
		return err
	}
	switch {
	case opts.uncordon:
		err = host.Cordon(ctx, infra.Clientset, opts.host, false)
		report.Uncordoned = err == nil
	case node != nil && node.Spec.Unschedulable:
		report.Notes = append(report.Notes, "The host is still cordoned; --uncordon would open it too.")
	}
	return cmp.Or(env.Out.Report(opts.format, report), err, report.result())
}
