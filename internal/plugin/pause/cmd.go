// Package pause is `kubectl evacuator pause` and `resume`.
package pause

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// NewPauseCommand returns the command.
func NewPauseCommand(env *cli.Env) *cobra.Command {
	wanted := &Pause{}
	cmd := newCommand(env, wanted)
	cmd.Use = "pause [KIND/NAME] --reason TEXT"
	cmd.Short = "Hold evacuations in your cluster, a pool or one node"
	cmd.Long = `Hold the evacuations of your whole cluster, or of one machinedeployment, machine
or node. No step is taken and no deadline forces one until you resume, or
until the time that you give.

The infra admin's drain waits meanwhile. They see that you have paused, but not
the reason. A pause does not stop KKP's own controller from acting on a mark.

With Cluster API, a pool or Machine needs the management cluster. A pause does
not stop its provider from acting on a mark either.

The infra admin also sees the end that --until gives. A manager of release v0.1
ignores that end, and holds until you resume.`
	cmd.Example = `  kubectl evacuator pause --reason "release 4.2" --until 48h
  kubectl evacuator pause machinedeployment/databases --reason "restoring a backup"`
	cmd.Flags().StringVar(&wanted.Reason, "reason", "", "Why you are pausing, for whoever finds the pause; required")
	cli.AddFutureTime(cmd, "until", &wanted.Until, "End the pause after a duration, or at a `time` such as 06:00 (default: never)")
	return cmd
}

// NewResumeCommand returns the command.
func NewResumeCommand(env *cli.Env) *cobra.Command {
	cmd := newCommand(env, nil)
	cmd.Use = "resume [KIND/NAME]"
	cmd.Short = "End a pause"
	cmd.Long = `End the pause of your whole cluster, or of one machinedeployment, machine or
node, and list what else is still paused.`
	cmd.Example = `  kubectl evacuator resume
  kubectl evacuator resume machinedeployment/databases`
	return cmd
}

// newCommand returns a command that sets the wanted pause, or resumes if that is nil.
func newCommand(env *cli.Env, wanted *Pause) *cobra.Command {
	var format output.Format
	var chosen target
	cmd := &cobra.Command{
		Args: func(_ *cobra.Command, args []string) (err error) {
			chosen, err = parseTarget(args)
			return err
		},
		ValidArgsFunction: cli.CompleteArg(func(ctx context.Context) ([]string, error) { return targets(ctx, env, wanted == nil) }),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if wanted != nil && strings.TrimSpace(wanted.Reason) == "" {
				return exit.Errorf(exit.Usage, "a pause holds the infra admin's drains; say why with --reason")
			}
			report, err := run(cmd.Context(), env, chosen, wanted)
			if err != nil {
				return err
			}
			return env.Out.Report(format, report)
		},
	}
	cli.AddOutput(cmd, &format)
	return cmd
}

func run(ctx context.Context, env *cli.Env, chosen target, wanted *Pause) (*Report, error) {
	tenant, err := env.Tenant(ctx)
	if err != nil {
		return nil, fmt.Errorf("only the tenant can pause and resume: %w", err)
	}
	if err := env.FindMachines(ctx, tenant); err != nil {
		if chosen.ofMachines {
			return nil, err
		}
		// An outage of the management cluster must not keep a tenant from pausing.
		tenant.Unmanaged = err
	}
	report := &Report{Target: chosen.String(), Paused: wanted != nil, cluster: tenant.Name}
	if wanted != nil {
		report.Until = wanted.Until
	}
	report.WasPaused, err = chosen.set(ctx, tenant, wanted)
	switch {
	case err == nil:
		report.addOthers(ctx, tenant)
		return report, nil
	case !apierrors.IsForbidden(err) || errors.Is(err, tenant.Unmanaged):
		return nil, err
	case chosen.ofMachines && tenant.Machines.Managed():
		return nil, fmt.Errorf("%w; ask for the ClusterRoles %s and %s", err, connect.ManagementViewer, connect.ManagementPauser)
	default:
		return nil, fmt.Errorf("%w; ask for the ClusterRole %s", err, connect.TenantPauser)
	}
}

func (r *Report) addOthers(ctx context.Context, tenant *connect.Tenant) {
	pauses, listErr := List(ctx, tenant)
	r.Others = slices.DeleteFunc(pauses, func(p Pause) bool { return p.Target == r.Target })
	var managementErr error
	r.InManagement, managementErr = InManagement(ctx, tenant.Machines)
	if err := cmp.Or(listErr, managementErr); err != nil {
		r.Notes = append(r.Notes, "Other pauses could not be listed: "+err.Error())
	}
	if tenant.Unmanaged != nil {
		r.Notes = append(r.Notes, tenant.UnmanagedNote())
	}
}

func targets(ctx context.Context, env *cli.Env, paused bool) ([]string, error) {
	tenant, err := env.Tenant(ctx)
	if err == nil {
		err = env.FindMachines(ctx, tenant)
	}
	if err != nil {
		return nil, err
	}
	var names []string
	err = visit(ctx, tenant, func(t target, object metav1.Object) {
		if (t.pauseOf(object) != nil) == paused && t.name != "" {
			names = append(names, t.String())
		}
	})
	return names, err
}
