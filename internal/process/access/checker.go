package access

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
)

// cacheTTL is how long it can take to notice that a right was granted or revoked.
const cacheTTL = 10 * time.Second

// parallelReviews is low because a hub that starts asks all its clusters at once.
const parallelReviews = 8

// Checker asks one API server about the caller's own rights, and caches the results briefly.
type Checker struct {
	reviews authorizationclient.SelfSubjectAccessReviewInterface
	results *cache.Expiring
}

// NewChecker returns a Checker. It does not connect.
func NewChecker(config *rest.Config) (*Checker, error) {
	client, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Checker{reviews: client.SelfSubjectAccessReviews(), results: cache.NewExpiring()}, nil
}

// Missing returns those of the rights that the caller lacks, in order.
func (c *Checker) Missing(ctx context.Context, rights []Right) ([]Right, error) {
	allowed := make([]bool, len(rights))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReviews)
	for i, right := range rights {
		group.Go(func() (err error) {
			allowed[i], err = c.allowed(ctx, right)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var missing []Right
	for i, right := range rights {
		if !allowed[i] {
			missing = append(missing, right)
		}
	}
	return missing, nil
}

func (c *Checker) allowed(ctx context.Context, right Right) (bool, error) {
	if allowed, cached := c.results.Get(right); cached {
		return allowed == true, nil
	}
	review, err := c.reviews.Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: right.Verb, Group: right.Group, Resource: right.Resource, Subresource: right.Subresource,
			Namespace: right.Namespace, Name: right.Name,
		},
	}}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("asking for the right to %s: %w", right, err)
	}
	c.results.Set(right, review.Status.Allowed, cacheTTL)
	return review.Status.Allowed, nil
}
