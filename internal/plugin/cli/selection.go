package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// HostSelection is the hosts of a maintenance, as names or as --selector.
type HostSelection struct {
	// Names are sorted and distinct.
	Names    []string
	Selector *metav1.LabelSelector
}

// AddTo adds --selector, and completes the arguments with hosts.
func (s *HostSelection) AddTo(cmd *cobra.Command, env *Env) {
	cmd.Flags().FuncP("selector", "l", "The hosts that have these `labels`, such as rack=r1", func(text string) (err error) {
		s.Selector, err = parseSelector(text)
		return err
	})
	CompleteFlag(cmd, "selector", cobra.NoFileCompletions)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return Complete(func(ctx context.Context) ([]string, error) {
			names, err := env.Hosts(ctx)
			return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }), err
		})(cmd, args, typed)
	}
}

// SetNames takes the command's arguments.
func (s *HostSelection) SetNames(args []string) error {
	if len(args) > 0 && s.Selector != nil {
		return errors.New("name hosts or use --selector, not both")
	}
	for arg := range slices.Chunk(args, 1) {
		if err := OptionalHostArg(nil, arg); err != nil {
			return err
		}
		s.Names = append(s.Names, Host(arg))
	}
	s.Names = slices.Compact(slices.Sorted(slices.Values(s.Names)))
	return nil
}

// Given reports whether the command line says which hosts.
func (s *HostSelection) Given() bool { return len(s.Names) > 0 || s.Selector != nil }

// Among returns the selected hosts. It fails if a name is unknown, or if a HostMaintenance could not have that many.
func (s *HostSelection) Among(hosts []corev1.Node) ([]corev1.Node, error) {
	selector, err := metav1.LabelSelectorAsSelector(s.Selector) // With none, it matches nothing.
	if err != nil {
		return nil, err
	}
	selected := slices.DeleteFunc(slices.Clone(hosts), func(n corev1.Node) bool {
		return !slices.Contains(s.Names, n.Name) && !selector.Matches(labels.Set(n.Labels))
	})
	for _, name := range s.Names {
		if !slices.ContainsFunc(selected, func(n corev1.Node) bool { return n.Name == name }) {
			return nil, &host.UnknownError{Name: name}
		}
	}
	switch {
	case len(selected) == 0:
		return nil, fmt.Errorf("no host has the labels %s; kubectl get nodes --show-labels lists them", selector)
	case len(selected) > v1alpha1.MaxMaintenanceHosts:
		return nil, fmt.Errorf("that is %d hosts, and one maintenance takes at most %d; split them among several", len(selected), v1alpha1.MaxMaintenanceHosts)
	default:
		return selected, nil
	}
}

var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
	selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
	selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// parseSelector takes what kubectl's --selector does. metav1.ParseToLabelSelector would refuse a!=b, and read a=b,a=c as a=c.
func parseSelector(text string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, err
	}
	// A shell variable that is not set must not select every host.
	if len(requirements) == 0 {
		return nil, errors.New("it is empty; to select every host, use " + corev1.LabelHostname)
	}
	selector := &metav1.LabelSelector{}
	for _, r := range requirements {
		operator, known := operators[r.Operator()]
		values := r.Values().List()
		_, repeated := selector.MatchLabels[r.Key()]
		switch {
		case !known:
			return nil, errors.New("a HostMaintenance cannot select with < or >")
		case operator == metav1.LabelSelectorOpIn && len(values) == 1 && !repeated:
			selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{r.Key(): values[0]})
		default:
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: values})
		}
	}
	return selector, nil
}

// AddMaxUnavailable adds --max-unavailable. The value stays nil unless it is given.
func AddMaxUnavailable(cmd *cobra.Command, value **intstr.IntOrString) {
	cmd.Flags().Func("max-unavailable", "The `number` or percentage of the hosts that may be out of service at once (default 1)", func(text string) error {
		parsed := intstr.Parse(text)
		scaled, err := intstr.GetScaledValueFromIntOrPercent(&parsed, 100, true)
		if err != nil || scaled < 1 || strings.HasSuffix(text, "%") && scaled > 100 {
			return errors.New("use a number from 1, or a percentage from 1% to 100%")
		}
		*value = &parsed
		return nil
	})
	CompleteFlag(cmd, "max-unavailable", cobra.NoFileCompletions)
}
