// Package vmicache feeds a cache with only the VMIs that are wanted, so that the others cost no memory.
package vmicache

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Involved reports whether the VMI has a mark, a request or an answer, valid or not.
func Involved(v *vmi.VMI) bool {
	return v.Mark != "" || metav1.HasAnnotation(v.ObjectMeta, v1alpha1.RequestAnnotation) || metav1.HasAnnotation(v.ObjectMeta, v1alpha1.StatusAnnotation)
}

// Options returns those of a cache for the VMIs of a namespace, or of all if it is empty.
// A VMI enters the cache once it is wanted, and stays until it is deleted. So one that is not there may well exist.
func Options(config *rest.Config, namespace string, wanted func(*vmi.VMI) bool) (cache.Options, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion, config.ContentType = "/apis", &kubevirtv1.GroupVersion, runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(vmi.NewScheme()).WithoutConversion()
	server, err := rest.RESTClientFor(config)
	options := cache.Options{NewInformer: func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if _, isVMI := kind.(*vmi.VMI); isVMI {
			s := &sieve{lister: toolscache.ToListerWithContext(source), server: server, namespace: namespace, wanted: wanted, admitted: sets.New[string]()}
			source = &toolscache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}
		}
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}}
	if namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	return options, err
}

// sieve stands between the API server and an informer.
type sieve struct {
	lister    toolscache.ListerWithContext
	server    rest.Interface
	namespace string
	wanted    func(*vmi.VMI) bool

	mu sync.Mutex
	// admitted has every VMI that the informer may hold, which must hear of each change to those.
	admitted sets.Set[string]
}

func (s *sieve) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	listed, err := s.lister.ListWithContext(ctx, options)
	if list, succeeded := listed.(*vmi.List); succeeded {
		// The clone lets go of the others' memory.
		list.Items = slices.Clone(slices.DeleteFunc(list.Items, func(v vmi.VMI) bool { return !s.admits(watch.Added, &v) }))
	}
	return listed, err
}

func (s *sieve) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return openWatch(ctx, s.server, s.namespace, options, s.admits)
}

// admits goes by name, as the informer does, since a watch may miss that a VMI was made anew.
func (s *sieve) admits(event watch.EventType, v *vmi.VMI) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := v.Namespace + "/" + v.Name
	switch known := s.admitted.Has(key); {
	case event == watch.Deleted:
		// Passed on in any case: a watch that ends may lose it, and the next one sends it again.
		s.admitted.Delete(key)
		return true
	case !known && s.wanted(v):
		s.admitted.Insert(key)
		return true
	default:
		return known
	}
}
