package delivery

import (
	"context"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/evacuator/evacuator/internal/delivery/agentstate"
)

// watch reports the namespaces in which a work has changed. It has its own informer, because the
// manager's cache would block the start while the ManifestWork CRD is missing.
type watch struct {
	informer cache.SharedIndexInformer
}

func newWatch(config *rest.Config, changed func(namespace string)) (*watch, error) {
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	informer := metadatainformer.NewFilteredMetadataInformer(client, workAPI.WithResource("manifestworks"), metav1.NamespaceAll, 0, nil, nil).Informer()
	if err := informer.SetTransform(ctrlcache.TransformStripManagedFields()); err != nil {
		return nil, err
	}
	if err := informer.SetWatchErrorHandlerWithContext(explainWatchError); err != nil {
		return nil, err
	}
	notify := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			changed(name.Namespace)
		}
	}
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, initial bool) {
			// The initial list wakes no stream, since streams make their first comparison after it.
			if !initial {
				notify(object)
			}
		},
		DeleteFunc: notify,
		UpdateFunc: func(before, after any) {
			if agentstate.Changed(&before.(*metav1.PartialObjectMetadata).ObjectMeta, &after.(*metav1.PartialObjectMetadata).ObjectMeta) {
				notify(after)
			}
		},
	})
	return &watch{informer: informer}, err
}

func (w *watch) run(ctx context.Context) { w.informer.RunWithContext(ctx) }

// started is closed once no change can go unnoticed.
func (w *watch) started() <-chan struct{} { return w.informer.HasSyncedChecker().Done() }

func (w *watch) hasStarted() bool { return cache.IsDone(w.informer.HasSyncedChecker()) }

func explainWatchError(ctx context.Context, reflector *cache.Reflector, err error) {
	log := logr.FromContextOrDiscard(ctx)
	switch {
	case apierrors.IsNotFound(err):
		log.Info("Agents wait until the ManifestWork CRD is installed in the infra cluster")
	case apierrors.IsForbidden(err):
		log.Error(err, "Agents wait until the hub has the ClusterRole evacuator-hub-work-service")
	default:
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	}
}
