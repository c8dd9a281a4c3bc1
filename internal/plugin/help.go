package plugin

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// CompleterName is what kubectl runs to complete the plugin's arguments. A link to the plugin under that name will do.
const CompleterName = "kubectl_complete-evacuator"

// everydayFlags are the connection flags that each command's help shows. Listing all of kubectl's would make these hard to find.
var everydayFlags = []string{"kubeconfig", "context", "infra-kubeconfig", "infra-namespace", "machine-namespace", "management-kubeconfig", "management-namespace", "cluster-name"}

const completionHelp = `To complete "kubectl evacuator", which needs kubectl's own completion, put a
link to the plugin on your PATH:

  ln -s "$(command -v kubectl-evacuator)" ~/.local/bin/` + CompleterName + `

To complete "kubectl-evacuator", load the script for your shell:

  source <(kubectl-evacuator completion bash)`

func addHelp(root *cobra.Command) {
	root.AddCommand(&cobra.Command{
		Use:               "options",
		Short:             "List all connection flags, which are kubectl's",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run:               func(cmd *cobra.Command, _ []string) { cmd.Print(root.PersistentFlags().FlagUsages()) },
	})
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Short, cmd.Long = "Set up shell completion", completionHelp
			// Without RunE, cobra would print the help and exit with 0 for a shell that it does not know.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 100 "))
	// Flags are hidden only now, so that they still complete.
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(everydayFlags, flag.Name) })
		help(cmd, args)
	})
}
