package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	host, namespace string
	// vmis and records are nil if their cluster is not connected.
	vmis, records client.Reader
}

func newSource(clusters connect.Clusters, hostName, namespace string) *source {
	s := &source{Clusters: clusters, host: hostName, namespace: namespace}
	if s.Infra != nil {
		s.vmis = s.Infra.Client
	}
	if s.Tenant != nil {
		s.records = s.Tenant.Client
	}
	return s
}

// checkHost fails for an unknown host, so that a typo does not look like a host with no evacuations.
func (s *source) checkHost(ctx context.Context) error {
	if s.Infra == nil || s.host == "" {
		return nil
	}
	_, err := host.Find(ctx, s.Infra.Clientset, s.host)
	return err
}

// read returns a report if any cluster could be read, and an error if any could not.
func (s *source) read(ctx context.Context, now time.Time) (*Report, error) {
	fromVMIs, infraErr := s.readVMIs(ctx, now)
	records, tenantErr := s.readRecords(ctx)
	report := &Report{Host: s.host, SeesInfra: s.vmis != nil && infraErr == nil, SeesUser: s.records != nil && tenantErr == nil, now: now}
	if !report.SeesInfra && !report.SeesUser {
		return nil, cmp.Or(infraErr, tenantErr)
	}
	report.Evacuations = []progress.Entry{}
	for _, entry := range progress.Join(fromVMIs, records) {
		if (s.host == "" || entry.Host == s.host) && (s.namespace == "" || entry.Namespace == s.namespace) {
			report.Evacuations = append(report.Evacuations, entry)
		}
	}
	return report, cmp.Or(infraErr, tenantErr)
}

func (s *source) readVMIs(ctx context.Context, now time.Time) ([]progress.Entry, error) {
	if s.vmis == nil {
		return nil, nil
	}
	var list vmi.List
	if err := s.vmis.List(ctx, &list, client.InNamespace(s.Infra.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, explain(err, "VMIs", "name a namespace with --infra-namespace, or ask for the ClusterRole "+connect.InfraViewer)
	}
	var entries []progress.Entry
	for i := range list.Items {
		if entry, found := progress.FromVMI(&list.Items[i], now); found {
			entries = append(entries, entry)
		}
	}
	return entries, nil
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
	notes = slices.Concat(notes, s.Infra.Limits(), s.uncordoned(ctx, report.Evacuations))
	if slices.ContainsFunc(report.Evacuations, func(e progress.Entry) bool { return e.Evacuation == "" && e.Phase != "" && e.Reason != "" }) {
		notes = append(notes, "Phases and blockers are as the tenants report them. To see which pod or budget is behind one, use that tenant's kubeconfig.")
	}
	return notes
}

// uncordoned warns of uncordoned hosts, since an admin may expect an uncordon to stop the evacuations.
func (s *source) uncordoned(ctx context.Context, entries []progress.Entry) []string {
	var hosts, notes []string
	for _, entry := range entries {
		if (entry.Marked || entry.Requested) && entry.Reason != v1alpha1.ReasonNotExternal {
			hosts = append(hosts, entry.Host)
		}
	}
	for _, name := range slices.Compact(hosts) {
		if node, err := host.Get(ctx, s.Infra.Clientset, name); err == nil && !node.Spec.Unschedulable {
			notes = append(notes, fmt.Sprintf("Host %s is not cordoned, but that stops no evacuation. To stop them, run kubectl evacuator cancel %s", name, name))
		}
	}
	return notes
}
