package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// completionTimeout bounds how long a Tab can block the shell.
const completionTimeout = 3 * time.Second

// plainWord matches nothing that a shell would act on, or that the completion protocol would split at.
var plainWord = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/@:-]*$`)

// Complete turns a function that lists names into a shell completion. Errors are ignored.
func Complete(list func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		names, _ := list(ctx)
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) || !plainWord.MatchString(name) })
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

// CompleteArg is Complete for a command's only argument.
func CompleteArg(list func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return Complete(list)(cmd, args, typed)
	}
}

// CompleteFlag registers a flag's completion. It panics if there is no such flag, which is a programming error.
func CompleteFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err)
	}
}

// Hosts lists the hosts that the caller can know of: the infra cluster's nodes, or else those in a tenant's records.
func (e *Env) Hosts(ctx context.Context) ([]string, error) {
	var names []string
	if infra, err := e.Infra(ctx); err == nil {
		if nodes, err := infra.ListHosts(ctx); err == nil {
			for i := range nodes {
				names = append(names, nodes[i].Name)
			}
			return names, nil
		}
		vmis, err := infra.ListVMIs(ctx)
		for i := range vmis {
			names = append(names, vmis[i].Host)
		}
		return names, err
	}
	tenant, err := e.Tenant(ctx)
	if err != nil {
		return nil, err
	}
	var records v1alpha1.EvacuationList
	err = tenant.Client.List(ctx, &records)
	for i := range records.Items {
		names = append(names, records.Items[i].Spec.Host)
	}
	return names, err
}

// InfraNamespaces lists the namespaces that have VMs.
func (e *Env) InfraNamespaces(ctx context.Context) ([]string, error) {
	infra, err := e.Infra(ctx)
	if err != nil {
		return nil, err
	}
	vmis, err := infra.ListVMIs(ctx)
	var names []string
	for i := range vmis {
		names = append(names, vmis[i].Namespace)
	}
	return names, err
}
