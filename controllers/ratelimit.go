package controllers

import (
	"context"

	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
)

// The limit is enough to evacuate a host that is full of one cluster's VMs.
const (
	infraReadsPerSecond = 100
	infraReadsAtOnce    = 1000
)

// rateLimitedCluster limits one user cluster's live reads of the shared infra cluster. Each Evacuation
// causes such reads, and a tenant can create any number of Evacuations.
type rateLimitedCluster struct {
	cluster.Cluster
	reader rateLimitedReader
}

func newRateLimitedCluster(infra cluster.Cluster) *rateLimitedCluster {
	return &rateLimitedCluster{infra, newRateLimitedReader(infra.GetAPIReader())}
}

func newRateLimitedReader(next client.Reader) rateLimitedReader {
	return rateLimitedReader{next, rate.NewLimiter(infraReadsPerSecond, infraReadsAtOnce)}
}

func (r *rateLimitedCluster) GetAPIReader() client.Reader { return r.reader }

type rateLimitedReader struct {
	next    client.Reader
	limiter *rate.Limiter
}

func (r rateLimitedReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if err := r.limiter.Wait(ctx); err != nil {
		return err
	}
	return r.next.Get(ctx, key, object, options...)
}

func (r rateLimitedReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := r.limiter.Wait(ctx); err != nil {
		return err
	}
	return r.next.List(ctx, list, options...)
}
