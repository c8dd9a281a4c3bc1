package observe

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// hostnamesPerList keeps a request's URL within the 8 KiB that proxies commonly allow.
const hostnamesPerList = 100

// readNodes reads those of the Nodes that have not been read yet. No selector takes a set of
// names, so it lists them by the hostname labels that the cache shows, and gets the others one by one.
func (s *scope) readNodes(ctx context.Context, names sets.Set[string]) error {
	if names = names.Difference(s.liveNodes); len(names) == 0 {
		return nil
	}
	hostnames := sets.New[string]()
	for i := range s.Nodes {
		if n := &s.Nodes[i]; names.Has(n.Name) {
			hostnames.Insert(n.Labels[corev1.LabelHostname])
		}
	}
	live, err := s.listByHostname(ctx, sets.List(hostnames.Delete("")))
	if err != nil {
		return err
	}
	nameOf := func(n *corev1.Node) string { return n.Name }
	listed := keysOf(live, nameOf)
	found, err := readEach(ctx, s.nodeReader, sets.List(names.Difference(listed)), func(ctx context.Context, reader client.Reader, name string) (*corev1.Node, error) {
		return get[corev1.Node](ctx, reader, "Node", "", name)
	})
	if err != nil {
		return err
	}
	names = names.Union(listed)
	s.Nodes, s.liveNodes = overlay(s.Nodes, append(live, existing(found)...), names, nameOf), s.liveNodes.Union(names)
	return nil
}

func (s *scope) listByHostname(ctx context.Context, hostnames []string) ([]corev1.Node, error) {
	chunks := slices.Collect(slices.Chunk(hostnames, hostnamesPerList))
	lists := make([][]corev1.Node, len(chunks))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, chunk := range chunks {
		group.Go(func() error {
			among, err := labels.NewRequirement(corev1.LabelHostname, selection.In, chunk)
			if err != nil {
				return err
			}
			var nodes corev1.NodeList
			err = s.nodeReader.List(ctx, &nodes, client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*among)})
			lists[i] = nodes.Items
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	return slices.Concat(lists...), nil
}
