package controllers

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/metrics"
	"github.com/evacuator/evacuator/internal/evacuation/record"
)

// outdatedFor is how long a CRD is taken to be outdated before we try again.
const outdatedFor = 10 * time.Minute

// recordWriter stores Evacuations, and emits Events, logs and metrics for each change once it is stored.
type recordWriter struct {
	client  client.Client
	events  events.EventRecorder
	metrics *metrics.Metrics
	// superseded has the resource versions that our own writes have just replaced.
	superseded *cache.Expiring
	// outdated has the Evacuations whose status.workloads the API server has dropped, as it does with the CRD of release v0.1.
	outdated *cache.Expiring
}

type version struct{ name, resourceVersion string }

// justSuperseded reports whether the cache has yet to see our last write. Waiting for it saves a round of
// live reads.
func (w *recordWriter) justSuperseded(cached *v1alpha1.Evacuation) bool {
	_, found := w.superseded.Get(version{cached.Name, cached.ResourceVersion})
	return found
}

// save writes the Evacuation's status, and first creates the Evacuation if it is new. It fails with a
// conflict if someone else has written since, so neither a stale cache nor a former leader can overwrite
// anything.
func (w *recordWriter) save(ctx context.Context, evacuation *v1alpha1.Evacuation, status v1alpha1.EvacuationStatus) error {
	ctx, cancel := context.WithTimeout(ctx, freshFor)
	defer cancel()
	if !record.Stored(evacuation) {
		if err := w.client.Create(ctx, evacuation); err != nil {
			return fmt.Errorf("creating Evacuation %s: %w", evacuation.Name, err)
		}
		w.superseded.Set(version{name: evacuation.Name}, nil, soon)
	}
	if _, outdated := w.outdated.Get(evacuation.UID); outdated {
		status.Workloads = nil // Otherwise the status would differ from the stored one, and be written, for ever.
	}
	if equality.Semantic.DeepEqual(evacuation.Status, status) {
		return nil
	}
	updated := evacuation.DeepCopy()
	updated.Status = *status.DeepCopy()
	if err := w.client.Status().Update(ctx, updated); err != nil {
		return fmt.Errorf("writing the status of Evacuation %s: %w", evacuation.Name, err)
	}
	w.superseded.Set(version{evacuation.Name, evacuation.ResourceVersion}, nil, soon)
	if len(status.Workloads) > 0 && len(updated.Status.Workloads) == 0 {
		w.outdated.Set(evacuation.UID, nil, outdatedFor)
		const message = "The Evacuation CRD has no field status.workloads, so the workloads that are moved cannot be listed; apply this release's CRDs"
		log.FromContext(ctx).Info(message)
		w.events.Eventf(updated, nil, corev1.EventTypeWarning, v1alpha1.EventOutdatedCRD, eventAction, message)
	}
	w.announce(ctx, &evacuation.Status, updated)
	*evacuation = *updated
	return nil
}
