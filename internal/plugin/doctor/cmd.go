// Package doctor is `kubectl evacuator doctor`.
package doctor

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

type options struct {
	manager bool
	format  output.Format
}

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to fix it",
		Long: `Check the connections, CRDs, versions and rights in the clusters that you have
credentials for, and say how to fix each finding. It changes nothing.

Rights are those of the credentials that you give it. To check the manager's,
give it those and add --manager.

It exits with 3 if a check fails.`,
		Example: `  kubectl evacuator doctor

  # Would the manager start, and with which features?
  kubectl evacuator doctor --manager --infra-kubeconfig manager-infra.yaml \
    --as system:serviceaccount:evacuator-system:evacuator`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := examine(cmd.Context(), env, opts.manager)
			return cmp.Or(cmd.Context().Err(), env.Out.Report(opts.format, report), exit.AttentionIf(report.count(Fail) > 0))
		},
	}
	cmd.Flags().BoolVar(&opts.manager, "manager", false, "Check the credentials for what the manager needs, not for the plugin's commands")
	cli.AddOutput(cmd, &opts.format)
	return cmd
}

func examine(ctx context.Context, env *cli.Env, forManager bool) *Report {
	clusters := env.Both(ctx)
	user, infra := &Section{Role: "user", forManager: forManager}, &Section{Role: "infra", forManager: forManager}
	alone := clusters.Infra == nil && env.InfraKubeconfig == ""
	var management *Section
	if clusters.Tenant != nil {
		management = examineManagement(ctx, &env.Flags, clusters.Tenant, forManager)
		user.examineTenant(ctx, clusters.Tenant)
	} else {
		user.unconnected(ctx, clusters.TenantErr, alone)
	}
	switch {
	case clusters.Infra != nil:
		infra.examineInfra(ctx, clusters.Infra)
		infra.clusterAPI(ctx, clusters.Infra, clusters.Tenant)
	case alone && clusters.Tenant == nil:
		// Both checks would use kubectl's cluster, and the failure is reported above.
		infra.add("Connection", Skip, "no infra kubeconfig was given", "if you are the infra admin, pass it with --infra-kubeconfig")
	default:
		infra.unconnected(ctx, clusters.InfraErr, false)
	}
	report := &Report{Clusters: []*Section{user, infra}}
	if management != nil {
		report.Clusters = append(report.Clusters, management)
	}
	return report
}
