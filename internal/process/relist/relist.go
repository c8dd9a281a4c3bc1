// Package relist makes informers recover from a restore of etcd.
//
// A restore can take resource versions back. An API server accepts a watch from a version that it has
// not reached, and sends nothing until it has. An informer that resumes its watch there would keep
// objects that no longer exist, and never learn of the changes in between.
package relist

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// NewInformer is the type of controller-runtime's cache.Options.NewInformer.
type NewInformer = func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer

// AfterRestore returns a NewInformer that calls CheckResume before each watch. next may be nil, for the default.
func AfterRestore(next NewInformer) NewInformer {
	if next == nil {
		next = toolscache.NewSharedIndexInformer
	}
	return func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		server := toolscache.ToListerWatcherWithContext(source)
		checkedWatch := func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if err := CheckResume(ctx, server, options); err != nil {
				return nil, err
			}
			return server.WatchWithContext(ctx, options)
		}
		return next(&toolscache.ListWatch{ListWithContextFunc: server.ListWithContext, WatchFuncWithContext: checkedWatch}, kind, resync, indexers)
	}
}

// CheckResume returns an error, after which an informer lists again, for a watch that would resume at a
// version that the server has not reached. It does so too if the server is away, since a busy cluster that
// has been restored may pass that version again before the informer is back.
func CheckResume(ctx context.Context, server toolscache.ListerWithContext, options metav1.ListOptions) error {
	version := options.ResourceVersion
	if version == "" || ptr.Deref(options.SendInitialEvents, false) {
		return nil
	}
	// Only the list's own version matters, so it selects next to nothing.
	list, err := server.ListWithContext(ctx, metav1.ListOptions{FieldSelector: metav1.ObjectNameField + "=none", Limit: 1})
	if err != nil {
		// Not wrapped, because an informer that sees a refused connection tries to resume again.
		return fmt.Errorf("cannot tell whether the watch can resume: %s", err.Error())
	}
	current, err := meta.NewAccessor().ResourceVersion(list)
	if err != nil {
		return err
	}
	// A server whose versions are not numbers gets the benefit of the doubt.
	if order, err := resourceversion.CompareResourceVersion(current, version); err == nil && order < 0 {
		return apierrors.NewResourceExpired(fmt.Sprintf("the resource version has gone back from %s to %s, as after a restore of etcd", version, current))
	}
	return nil
}
