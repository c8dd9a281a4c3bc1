package controllers

import (
	"context"
	"fmt"
	"slices"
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
	"github.com/evacuator/evacuator/internal/phrase"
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
	// outdated has, for an Evacuation, the fields of its status that the API server has dropped, as it does with an older CRD.
	outdated *cache.Expiring
}

type version struct{ name, resourceVersion string }

// justSuperseded reports whether the cache has yet to see our last write. Waiting for it saves a round of
// live reads.
func (w *recordWriter) justSuperseded(cached *v1alpha1.Evacuation) bool {
	_, found := w.superseded.Get(version{cached.Name, cached.ResourceVersion})
	return found
}

// save is write, unless the status differs only in fields that the CRD lacks. It would then be written for ever.
func (w *recordWriter) save(ctx context.Context, evacuation *v1alpha1.Evacuation, status v1alpha1.EvacuationStatus) error {
	if dropped := w.dropped(evacuation); len(dropped) > 0 && record.EqualButFor(&status, &evacuation.Status, dropped) {
		return nil
	}
	return w.write(ctx, evacuation, status)
}

// write stores the Evacuation's status, and first creates the Evacuation if it is new. It fails with a
// conflict if someone else has written since, so neither a stale cache nor a former leader can overwrite
// anything.
func (w *recordWriter) write(ctx context.Context, evacuation *v1alpha1.Evacuation, status v1alpha1.EvacuationStatus) error {
	if !record.Stored(evacuation) {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		if err := w.client.Create(ctx, evacuation); err != nil {
			return fmt.Errorf("creating Evacuation %s: %w", evacuation.Name, err)
		}
		w.superseded.Set(version{name: evacuation.Name}, nil, soon)
	}
	if equality.Semantic.DeepEqual(evacuation.Status, status) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	updated := evacuation.DeepCopy()
	updated.Status = *status.DeepCopy()
	if err := w.client.Status().Update(ctx, updated); err != nil {
		return fmt.Errorf("writing the status of Evacuation %s: %w", evacuation.Name, err)
	}
	if updated.ResourceVersion != evacuation.ResourceVersion {
		w.superseded.Set(version{evacuation.Name, evacuation.ResourceVersion}, nil, soon)
	}
	w.noteDropped(ctx, updated, record.Dropped(&status, &updated.Status))
	w.announce(ctx, &evacuation.Status, updated)
	*evacuation = *updated
	return nil
}

func (w *recordWriter) dropped(evacuation *v1alpha1.Evacuation) []string {
	known, _ := w.outdated.Get(evacuation.UID)
	fields, _ := known.([]string)
	return fields
}

func (w *recordWriter) noteDropped(ctx context.Context, evacuation *v1alpha1.Evacuation, fields []string) {
	known := w.dropped(evacuation)
	fields = slices.DeleteFunc(fields, func(field string) bool { return slices.Contains(known, field) })
	if len(fields) == 0 {
		return
	}
	w.outdated.Set(evacuation.UID, slices.Concat(known, fields), outdatedFor)
	message := fmt.Sprintf("The Evacuation CRD has no field %s, so that part of the status is lost; apply this release's CRDs", phrase.Names(fields))
	log.FromContext(ctx).Info(message)
	w.events.Eventf(evacuation, nil, corev1.EventTypeWarning, v1alpha1.EventOutdatedCRD, eventAction, "%s", message)
}
