package status

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// rereadEvery is how often a watch reads again what it has no cache for.
const rereadEvery = 2 * time.Second

// hostDetails has the hosts, migrations and movers that a report has needed so far.
type hostDetails struct {
	readAt     time.Time
	hosts      map[string]hostRead
	migrations *host.Migrations
	movers     *host.Movers
}

// hostRead has no node if the host is gone, or could not be read.
type hostRead struct {
	node *corev1.Node
	gone bool
}

func (h hostRead) cordoned() bool { return h.node != nil && h.node.Spec.Unschedulable }

func (s *source) hostNamed(ctx context.Context, name string) hostRead {
	read, known := s.details.hosts[name]
	if !known {
		node, err := host.Get(ctx, s.Infra.Clientset, name)
		_, gone := errors.AsType[*host.UnknownError](err)
		read = hostRead{node, gone}
		s.details.hosts[name] = read
	}
	return read
}

func (s *source) migrations(ctx context.Context) host.Migrations {
	if s.details.migrations == nil {
		s.details.migrations = new(s.Infra.Clients().ReadMigrations(ctx, s.Infra.Namespace))
	}
	return *s.details.migrations
}

// movers takes no cluster to be served if the Leases cannot be read. They decide only the mover of a remaining VM.
func (s *source) movers(ctx context.Context, vmis vmisByUID) host.Movers {
	if s.details.movers == nil {
		movers, _ := host.ReadMovers(ctx, s.Infra.Clientset, "", maps.Values(vmis))
		s.details.movers = &movers
	}
	return *s.details.movers
}

// addHosts adds to the report what the VMIs alone do not show.
func (s *source) addHosts(ctx context.Context, report *Report, vmis vmisByUID) {
	if report.now.Sub(s.details.readAt) >= rereadEvery {
		s.details = hostDetails{readAt: report.now, hosts: map[string]hostRead{}}
	}
	var hosts []string
	for i := range report.Evacuations {
		entry := &report.Evacuations[i]
		switch v := vmis[entry.UID]; {
		case entry.Reason == progress.ReasonStaleMark && s.hostNamed(ctx, entry.Host).gone:
			entry.Message = progress.StaleMarkOfDeletedHost(entry.Host)
		case v == nil || !isOpen(*entry) || !host.Occupies(v, entry.Host):
		case entry.Marked && entry.Reason == v1alpha1.ReasonNotExternal && host.MoverOf(v, "") == host.KubeVirt:
			entry.AddMigration(v, s.migrations(ctx))
			fallthrough
		default:
			hosts = append(hosts, entry.Host)
		}
	}
	if s.host != "" {
		s.addRemaining(ctx, report, vmis, len(hosts) > 0)
		hosts = []string{s.host}
	}
	for _, name := range slices.Compact(hosts) {
		if outage := host.Down(s.hostNamed(ctx, name).node); outage != nil {
			report.HostsDown = append(report.HostsDown, *outage)
		}
	}
}

// addRemaining lists the host's other VMs, so that a host with no evacuation does not pass for an empty one.
func (s *source) addRemaining(ctx context.Context, report *Report, vmis vmisByUID, evacuating bool) {
	read := s.hostNamed(ctx, s.host)
	report.Cordoned, report.hostGone, report.hostRead = read.cordoned(), read.gone, read.node != nil || read.gone
	for _, v := range vmis {
		listed := slices.ContainsFunc(report.Evacuations, func(e progress.Entry) bool { return e.UID == v.UID && isOpen(e) })
		if !host.Occupies(v, s.host) || listed {
			continue
		}
		// On a host that is not cordoned the VMs are only counted, so nobody needs to read their migrations.
		var migrations host.Migrations
		if report.Cordoned {
			migrations = s.migrations(ctx)
		}
		report.Remaining = append(report.Remaining, progress.RemainingOf(v, s.movers(ctx, vmis).Of(v), progress.HostState{Cordoned: report.Cordoned, Evacuating: evacuating}, migrations))
	}
	progress.SortRemaining(report.Remaining)
	report.Empty = report.hostRead && report.Namespace == "" && !evacuating && len(report.Remaining) == 0
}

// addSourceHosts names the host that a VM has left by migration, where the user cluster has not.
func (s *source) addSourceHosts(ctx context.Context, entries []progress.Entry, vmis vmisByUID) {
	for i := range entries {
		entry, v := &entries[i], vmis[entries[i].UID]
		known, seen := s.sourceHosts[entry.UID]
		switch {
		case entry.Host != "":
			if isOpen(*entry) {
				s.sourceHosts[entry.UID] = entry.Host
			}
		case seen:
			entry.Host = known
		case v != nil && (s.all || isOpen(*entry)) && progress.LeftByLastMigration(v):
			// If that fails, the host stays unknown.
			entry.Host, _ = s.Infra.Clients().MigratedFrom(ctx, v)
			s.sourceHosts[entry.UID] = entry.Host
		}
	}
}

type vmisByUID map[types.UID]*vmi.VMI

// uncordoned warns of uncordoned hosts, since an admin may expect an uncordon to stop the evacuations.
func (s *source) uncordoned(ctx context.Context, entries []progress.Entry) []string {
	var hosts, notes []string
	for _, entry := range entries {
		if entry.Marked || entry.Requested && entry.Reason != v1alpha1.ReasonNotExternal {
			hosts = append(hosts, entry.Host)
		}
	}
	for _, name := range slices.Compact(hosts) {
		if read := s.hostNamed(ctx, name); read.node != nil && !read.cordoned() {
			notes = append(notes, fmt.Sprintf("Host %s is not cordoned, but that stops no evacuation. To stop them, run kubectl evacuator cancel %s", name, name))
		}
	}
	return notes
}
