package simulator

import (
	"context"
	"errors"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// newInformer returns one that lists again after an outage or a restore of etcd. That stands in for the restart that
// real controllers get then. The operator has its own code for this, which the lab must not share.
func newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	server := toolscache.ToListerWatcherWithContext(source)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: server.ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if options.SendInitialEvents == nil && !hasReached(ctx, server, options.ResourceVersion) {
				return nil, errors.New("the API server is away, or has been restored")
			}
			return server.WatchWithContext(ctx, options)
		},
	}, kind, resync, indexers)
}

func hasReached(ctx context.Context, server toolscache.ListerWithContext, version string) bool {
	list, err := server.ListWithContext(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return false
	}
	// The lab's API servers always give a number.
	latest, _ := meta.NewAccessor().ResourceVersion(list)
	have, _ := strconv.Atoi(latest)
	want, _ := strconv.Atoi(version)
	return have >= want
}
