package send

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/message"
)

var kinds = map[string]v1alpha1.TargetKind{
	"vm": v1alpha1.TargetVirtualMachine, "virtualmachine": v1alpha1.TargetVirtualMachine,
	"hr": v1alpha1.TargetHelmRelease, "helmrelease": v1alpha1.TargetHelmRelease,
	"ks": v1alpha1.TargetKustomization, "kustomization": v1alpha1.TargetKustomization,
}

func actionNames() []string {
	var names []string
	for _, action := range v1alpha1.Actions() {
		names = append(names, strings.ToLower(string(action)))
	}
	return names
}

func complete(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args)%2 == 0 {
		return actionNames(), cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func parseEvents(args []string, opts *options) ([]message.Event, error) {
	if len(args) == 0 || len(args)%2 != 0 {
		return nil, errors.New("give pairs of an action and a target, such as: migrate db-1 restart bastion")
	}
	var events []message.Event
	for pair := range slices.Chunk(args, 2) {
		i := slices.Index(actionNames(), strings.ToLower(pair[0]))
		if i < 0 {
			return nil, fmt.Errorf("there is no action %q; use one of %s", pair[0], strings.Join(actionNames(), ", "))
		}
		target, err := parseTarget(pair[1], opts.namespace)
		if err != nil {
			return nil, err
		}
		action := v1alpha1.Actions()[i]
		events = append(events, message.Event{Action: action, Target: target, Force: opts.force && action.Forcible(), TimeoutSeconds: int32(opts.eventTimeout.Seconds())})
	}
	if opts.force && !slices.ContainsFunc(events, func(event message.Event) bool { return event.Force }) {
		return nil, errors.New("only stop, restart and reconcile can be forced; leave out --force")
	}
	return events, nil
}

func parseTarget(text, namespace string) (message.Target, error) {
	parts := strings.Split(text, "/")
	if len(parts) == 1 {
		parts = []string{"vm", text}
	}
	if len(parts) == 2 {
		parts = slices.Insert(parts, 0, namespace)
	}
	// kubectl get -o name prints the group too.
	kindName, _, _ := strings.Cut(strings.ToLower(parts[1]), ".")
	kind, known := kinds[kindName]
	switch {
	case len(parts) > 3 || !known:
		return message.Target{}, fmt.Errorf("%q is not a target; use NAME, KIND/NAME or NAMESPACE/KIND/NAME, where KIND is vm, helmrelease or kustomization", text)
	case parts[0] == "":
		return message.Target{}, fmt.Errorf("give the namespace of %q with -n", text)
	default:
		return message.Target{Namespace: parts[0], Kind: kind, Name: parts[2]}, nil
	}
}
