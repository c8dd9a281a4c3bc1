package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// maxSuggestions leaves out a guess that fits many hosts, as any does where they are numbered.
const maxSuggestions = 3

var kindPrefix = regexp.MustCompile(`^(nodes?|no)/`)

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

// Host returns the host among the arguments, or "". It takes kubectl's KIND/NAME too, and capitals, which no Node's name has.
func Host(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return kindPrefix.ReplaceAllString(strings.ToLower(args[0]), "")
}

// SuggestHost adds to the error of an unknown host the names that may have been meant.
func (e *Env) SuggestHost(ctx context.Context, err error) error {
	unknown, found := errors.AsType[*host.UnknownError](err)
	if !found {
		return err
	}
	hosts, _ := e.Hosts(ctx) // The error can do without a suggestion.
	if similar := closest(unknown.Name, hosts); len(similar) > 0 {
		return fmt.Errorf("%w. Did you mean %s?", err, strings.Join(similar, " or "))
	}
	return err
}

// closest uses cobra's rule for commands: a name that begins with what was typed, or is a few edits away.
func closest(typed string, names []string) []string {
	matcher := &cobra.Command{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		matcher.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	}
	for edits := range 3 {
		matcher.SuggestionsMinimumDistance = edits
		if similar := matcher.SuggestionsFor(typed); len(similar) > maxSuggestions {
			return nil
		} else if len(similar) > 0 {
			return similar
		}
	}
	return nil
}
