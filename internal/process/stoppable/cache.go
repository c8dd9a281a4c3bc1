// Package stoppable lets a controller-runtime manager stop while its caches have not synced.
// Left to itself, such a manager ignores its context and spins until they have.
package stoppable

import (
	"context"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// Cache fits manager.Options.NewCache. Once lifetime has ended, the manager no
// longer waits for the cache. Reads and controllers still wait for their own informers.
func Cache(lifetime context.Context) cache.NewCacheFunc {
	return func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		informers, err := cache.New(config, options)
		return &impatient{Cache: informers, lifetime: lifetime}, err
	}
}

type impatient struct {
	cache.Cache
	lifetime context.Context
}

func (c *impatient) WaitForCacheSync(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.lifetime, cancel)()
	return c.Cache.WaitForCacheSync(ctx) || c.lifetime.Err() != nil
}
