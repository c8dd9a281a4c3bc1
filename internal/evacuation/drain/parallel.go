package drain

import (
	"cmp"

	"golang.org/x/sync/errgroup"
)

const parallelRequests = 8

// inParallel calls do for each item, a few at a time, and returns the errors in the order of the items.
func inParallel[T any](items []T, do func(T) error) []error {
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	errs := make([]error, len(items))
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(item)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// forEach returns the error of the first item in order, so that the message is stable.
func forEach[T any](items []T, do func(T) error) error { return cmp.Or(inParallel(items, do)...) }
