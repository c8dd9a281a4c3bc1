// Package cli has what the plugin's commands share on the command line.
package cli

import (
	"errors"

	"github.com/spf13/cobra"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/kubevirt/eviction"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Env is what a command runs in.
type Env struct {
	connect.Flags
	Out, Err *output.Printer
}

// AddOutput adds --output.
func AddOutput(cmd *cobra.Command, format *output.Format) {
	cmd.Flags().VarP(format, "output", "o", "Print json or yaml instead of text")
	CompleteFlag(cmd, "output", cobra.FixedCompletions([]string{string(output.JSON), string(output.YAML)}, cobra.ShellCompDirectiveNoFileComp))
}

// AddOutputOr is AddOutput for a command that has one more format.
func AddOutputOr(cmd *cobra.Command, format *output.Format, own output.Format) {
	choices := "json, yaml or " + string(own)
	cmd.Flags().FuncP("output", "o", "Print in the `format` "+choices, func(text string) error {
		if *format = output.Format(text); *format != own && format.Set(text) != nil {
			return errors.New("use " + choices)
		}
		return nil
	})
	CompleteFlag(cmd, "output", cobra.FixedCompletions([]string{string(output.JSON), string(output.YAML), string(own)}, cobra.ShellCompDirectiveNoFileComp))
}

// AddDefaultStrategy adds --default-eviction-strategy.
func AddDefaultStrategy(cmd *cobra.Command, strategy *kubevirtv1.EvictionStrategy) {
	cmd.Flags().Func("default-eviction-strategy", "The infra cluster's default `strategy`, for VMs that have none", eviction.Into(strategy))
	CompleteFlag(cmd, "default-eviction-strategy", cobra.FixedCompletions(eviction.Strategies, cobra.ShellCompDirectiveNoFileComp))
}
