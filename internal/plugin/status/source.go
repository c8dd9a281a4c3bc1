package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// source reads the clusters that are connected.
type source struct {
	connect.Clusters
	options
	namespace string
	// vmis and records are nil if their cluster is not connected.
	vmis, records client.Reader

	details      hostDetails
	maintenances maintenanceRead
	planned      plannedNodes
	// sourceHosts has the host that each VMI's latest evacuation was from.
	sourceHosts map[types.UID]string
}

func newSource(clusters connect.Clusters, opts options, namespace string) *source {
	s := &source{Clusters: clusters, options: opts, namespace: namespace, sourceHosts: map[types.UID]string{}}
	if s.Infra != nil {
		s.vmis = s.Infra.Client
	}
	if s.Tenant != nil {
		s.records = s.Tenant.Client
	}
	return s
}

// checkNames fails for an unknown host, namespace or maintenance, so that a typo does not look like one with no evacuations.
func (s *source) checkNames(ctx context.Context) error {
	if s.maintenance != "" {
		if s.Infra == nil {
			return fmt.Errorf("a HostMaintenance is in the infra cluster: %w", s.InfraErr)
		}
		if _, err := s.readMaintenances(ctx); err != nil {
			return err
		}
	}
	if s.Infra == nil {
		return nil
	}
	if err := s.Infra.CheckNamespace(ctx); err != nil || s.host == "" {
		return err
	}
	_, err := host.Find(ctx, s.Infra.Clientset, s.host)
	if err != nil {
		// Only a deleted host needs the VMIs. If they cannot be listed, it stays unknown.
		vmis, _ := s.Infra.ListVMIs(ctx)
		_, err = host.FindMarked(ctx, s.Infra.Clientset, s.host, vmis)
	}
	return err
}

// read returns a report if any cluster could be read, and an error if any could not.
func (s *source) read(ctx context.Context, now time.Time) (*Report, error) {
	vmis, infraErr := s.readVMIs(ctx)
	records, tenantErr := s.readRecords(ctx)
	report := &Report{
		Host: s.host, Namespace: s.namespace, SeesInfra: s.vmis != nil && infraErr == nil, SeesUser: s.records != nil && tenantErr == nil,
		Evacuations: []progress.Entry{}, now: now, everyHost: s.maintenance != "", wide: s.wide,
	}
	if !report.SeesInfra && !report.SeesUser {
		return nil, cmp.Or(infraErr, tenantErr)
	}
	var fromVMIs []progress.Entry
	for _, v := range vmis {
		if entry, found := progress.FromVMI(v, now); found {
			fromVMIs = append(fromVMIs, entry)
		}
	}
	entries := progress.Join(fromVMIs, records)
	s.addSourceHosts(ctx, entries, vmis)
	progress.Sort(entries)
	for _, entry := range entries {
		if (s.host == "" || entry.Host == s.host) && (s.namespace == "" || entry.Namespace == s.namespace) {
			report.Evacuations = append(report.Evacuations, entry)
		}
	}
	if report.SeesInfra {
		report.Namespace = s.Infra.Namespace
		s.addMaintenances(ctx, report)
		s.addHosts(ctx, report, vmis)
	}
	s.addPlanned(ctx, report, vmis)
	return report, cmp.Or(infraErr, tenantErr)
}

func (s *source) readVMIs(ctx context.Context) (vmisByUID, error) {
	if s.vmis == nil {
		return nil, nil
	}
	var list vmi.List
	if err := s.vmis.List(ctx, &list, client.InNamespace(s.Infra.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, explain(err, "VMIs", "name a namespace with --infra-namespace, or ask for the ClusterRole "+connect.InfraViewer)
	}
	vmis := make(vmisByUID, len(list.Items))
	for i := range list.Items {
		vmis[list.Items[i].UID] = &list.Items[i]
	}
	return vmis, nil
}

func (s *source) readRecords(ctx context.Context) ([]progress.Entry, error) {
	if s.records == nil {
		return nil, nil
	}
	var list v1alpha1.EvacuationList
	if err := s.records.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, explain(err, "Evacuations", "ask for the ClusterRole "+connect.TenantViewer)
	}
	var entries []progress.Entry
	for i := range list.Items {
		// The manager ignores a record that was made by hand.
		if evacuation := &list.Items[i]; record.Genuine(evacuation, evacuation.Spec.VMI.Namespace) {
			entries = append(entries, progress.FromRecord(evacuation))
		}
	}
	return entries, nil
}

func explain(err error, kind, fix string) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("listing %s: %w; %s", kind, err, fix)
	}
	return fmt.Errorf("listing %s: %w", kind, err)
}

// notes say what the report cannot show, and what is easily misread. A note is left out if the user lacks the rights for it.
func (s *source) notes(ctx context.Context, report *Report) []string {
	var notes []string
	if report.SeesUser {
		if leader, err := s.Tenant.Leader(ctx, report.now); err == nil && leader == "" {
			notes = append(notes, "No manager holds the lease, so nothing is moving and records may be out of date. Run kubectl evacuator doctor.")
		}
	}
	if !report.SeesInfra {
		return append(notes, "This is from the Evacuations of "+s.Tenant.Name+". A mark that the manager has not picked up shows only with --infra-kubeconfig.")
	}
	notes = slices.Concat(notes, s.Infra.Limits(), s.maintenanceNotes(), s.uncordoned(ctx, report.Evacuations))
	if migrations := s.details.migrations; migrations != nil && migrations.Err != nil {
		notes = append(notes, connect.MigrationsNote(migrations.Err))
	}
	if report.count(isOpen) == 0 && report.hasStranded() && !report.hasHost() {
		notes = append(notes, "To empty the host, run kubectl evacuator drain "+s.host)
	}
	if s.host != "" && !report.hostRead {
		notes = append(notes, connect.HostNotKnown(s.host))
	}
	if slices.ContainsFunc(report.Evacuations, func(e progress.Entry) bool { return e.Evacuation == "" && e.Phase != "" && e.Reason != "" }) {
		notes = append(notes, "Phases and blockers are as the tenants report them. To see which pod or budget is behind one, use that tenant's kubeconfig.")
	}
	return notes
}
