package supervise

import (
	"context"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/evacuator/evacuator/internal/process/relist"
)

// StoppableCache is a manager.Options.NewCache that lets the manager stop before its caches
// have synced. With the default cache, a manager ignores its context until they have, so it
// could not be restarted while an API server is down.
//
// Once lifetime has ended, the cache tells the manager that it has synced. That is safe,
// because reads and controllers still wait for their own informers.
//
// Its informers also list again after a restore of etcd, so that no restart is needed for that.
func StoppableCache(lifetime context.Context) cache.NewCacheFunc {
	return func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		options.NewInformer = relist.AfterRestore(options.NewInformer)
		informers, err := cache.New(config, options)
		return &stoppableCache{Cache: informers, lifetime: lifetime}, err
	}
}

type stoppableCache struct {
	cache.Cache
	lifetime context.Context
}

func (c *stoppableCache) WaitForCacheSync(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.lifetime, cancel)()
	return c.Cache.WaitForCacheSync(ctx) || c.lifetime.Err() != nil
}
