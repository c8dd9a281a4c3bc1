package status

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// redrawEvery can be short, because a redraw reads only the caches.
	redrawEvery = 250 * time.Millisecond
	// notesEvery is also how soon a lost connection shows, which a cache would hide.
	notesEvery = 5 * time.Second
	// keepEndedFor is how long an evacuation stays in view after its end.
	keepEndedFor = 5 * time.Minute

	// phaseEnded is shown when a VMI, or its status annotation, has disappeared.
	phaseEnded v1alpha1.Phase = "Ended"
)

// watch ends only when it is interrupted, which is not a failure.
func watch(ctx context.Context, s *source, live *output.Live) error {
	if err := s.startCaches(ctx); err != nil {
		return err
	}
	var notes []string
	var notedAt time.Time
	seen := recentEntries{}
	for ticks := time.Tick(redrawEvery); ; {
		now := time.Now()
		report, err := s.read(ctx, now)
		if err != nil {
			return err
		}
		if now.Sub(notedAt) >= notesEvery {
			notes, notedAt = append(s.lostConnections(ctx), s.notes(ctx, report)...), now
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // The interruption is not a lost connection, and must not be shown as one.
		}
		seen.apply(report, s.all)
		report.Notes = notes
		if _, err := live.Show(report, now); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

func (s *source) startCaches(ctx context.Context) (err error) {
	if infra := s.Infra; infra != nil {
		if err := infra.Require(ctx, infra.Needs(), "status"); err != nil {
			return err
		}
		options := cache.Options{Scheme: infra.Client.Scheme(), Mapper: infra.Client.RESTMapper(), DefaultNamespaces: map[string]cache.Config{infra.Namespace: {}}}
		if s.vmis, err = infra.StartCache(ctx, options, []client.Object{&vmi.VMI{}}); err != nil {
			return fmt.Errorf("watching VMIs: %w", err)
		}
	}
	if tenant := s.Tenant; tenant != nil {
		if err := tenant.Require(ctx, tenant.Needs(), "status"); err != nil {
			return err
		}
		options := cache.Options{Scheme: tenant.Client.Scheme(), Mapper: tenant.Client.RESTMapper()}
		if s.records, err = tenant.StartCache(ctx, options, []client.Object{&v1alpha1.Evacuation{}}); err != nil {
			return fmt.Errorf("watching Evacuations: %w", err)
		}
	}
	return nil
}

func (s *source) lostConnections(ctx context.Context) []string {
	var notes []string
	probe := func(endpoint *connect.Endpoint, resource schema.GroupVersionResource) {
		if _, err := endpoint.Serves(ctx, resource); err != nil {
			notes = append(notes, "The cluster of "+endpoint.Name+" does not respond, so this may be out of date. Retrying.")
		}
	}
	if s.Infra != nil {
		probe(s.Infra.Endpoint, connect.VMIs)
	}
	if s.Tenant != nil {
		probe(s.Tenant.Endpoint, connect.Evacuations)
	}
	return notes
}

// recentEntries keeps evacuations in view for a while after they end, so that none just vanishes.
type recentEntries map[evacuationKey]lastSeen

type lastSeen struct {
	entry progress.Entry
	at    time.Time
}

func (m recentEntries) apply(report *Report, all bool) {
	maps.DeleteFunc(m, func(_ evacuationKey, s lastSeen) bool { return report.now.Sub(s.at) > keepEndedFor })
	for _, entry := range report.Evacuations {
		if !entry.Phase.Finished() {
			m[keyOf(entry)] = lastSeen{entry, report.now}
		}
	}
	if !all {
		report.dropFinished(m)
	}
	for key, last := range m {
		if !slices.ContainsFunc(report.Evacuations, func(e progress.Entry) bool { return e.UID == key.uid }) {
			e := last.entry
			report.Evacuations = append(report.Evacuations, progress.Entry{
				Host: e.Host, Namespace: e.Namespace, VMI: e.VMI, UID: e.UID, Phase: phaseEnded, Message: "The VM is gone, or is no longer asked to leave",
			})
		}
	}
	progress.Sort(report.Evacuations)
}
