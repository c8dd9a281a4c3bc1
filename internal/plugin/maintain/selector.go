package maintain

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/connect"
)

func hostSelector(ctx context.Context, infra *connect.Infra, hosts cli.HostSelection) (metav1.LabelSelector, error) {
	all, err := infra.ListHosts(ctx)
	if err != nil {
		return metav1.LabelSelector{}, err
	}
	return selectorAmong(all, hosts)
}

// selectorAmong turns names into a selector on the hostname label. That label need be neither a host's name, nor unique.
func selectorAmong(all []corev1.Node, hosts cli.HostSelection) (metav1.LabelSelector, error) {
	selected, err := hosts.Among(all)
	if err != nil {
		return metav1.LabelSelector{}, err
	}
	if hosts.Selector != nil {
		return *hosts.Selector, nil
	}
	const instead = "give the hosts a label of your own, and use -l"
	owners := map[string]string{}
	for i := range selected {
		hostname, labelled := selected[i].Labels[corev1.LabelHostname]
		if !labelled {
			return metav1.LabelSelector{}, fmt.Errorf("host %s has no label %s to select it by; %s", selected[i].Name, corev1.LabelHostname, instead)
		}
		owners[hostname] = selected[i].Name
	}
	for i := range all {
		hostname, labelled := all[i].Labels[corev1.LabelHostname]
		if labelled && owners[hostname] != "" && !slices.Contains(hosts.Names, all[i].Name) {
			return metav1.LabelSelector{}, fmt.Errorf("host %s has the same label %s as %s, and would be maintained too; %s", all[i].Name, corev1.LabelHostname, owners[hostname], instead)
		}
	}
	return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpIn, Values: slices.Sorted(maps.Keys(owners))},
	}}, nil
}

func sameSelector(a, b *metav1.LabelSelector) bool {
	return metav1.FormatLabelSelector(a) == metav1.FormatLabelSelector(b)
}
