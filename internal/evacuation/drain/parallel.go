package drain

import (
	"cmp"

	"golang.org/x/sync/errgroup"
)

const parallelRequests = 8

// forEach calls do for each item, a few at a time. It returns the error of the first item in order, so that the message is stable.
func forEach[T any](items []T, do func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	errs := make([]error, len(items))
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(i, item)
			return nil
		})
	}
	_ = group.Wait()
	return cmp.Or(errs...)
}
