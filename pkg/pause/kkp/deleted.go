package kkp

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/lookup"
)

// Deleted reports whether the Cluster is being deleted, or the seed says that it has none of this name.
// A plain 404, as from a server that is no seed, is an error.
func (s *Source) Deleted(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, seedTimeout)
	defer cancel()
	cluster, err := s.metadata.Resource(clusters).Get(ctx, s.name, metav1.GetOptions{})
	if lookup.IsAbsent(err, s.name) {
		return true, nil
	}
	return err == nil && cluster.DeletionTimestamp != nil, err
}
