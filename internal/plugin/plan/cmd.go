// Package plan is `kubectl evacuator plan`. It only reads. Each VM's decision is the
// manager's own decide.Preview and forecast.Foresee; the sums for pools and hosts are worked out here.
package plan

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

type options struct {
	snapshot.Settings
	// host is set in the plan of one drain, and hosts in that of a maintenance.
	host     string
	hosts    cli.HostSelection
	nodes    []string
	deadline *metav1.Time
	format   output.Format

	maxUnavailable            *intstr.IntOrString
	force, deleteEmptyDirData bool
}

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "plan (HOST... | -l LABELS | --node NAME...)",
		Short: "Show what a drain or a maintenance would do, and change nothing",
		Long: `Show what a drain of the host would do to each VM, and whether the other hosts
have room. It only reads.

With a tenant's kubeconfig too, it shows the manager's own decision for that
tenant's VMs: strategy, order, lost capacity, and whatever would hold them up.
A table shows which workloads would move, be down, lose data or be forced.
It does the same for each UserCluster whose kubeconfig Secret you may read.
A tenant who cannot see the hosts names nodes instead.

With several hosts or -l, it shows what kubectl evacuator maintain would do: the
order of the hosts, who would block, whether there is room, and how many VMs move.

It exits with 3 if a VM would need a person, or would find no room. Otherwise it
exits with 6 if a workload would be down or forced, or a volume destroyed.`,
		Example: `  # As the infra admin
  kubectl evacuator plan host-7 --infra-kubeconfig infra.yaml

  # With one tenant's credentials as well
  kubectl evacuator plan host-7 --infra-kubeconfig infra.yaml --context shop

  # A maintenance of a rack, two hosts at a time
  kubectl evacuator plan -l rack=r1 --max-unavailable 2

  # As a tenant: what if these two nodes had to leave their host?
  kubectl evacuator plan --node worker-1 --node worker-2`,
		Args: func(_ *cobra.Command, args []string) error {
			if err := opts.hosts.SetNames(args); err != nil {
				return err
			}
			if opts.hosts.Given() == (len(opts.nodes) > 0) || !opts.hosts.Given() && opts.ofMaintenance() {
				return exit.Errorf(exit.Usage, "name either a host or several, or your own nodes with --node")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.ofMaintenance() {
				return runMaintenance(cmd.Context(), env, opts)
			}
			opts.host = cli.Host(args)
			return run(cmd.Context(), env, opts)
		},
	}
	opts.hosts.AddTo(cmd, env)
	cli.AddMaxUnavailable(cmd, &opts.maxUnavailable)
	cmd.Flags().BoolVar(&opts.force, "force", false, "Whether you would give maintain --force")
	cmd.Flags().BoolVar(&opts.deleteEmptyDirData, "delete-emptydir-data", false, "Whether you would give maintain --delete-emptydir-data")
	cmd.Flags().StringSliceVar(&opts.nodes, "node", nil, "Plan as if the nodes of these `names` in your user cluster shared a host")
	cli.CompleteFlag(cmd, "node", cli.Complete(func(ctx context.Context) ([]string, error) { return nodeNames(ctx, env) }))
	cli.AddDeadline(cmd, &opts.deadline, "The `duration` or time that you would give the drain")
	cli.DurationVar(cmd.Flags(), &opts.MaxDelay, "max-delay", "The --max-delay that the tenant's manager runs with")
	cmd.Flags().BoolVar(&opts.RequirePolicy, "require-policy", false, "Whether the tenant's manager runs with --require-policy")
	cli.AddDefaultStrategy(cmd, &opts.DefaultEvictionStrategy)
	cli.AddOutput(cmd, &opts.format)
	return cmd
}

// OfDrain prints the plan of a drain with these options.
func OfDrain(ctx context.Context, env *cli.Env, drain hostdrain.Options, format output.Format) error {
	return run(ctx, env, options{Settings: snapshot.Settings{DefaultEvictionStrategy: drain.DefaultStrategy}, host: drain.Host, deadline: drain.Deadline, format: format})
}

// ofMaintenance reports whether the command line has anything that only a maintenance has.
func (o *options) ofMaintenance() bool {
	return len(o.hosts.Names) > 1 || o.hosts.Selector != nil || o.maxUnavailable != nil || o.force || o.deleteEmptyDirData
}

func run(ctx context.Context, env *cli.Env, opts options) error {
	ctx, stopCaches := context.WithCancel(ctx)
	defer stopCaches()
	p := &planner{options: opts, flags: &env.Flags, report: &Report{Host: opts.host, VMs: []*VM{}, now: time.Now()}}
	var tenantErr error
	if opts.host == "" {
		tenant, err := env.Tenant(ctx)
		if err == nil {
			err = p.planNodes(ctx, tenant)
		}
		if err != nil {
			return err
		}
	} else {
		clusters := env.Both(ctx)
		if clusters.Infra == nil {
			return cmp.Or(clusters.Failure(), exit.Errorf(exit.Usage,
				"a user cluster cannot tell which of its nodes are on host %s; name them with --node instead of the host, or pass --infra-kubeconfig", opts.host))
		}
		if err := p.readHost(ctx, clusters.Infra); err != nil {
			return err
		}
		tenantErr = p.planTenants(ctx, clusters)
	}
	p.report.finish()
	p.report.noteLimits()
	return cmp.Or(env.Out.Report(opts.format, p.report), tenantErr, p.report.exitError())
}

func nodeNames(ctx context.Context, env *cli.Env) ([]string, error) {
	tenant, err := env.Tenant(ctx)
	if err != nil {
		return nil, err
	}
	var nodes corev1.NodeList
	err = tenant.Client.List(ctx, &nodes)
	var names []string
	for i := range nodes.Items {
		names = append(names, nodes.Items[i].Name)
	}
	return names, err
}
