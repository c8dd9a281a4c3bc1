package ondemand

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

func TestAControllerRunsOnlyWhileItHasWorkAndLosesNone(t *testing.T) {
	const workers, long = 200, 10 * idleAfter
	for name, c := range map[string]struct {
		// first is the first reconcile. Later ones do nothing.
		first func(queue, reconcile.Request) (reconcile.Result, error)
		want  int
	}{
		"done at once": {func(queue, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, nil }, 1},
		"slow": {func(queue, reconcile.Request) (reconcile.Result, error) {
			time.Sleep(long)
			return reconcile.Result{RequeueAfter: time.Second}, nil
		}, 2},
		"requeued": {func(queue, reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{RequeueAfter: long}, nil
		}, 2},
		"failed": {func(queue, reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, errors.New("failed")
		}, 2},
		"panicked": {func(queue, reconcile.Request) (reconcile.Result, error) { panic("failed") }, 2},
		"added again meanwhile": {func(q queue, request reconcile.Request) (reconcile.Result, error) {
			q.AddAfter(request, long)
			return reconcile.Result{}, nil
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, request := NewWithT(t), reconcile.Request{}
				var mu sync.Mutex
				var q queue
				reconciles := 0
				count := func(added int) int {
					mu.Lock()
					defer mu.Unlock()
					reconciles += added
					return reconciles
				}
				runnable := New("test", controller.Options{
					MaxConcurrentReconciles: workers, SkipNameValidation: new(true),
					RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](long, long),
					Reconciler: reconcile.Func(func(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
						if count(1) > 1 {
							return reconcile.Result{}, nil
						}
						return c.first(q, request)
					}),
				}, source.Func(func(_ context.Context, given queue) error {
					q = given
					return nil
				}))
				go func() { g.Expect(runnable.Start(t.Context())).To(Succeed()) }()
				synctest.Wait()

				for round := range 2 {
					q.Add(request)
					synctest.Wait()
					busy := runtime.NumGoroutine()
					time.Sleep(3 * long)
					g.Expect(count(0)).To(Equal(c.want + round))
					g.Expect(runtime.NumGoroutine()).To(BeNumerically("<", busy-workers/2))
				}
			})
		})
	}
}
