package simulation

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/kubevirt/vmicache"
	"github.com/evacuator/evacuator/pkg/vmi"
	"github.com/evacuator/evacuator/test/simulation/world"
)

// laggingCache is a replica's informers for one cluster. Each gets its kind's changes in order, with a delay of its own.
type laggingCache struct {
	cache.Cache
	replica   *replica
	scheme    *runtime.Scheme
	informers map[string]*informer
}

type informer struct {
	cache.Informer
	kind    reflect.Type
	indexes map[string]client.IndexerFunc
	objects map[string]cached
	// busyUntil is when the last change that is on its way arrives.
	busyUntil time.Time
}

type cached struct {
	object  client.Object
	indexed map[string][]string
}

var trim = controllers.CacheOptions("").DefaultTransform

// resources has the resource of each type that has been asked for.
var resources sync.Map

func resourceOf(object runtime.Object, scheme *runtime.Scheme) string {
	if resource, known := resources.Load(reflect.TypeOf(object)); known {
		return resource.(string)
	}
	kind, err := apiutil.GVKForObject(object, scheme)
	if err != nil {
		panic(err)
	}
	if object.GetObjectKind().GroupVersionKind().Empty() { // A type for metadata alone can stand for any kind.
		resources.Store(reflect.TypeOf(object), world.ResourceOf(kind))
	}
	return world.ResourceOf(kind)
}

func (c *laggingCache) informerFor(object client.Object) *informer {
	resource := resourceOf(object, c.scheme)
	if c.informers[resource] == nil {
		c.informers[resource] = &informer{kind: reflect.TypeOf(object), indexes: map[string]client.IndexerFunc{}, objects: map[string]cached{}}
	}
	return c.informers[resource]
}

func (c *laggingCache) GetInformer(_ context.Context, object client.Object, _ ...cache.InformerGetOption) (cache.Informer, error) {
	return c.informerFor(object), nil
}

func (c *laggingCache) IndexField(_ context.Context, object client.Object, field string, values client.IndexerFunc) error {
	c.informerFor(object).indexes[field] = values
	return nil
}

// AddEventHandler drops the handler, since the replica wakes the reconciler itself.
func (*informer) AddEventHandler(toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	return nil, nil
}

// follow fills the cache at once, as a replica does before it leads.
func (c *laggingCache) follow(server *world.Server) {
	r, synced := c.replica, false
	server.Watch(func(change world.Change) {
		i := c.informers[change.Resource]
		if i == nil || r.ctx.Err() != nil {
			return
		}
		deliver := func() {
			if i.apply(change) {
				r.notice(change)
			}
		}
		if !synced {
			deliver()
			return
		}
		delay := max(r.cacheLag(), time.Until(i.busyUntil))
		i.busyUntil = time.Now().Add(delay)
		r.After(delay, deliver)
	})
	synced = true
}

func (i *informer) apply(change world.Change) (kept bool) {
	_, known := i.objects[change.Name]
	if change.Version == nil {
		delete(i.objects, change.Name)
		return known
	}
	object := change.Version.As(i.kind)
	if v, isVMI := object.(*vmi.VMI); isVMI && !known && !vmicache.Involved(v) {
		return false
	}
	if _, err := trim(object); err != nil {
		panic(err)
	}
	indexed := map[string][]string{}
	for field, values := range i.indexes {
		indexed[field] = values(object)
	}
	i.objects[change.Name] = cached{object, indexed}
	return true
}

func (c *laggingCache) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	resource := resourceOf(into, c.scheme)
	if c.informers[resource] == nil {
		return fmt.Errorf("the cache does not hold %s", resource)
	}
	found, exists := c.informers[resource].objects[key.Name]
	if !exists {
		return world.NotFound(resource, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(found.object.DeepCopyObject()).Elem())
	return nil
}

func (c *laggingCache) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	i, options := c.informers[resourceOf(into, c.scheme)], (&client.ListOptions{}).ApplyOptions(opts)
	if i == nil {
		return fmt.Errorf("the cache does not hold %T", into)
	}
	var items []runtime.Object
	for _, name := range slices.Sorted(maps.Keys(i.objects)) {
		found := i.objects[name]
		selected := world.InScope(found.object, options)
		if options.FieldSelector != nil {
			for _, requirement := range options.FieldSelector.Requirements() {
				if i.indexes[requirement.Field] == nil {
					return fmt.Errorf("the cache has no index %s", requirement.Field)
				}
				selected = selected && slices.Contains(found.indexed[requirement.Field], requirement.Value)
			}
		}
		if selected && options.UnsafeDisableDeepCopy != nil && *options.UnsafeDisableDeepCopy {
			items = append(items, found.object)
		} else if selected {
			items = append(items, found.object.DeepCopyObject())
		}
	}
	return meta.SetList(into, items)
}
