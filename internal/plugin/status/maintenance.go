package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/maintenance/summary"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
)

// Maintenance is a HostMaintenance. In the status of one host, Hosts has only that one.
type Maintenance struct {
	*summary.Maintenance
	// NotBefore is set while startAt or the windows let no host begin.
	NotBefore *metav1.Time `json:"notBefore,omitempty"`
}

// maintenanceRead is the latest read of the HostMaintenances.
type maintenanceRead struct {
	client *connect.Maintenances
	at     time.Time
	items  []v1alpha1.HostMaintenance
	err    error
	// seenOpen keeps a maintenance in view that ends during a watch.
	seenOpen map[string]bool
}

// optional reports whether the error only says that the cluster or the caller has nothing to do with maintenances.
func optional(err error) bool {
	return errors.Is(err, connect.ErrNoMaintenanceCRD) || apierrors.IsForbidden(err)
}

func (s *source) readMaintenances(ctx context.Context) ([]v1alpha1.HostMaintenance, error) {
	read := &s.maintenances
	if read.client == nil {
		var err error
		if read.client, err = s.Infra.Maintenances(); err != nil {
			return nil, err
		}
		read.seenOpen = map[string]bool{}
	}
	if s.maintenance == "" {
		return read.client.List(ctx)
	}
	m, err := read.client.Get(ctx, s.maintenance)
	if err != nil {
		return nil, err
	}
	return []v1alpha1.HostMaintenance{*m}, nil
}

// addMaintenances adds the maintenance that was named, or else those that have not succeeded.
func (s *source) addMaintenances(ctx context.Context, report *Report) {
	read := &s.maintenances
	if report.now.Sub(read.at) >= rereadEvery {
		read.items, read.err = s.readMaintenances(ctx)
		read.at = report.now
	}
	for i := range read.items {
		item := &read.items[i]
		if item.Status.Phase != v1alpha1.MaintenanceSucceeded {
			read.seenOpen[item.Name] = true
		} else if !s.all && s.maintenance == "" && !read.seenOpen[item.Name] {
			continue
		}
		m := Maintenance{Maintenance: summary.Of(item, report.now)}
		if at := order.NotBefore(item, report.now); at.After(report.now) && !m.Phase.Finished() {
			m.NotBefore = new(metav1.NewTime(at))
		}
		if s.host != "" {
			if m.Hosts = slices.DeleteFunc(m.Hosts, func(h *summary.Host) bool { return h.Name != s.host }); len(m.Hosts) == 0 {
				continue
			}
		}
		if s.maintenance != "" {
			report.Evacuations = slices.DeleteFunc(report.Evacuations, func(e progress.Entry) bool {
				return !slices.ContainsFunc(m.Hosts, func(h *summary.Host) bool { return h.Name == e.Host })
			})
		}
		report.Maintenances = append(report.Maintenances, m)
	}
}

func (s *source) maintenanceNotes() []string {
	if err := s.maintenances.err; err != nil && (s.maintenance != "" || !optional(err)) {
		return []string{fmt.Sprintf("Maintenances are not shown: %v.", err)}
	}
	return nil
}

// maintenanceNeedsPerson leaves out a pause, as status does for evacuations.
func (r *Report) maintenanceNeedsPerson() bool {
	return slices.ContainsFunc(r.Maintenances, func(m Maintenance) bool {
		return r.Host == "" && m.Stalled && (m.Reason.NeedsPerson() || m.Reason == v1alpha1.MaintenanceReasonRequestFailed) ||
			slices.ContainsFunc(m.Hosts, func(h *summary.Host) bool { return h.Reason.NeedsPerson() })
	})
}

// hasHost reports whether a maintenance has begun the report's host, and has not given it back.
func (r *Report) hasHost() bool {
	return r.Host != "" && slices.ContainsFunc(r.Maintenances, func(m Maintenance) bool { return m.Hosts[0].Phase.Active() })
}

func (r *Report) drawMaintenances(page *output.Page) {
	for _, m := range r.Maintenances {
		hosts := m.Hosts
		if r.Host != "" {
			page.Heading(m.aboutHost())
		} else {
			render.MaintenanceHeading(page, m.Maintenance)
		}
		if !m.Observed {
			page.Paragraph(output.Warn.Text("Warning:"), render.NotObserved)
		}
		if !r.everyHost {
			hosts = render.NotableHosts(m.Maintenance)
		}
		render.Hosts(page, m.Maintenance, hosts)
		if hidden := len(m.Hosts) - len(hosts); hidden > 0 {
			page.Gap()
			page.Paragraph(output.Cell{}, fmt.Sprintf("The other %d are done or await their turn. To list them, add --maintenance %s", hidden, m.Name))
		}
	}
}

func (m Maintenance) aboutHost() string {
	lead, name := "HostMaintenance "+m.Name, m.Hosts[0].Name
	switch phase := m.Hosts[0].Phase; {
	case phase == v1alpha1.HostDone:
		return lead + " is done with host " + name + "."
	case phase == v1alpha1.HostFailed:
		return lead + " has failed on host " + name + "."
	case phase.Active():
		return lead + " has host " + name + "."
	case m.Phase == v1alpha1.MaintenanceFailed:
		return lead + " has failed, and will drain host " + name + " if it goes on."
	case m.NotBefore != nil:
		return lead + " will drain host " + name + ", not before " + phrase.Time(m.NotBefore.Time) + "."
	default:
		return lead + " will drain host " + name + " when its turn comes."
	}
}
