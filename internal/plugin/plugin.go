// Package plugin is `kubectl evacuator`. Each command has a package of its own, in
// which the code that reads clusters fills in a Report, and the Report draws itself.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/internal/plugin/cancel"
	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/doctor"
	"github.com/evacuator/evacuator/internal/plugin/drain"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/maintain"
	"github.com/evacuator/evacuator/internal/plugin/onboard"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/pause"
	"github.com/evacuator/evacuator/internal/plugin/plan"
	"github.com/evacuator/evacuator/internal/plugin/report"
	"github.com/evacuator/evacuator/internal/plugin/send"
	"github.com/evacuator/evacuator/internal/plugin/status"
	"github.com/evacuator/evacuator/internal/process/version"
)

// Run runs one command line. The context ends when the user interrupts it.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) exit.Code {
	env := &cli.Env{Out: output.NewPrinter(stdout), Err: output.NewPrinter(stderr)}
	root := newRoot(env)
	// cobra's usage errors have no type of their own, but they all occur before PersistentPreRun.
	parsed := false
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		parsed = true
		cli.SayMoments(cmd, env.Err)
	}
	root.SetArgs(append([]string{}, args...))

	cmd, err := root.ExecuteContextC(ctx)
	code := exit.CodeOf(err)
	switch {
	case err == nil:
	case !parsed:
		env.Err.Say(output.Bad.Text("error:"), usageProblem(cmd, err))
		return exit.Usage
	case ctx.Err() != nil && code == exit.Failed:
		return exit.Interrupted
	case err.Error() != "":
		env.Err.Say(output.Bad.Text("error:"), env.SuggestHost(ctx, err).Error())
	}
	return code
}

func usageProblem(cmd *cobra.Command, err error) string {
	return fmt.Sprintf("%v. See %s --help", err, cmd.CommandPath())
}

func newRoot(env *cli.Env) *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-evacuator",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl evacuator"},
		Long: `Empty KubeVirt hosts without hurting the Kubernetes clusters that run on them,
and see what each evacuation waits for.

You need credentials for only one cluster. kubectl's current cluster may be a
user cluster or the infra cluster. To use both, add --infra-kubeconfig.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          knownCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		SuggestionsMinimumDistance: 2,
	}
	root.SetOut(env.Out)
	root.SetErr(env.Err)
	env.AddTo(root.PersistentFlags())
	cli.CompleteFlag(root, "context", cli.Complete(func(context.Context) ([]string, error) { return env.Contexts() }))
	cli.CompleteFlag(root, "namespace", cli.Complete(env.InfraNamespaces))
	cli.CompleteFlag(root, "infra-namespace", cli.Complete(env.InfraNamespaces))

	addGroup(root, "For everyone:", status.NewCommand(env), plan.NewCommand(env), doctor.NewCommand(env))
	addGroup(root, "For the infra admin:", drain.NewCommand(env), cancel.NewCommand(env), maintain.NewCommand(env), report.NewCommand(env), onboard.NewCommand(env))
	addGroup(root, "For the tenant:", pause.NewPauseCommand(env), pause.NewResumeCommand(env))
	addGroup(root, "For maintenance systems:", send.NewCommand(env))
	root.AddCommand(newVersionCommand(env))
	addHelp(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// knownCommand rejects an unknown command, with cobra's suggestion on the same line.
func knownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	problem := fmt.Sprintf("there is no command %q", args[0])
	if suggestions := root.SuggestionsFor(args[0]); len(suggestions) > 0 {
		problem += "; try " + suggestions[0]
	}
	return errors.New(problem)
}

type versionReport struct {
	Version string `json:"version"`
}

func (r versionReport) Draw(page *output.Page) {
	page.Paragraph(output.Cell{}, "kubectl evacuator "+r.Version)
}

func newVersionCommand(env *cli.Env) *cobra.Command {
	var format output.Format
	cmd := &cobra.Command{
		Use:               "version",
		Short:             "Print the plugin's version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return env.Out.Report(format, versionReport{version.String()}) },
	}
	cli.AddOutput(cmd, &format)
	return cmd
}
