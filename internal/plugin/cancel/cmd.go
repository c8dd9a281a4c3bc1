// Package cancel is `kubectl evacuator cancel`.
package cancel

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// abortTimeout is how long cancel waits to learn whether an aborted migration has left its VM on the host.
const abortTimeout = 10 * time.Second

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
		Long: `Withdraw the requests for a host, whoever made them, and clear KubeVirt's marks.
Evacuator then undoes its changes, unless a Machine or VM is already being deleted.
The live migrations that KubeVirt has begun for those marks are aborted.

Uncordoning a host does not do this: the marks stay. Stop a running kubectl
drain first, or it will mark the VMs again.

It exits with 3 if a VM may leave all the same, as when KubeVirt is older than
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
	if err := infra.CheckNamespace(ctx); err != nil {
		return err
	}
	vmis, err := infra.ListVMIs(ctx)
	if err != nil {
		return err
	}
	node, err := host.FindMarked(ctx, infra.Clientset, opts.host, vmis)
	if err != nil {
		return err
	}
	report := &Report{Host: opts.host, VMs: []VM{}, Notes: infra.Limits()}
	results := hostdrain.Cancel(ctx, infra.Clients(), opts.host, vmis, time.Now())
	switch {
	case opts.uncordon:
		err = host.Cordon(ctx, infra.Clientset, opts.host, false)
		report.Uncordoned = err == nil
	case node != nil && node.Spec.Unschedulable:
		report.Notes = append(report.Notes, "The host is still cordoned; add --uncordon to uncordon it.")
	}
	hostdrain.AwaitAborts(ctx, infra.Clients(), opts.host, results, abortTimeout)
	var withProvider []string
	for _, done := range results {
		report.VMs = append(report.VMs, newVM(opts.host, done))
		if done.WithProvider {
			withProvider = append(withProvider, done.VM.String())
		}
	}
	if len(withProvider) > 0 {
		report.Notes = append(report.Notes, "Cluster API's provider may have cordoned the node of VM "+phrase.Names(withProvider)+" for its mark. It does not undo that, so ask the tenant to uncordon it.")
	}
	return cmp.Or(env.Out.Report(opts.format, report), err, report.result())
}
