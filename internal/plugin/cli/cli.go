// Package cli has what the plugin's commands share on the command line.
package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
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

// AddDefaultStrategy adds --default-eviction-strategy.
func AddDefaultStrategy(cmd *cobra.Command, strategy *kubevirtv1.EvictionStrategy) {
	cmd.Flags().Func("default-eviction-strategy", "The infra cluster's default `strategy`, for VMs that have none", eviction.Into(strategy))
	CompleteFlag(cmd, "default-eviction-strategy", cobra.FixedCompletions(eviction.Strategies, cobra.ShellCompDirectiveNoFileComp))
}

// AddDeadline adds --deadline. The deadline stays nil unless it is given.
func AddDeadline(cmd *cobra.Command, deadline **metav1.Time, usage string) {
	AddFutureTime(cmd, "deadline", deadline, usage)
}

// AddFutureTime adds a flag that takes a duration from now, or a time.
func AddFutureTime(cmd *cobra.Command, name string, at **metav1.Time, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*at, err = parseFutureTime(text, time.Now())
		return err
	})
}

// parseFutureTime refuses a time in the past, because a mistyped date would force every VM at once, or void a pause.
func parseFutureTime(text string, now time.Time) (*metav1.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if delay, delayErr := time.ParseDuration(text); delayErr == nil {
		at, err = now.Add(delay), nil
	}
	switch {
	case err != nil:
		return nil, errors.New("use a duration such as 90m or 48h, or a time such as 2027-01-09T04:00:00Z")
	case !at.After(now):
		return nil, errors.New("it must be in the future; the soonest is 1s")
	default:
		// Annotations store whole seconds, so round up.
		return new(metav1.NewTime(at.Add(time.Second - 1).Truncate(time.Second))), nil
	}
}

// HostArg takes the name of one host.
func HostArg(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name the host")
	}
	return OptionalHostArg(cmd, args)
}

// OptionalHostArg takes the name of at most one host.
func OptionalHostArg(_ *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("name one host at a time, not %d", len(args))
	}
	if len(args) == 1 && len(validation.IsDNS1123Subdomain(Host(args))) > 0 {
		return fmt.Errorf("%q is not a host's name; use that of an infra node", args[0])
	}
	return nil
}

// Host returns the host among the arguments, or "". It takes what `kubectl get nodes -o name` prints too.
func Host(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return strings.TrimPrefix(args[0], "node/")
}
