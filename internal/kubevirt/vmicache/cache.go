// Package vmicache configures a controller-runtime cache to hold only the VMIs that its user
// wants, so that the others cost no memory. It filters in the client, because no label or field
// selector can match a mark or an annotation.
package vmicache

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/process/relist"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Involved reports whether the VMI has a mark, a request, a status annotation or notice of a maintenance, valid or not.
func Involved(v *vmi.VMI) bool {
	has := func(annotation string) bool { return metav1.HasAnnotation(v.ObjectMeta, annotation) }
	return v.Mark != "" || has(v1alpha1.RequestAnnotation) || has(v1alpha1.StatusAnnotation) || has(v1alpha1.PlannedAnnotation)
}

// Options returns the cache options for the VMIs of a namespace, or of all namespaces if it is empty.
// A VMI enters the cache once wanted returns true for it, and stays until it is deleted.
// A VMI that is missing from the cache may therefore still exist.
func Options(config *rest.Config, namespace string, wanted func(*vmi.VMI) bool) (cache.Options, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion, config.ContentType = "/apis", &kubevirtv1.GroupVersion, runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(vmi.NewScheme()).WithoutConversion()
	server, err := rest.RESTClientFor(config)
	options := cache.Options{NewInformer: func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if _, isVMI := kind.(*vmi.VMI); isVMI {
			f := &filter{lister: toolscache.ToListerWithContext(source), server: server, namespace: namespace, wanted: wanted, admitted: map[string]int{}}
			source = &toolscache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
		}
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}}
	if namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	return options, err
}

// filter lists and watches VMIs for an informer, and drops those that are not wanted.
type filter struct {
	lister    toolscache.ListerWithContext
	server    rest.Interface
	namespace string
	wanted    func(*vmi.VMI) bool

	mu sync.Mutex
	// admitted names every VMI that the informer may hold. It must get all
	// later events for those, even if they are no longer wanted.
	// The value is the number of the last listing in or after which the VMI was seen.
	admitted map[string]int
	listing  int
}

func (f *filter) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if options.Continue == "" {
		f.beginListing()
	}
	listed, err := f.lister.ListWithContext(ctx, options)
	if list, succeeded := listed.(*vmi.List); succeeded {
		// Clone the slice, so that the memory of the dropped VMIs is freed.
		list.Items = slices.Clone(slices.DeleteFunc(list.Items, func(v vmi.VMI) bool { return !f.admits(watch.Added, &v) }))
		if list.Continue == "" {
			f.endListing()
		}
	}
	return listed, err
}

func (f *filter) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if err := relist.CheckResume(ctx, f.lister, options); err != nil {
		return nil, err
	}
	if options.SendInitialEvents != nil && *options.SendInitialEvents {
		f.beginListing()
	}
	return openWatch(ctx, f.server, f.namespace, options, func(event watch.EventType, v *vmi.VMI) bool {
		if event != watch.Bookmark {
			return f.admits(event, v)
		}
		if metav1.HasAnnotation(v.ObjectMeta, metav1.InitialEventsAnnotationKey) {
			f.endListing()
		}
		return true
	})
}

func (f *filter) beginListing() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listing++
}

// endListing forgets the VMIs that a complete listing lacked. They were deleted while no watch was open,
// so no event will say so.
func (f *filter) endListing() {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.admitted, func(_ string, seenIn int) bool { return seenIn < f.listing })
}

// admits reports whether to pass an event on. Like the informer, it identifies a VMI by
// name and not by UID, because a watch can miss that a VMI was deleted and created again.
func (f *filter) admits(event watch.EventType, v *vmi.VMI) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := v.Namespace + "/" + v.Name
	switch _, known := f.admitted[key]; {
	case event == watch.Deleted:
		// Pass on every deletion, even of an unknown VMI. A watch that ends can lose the event
		// after the name was removed here, and the next watch then sends it again.
		delete(f.admitted, key)
		return true
	case known || f.wanted(v):
		f.admitted[key] = f.listing
		return true
	default:
		return false
	}
}
