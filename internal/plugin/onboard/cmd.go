// Package onboard is `kubectl evacuator onboard`. It checks both clusters first, and only then changes either.
package onboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

type options struct {
	name, server string
	strategies   []string
	labels       map[string]string
	dryRun       bool
	timeout      time.Duration
	format       output.Format
}

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	opts := options{timeout: 2 * time.Minute}
	cmd := &cobra.Command{
		Use:   "onboard NAME --infra-kubeconfig FILE -n NAMESPACE",
		Short: "Put a user cluster under the hub",
		Long: `Give the hub a service account in kubectl's current cluster, with only the rights
that it needs. Then store that account's kubeconfig and a UserCluster in the
infra cluster, in the namespace of the VMs, and wait until the hub serves it.

If the cluster has no EvacuationPolicy, it gets one with the --strategies, since
otherwise a drain would delete its Machines at once.

Run it again before you upgrade the hub, to update the roles. That leaves the
UserCluster's spec as it is. The token is never printed or written to a file.

It exits with 3 if the hub needs a person to go on, and 4 at its --timeout.`,
		Example: `  # See what it would do, and then do it
  kubectl evacuator onboard shop --context shop --infra-kubeconfig infra.yaml -n cluster-shop --dry-run
  kubectl evacuator onboard shop --context shop --infra-kubeconfig infra.yaml -n cluster-shop`,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) != 1:
				return errors.New("give the UserCluster one name")
			case len(validation.IsDNS1123Subdomain(args[0])) > 0 || len(args[0]) > validation.LabelValueMaxLength:
				return fmt.Errorf("%q cannot be a UserCluster's name; use at most 63 lower-case letters, digits, dashes and dots", args[0])
			case env.InfraKubeconfig == "":
				return errors.New("it changes two clusters; name the infra cluster with --infra-kubeconfig, and the user cluster with --context or --kubeconfig")
			case env.Namespace() == "":
				return errors.New("name the namespace of the cluster's VMs with --infra-namespace")
			case opts.timeout <= 0:
				return errors.New("--timeout must be a duration such as 2m")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.name, opts.server = args[0], strings.TrimSpace(opts.server)
			return run(cmd.Context(), env, opts)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.server, "hub-connects-to", "", "The `URL` at which the hub reaches the user cluster (default: the one it has used so far, or yours)")
	flags.StringSliceVar(&opts.strategies, "strategies", []string{"Replace", "Delete"}, "The `strategies` of the policy for a cluster that has none")
	flags.StringToStringVar(&opts.labels, "labels", nil, "The `labels` of a new UserCluster, such as shard=a")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "Check both clusters and show what would be applied, and change nothing")
	cli.DurationVar(flags, &opts.timeout, "timeout", "Stop waiting for the hub after this long")
	cli.AddOutput(cmd, &opts.format)
	return cmd
}

func run(ctx context.Context, env *cli.Env, opts options) error {
	user, err := env.Kubectl()
	if err != nil {
		return err
	}
	infra, err := env.Infra(ctx)
	if err != nil {
		return err
	}
	o, err := prepare(ctx, user, infra, &env.Flags, opts)
	if err != nil {
		return fmt.Errorf("nothing was changed, because %w", err)
	}
	if opts.dryRun {
		return env.Out.Report(opts.format, o.report())
	}
	if err := o.apply(ctx); err != nil {
		return fmt.Errorf("%w; it is safe to run this again", err)
	}
	env.Err.Say(output.Faint.Text("Note:"), "Waiting for the hub to serve the cluster.")
	waitErr := o.awaitHub(ctx)
	if exit.CodeOf(waitErr) == exit.Failed {
		return waitErr
	}
	return cmp.Or(env.Out.Report(opts.format, o.report()), waitErr)
}
