package connect

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/process/access"
)

// probeTimeout is short, because kubectl's current cluster may be one that the caller has no use for.
const probeTimeout = 10 * time.Second

// Endpoint is an API server with the caller's credentials for it.
type Endpoint struct {
	// Name says where the credentials came from, such as "context prod".
	Name   string
	Config *rest.Config
	// ContextNamespace is the namespace of the kubeconfig's context, or empty.
	ContextNamespace string

	Clientset kubernetes.Interface
	Rights    *access.Checker
}

func (e *Endpoint) dial() (err error) {
	if e.Clientset, err = kubernetes.NewForConfig(e.Config); err == nil {
		e.Rights, err = access.NewChecker(e.Config)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be used: %w", e.Name, err)
	}
	return nil
}

// UnreachableError means that an Endpoint does not respond, or rejects the credentials.
type UnreachableError struct {
	Endpoint *Endpoint
	Err      error
}

func (e *UnreachableError) Error() string {
	if apierrors.IsUnauthorized(e.Err) {
		return fmt.Sprintf("%s does not accept the credentials of %s; renew its token or certificate", e.Endpoint.Config.Host, e.Endpoint.Name)
	}
	return fmt.Sprintf("cannot reach the cluster of %s: %v", e.Endpoint.Name, e.Err)
}

func (e *UnreachableError) Unwrap() error { return e.Err }

// Serves reports whether the cluster has a resource.
func (e *Endpoint) Serves(ctx context.Context, resource schema.GroupVersionResource) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	unserved, err := lookup.Unserved(ctx, e.Clientset.Discovery().RESTClient(), resource.GroupVersion(), resource.Resource)
	if err != nil {
		return false, &UnreachableError{e, err}
	}
	return len(unserved) == 0, nil
}

// StartCache returns a synced cache of the kinds, and of those that are indexed. It runs until
// ctx ends. Unlike a manager's cache it gives up at the first error, because a person is waiting.
func (e *Endpoint) StartCache(ctx context.Context, options cache.Options, kinds []client.Object, indexes ...func(cache.Cache) error) (cache.Cache, error) {
	syncing, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	options.DefaultWatchErrorHandler = func(_ context.Context, _ *toolscache.Reflector, err error) { fail(err) }
	options.ReaderFailOnMissingInformer = true
	watching := rest.CopyConfig(e.Config)
	watching.Timeout = 0
	started, err := cache.New(watching, options)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if _, err := started.GetInformer(ctx, kind); err != nil {
			return nil, err
		}
	}
	for _, index := range indexes {
		if err := index(started); err != nil {
			return nil, err
		}
	}
	go func() { fail(started.Start(ctx)) }()
	bounded, cancel := context.WithTimeout(syncing, 2*e.Config.Timeout)
	defer cancel()
	if !started.WaitForCacheSync(bounded) {
		return nil, context.Cause(bounded)
	}
	return started, nil
}
