package maintenance

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/maintenance/work"
	"github.com/evacuator/evacuator/internal/phrase"
)

// admit says why no host may begin now, if so. Until the maintenance starts, it also keeps the list of hosts up to date.
func (p *pass) admit(ctx context.Context) (cause, error) {
	status := &p.m.Status
	invalid, err := p.checkSpec(ctx)
	if err != nil {
		return cause{}, err
	}
	if status.StartedAt == nil {
		// Tenants get no notice of a maintenance that cannot run.
		if status.Hosts = nil; invalid == (cause{}) {
			invalid = p.selectHosts()
		}
	}
	notBefore := order.NotBefore(p.m, p.now)
	if notBefore.After(p.now) {
		p.lookAgainAt(notBefore)
	}
	switch {
	case invalid != cause{}:
		return invalid, nil
	case p.m.Spec.Paused:
		return because(v1alpha1.MaintenanceReasonPaused, "No host begins while spec.paused is true"), nil
	case p.Paused:
		return because(v1alpha1.MaintenanceReasonPaused, "No host begins while the hub runs with --paused"), nil
	case p.m.Spec.StartAt != nil && p.m.Spec.StartAt.After(p.now):
		return because(v1alpha1.MaintenanceReasonScheduled, "No host begins before %s", phrase.Time(notBefore)), nil
	case notBefore.After(p.now):
		return because(v1alpha1.MaintenanceReasonOutsideWindow, "No host begins before the next window opens at %s", phrase.Time(notBefore)), nil
	}
	if status.StartedAt == nil {
		status.StartedAt = p.instant()
	}
	return cause{}, nil
}

func (p *pass) selectHosts() cause {
	selector, err := metav1.LabelSelectorAsSelector(&p.m.Spec.HostSelector)
	if err != nil {
		return because(v1alpha1.MaintenanceReasonInvalidSpec, "spec.hostSelector: %v", err)
	}
	var names []string
	for name, n := range p.nodes {
		if selector.Matches(labels.Set(n.Labels)) {
			names = append(names, name)
		}
	}
	switch {
	case len(names) == 0:
		return because(v1alpha1.MaintenanceReasonNoHosts, "No host has the labels %s; correct spec.hostSelector. The maintenance starts as soon as one matches", phrase.Quote(selector.String()))
	case len(names) > v1alpha1.MaxMaintenanceHosts:
		return because(v1alpha1.MaintenanceReasonInvalidSpec, "spec.hostSelector matches %d hosts, and the limit is %d; split them among several HostMaintenances", len(names), v1alpha1.MaxMaintenanceHosts)
	}
	slices.Sort(names)
	for _, name := range names {
		p.m.Status.Hosts = append(p.m.Status.Hosts, v1alpha1.HostStatus{Name: name, Phase: v1alpha1.HostPending})
	}
	return cause{}
}

// checkSpec finds the faults that the API server could not, before any host is cordoned for nothing.
func (p *pass) checkSpec(ctx context.Context) (cause, error) {
	if _, err := policy.ParseWindows(p.m.Spec.Windows); err != nil {
		return because(v1alpha1.MaintenanceReasonInvalidSpec, "%v", err), nil
	}
	if invalid := p.checkJobNamespace(); invalid != (cause{}) {
		return invalid, nil
	}
	// A dry run costs a request, so one that has passed is repeated only for a new spec, and before each host begins.
	if p.m.Status.ObservedGeneration == p.m.Generation && !jobUnchecked(p.m) {
		return cause{}, nil
	}
	return p.checkJob(ctx, "dry-run")
}

func (p *pass) checkJobNamespace() cause {
	switch job := p.m.Spec.Work.Job; {
	case job == nil || string(job.Namespace) == p.JobNamespace:
		return cause{}
	case p.JobNamespace == "":
		return because(v1alpha1.MaintenanceReasonJobNotAllowed, "The hub runs no Jobs; start it with --maintenance-namespace=%s, or remove spec.work.job", job.Namespace)
	default:
		return because(v1alpha1.MaintenanceReasonJobNotAllowed, "Jobs may run only in the hub's --maintenance-namespace; change spec.work.job.namespace from %s to %s", job.Namespace, p.JobNamespace)
	}
}

// checkJob asks the API server whether it would take the host's Job.
func (p *pass) checkJob(ctx context.Context, hostName string) (cause, error) {
	if p.m.Spec.Work.Job == nil {
		return cause{}, nil
	}
	job, err := work.NewJob(p.m, hostName)
	if err != nil {
		return because(v1alpha1.MaintenanceReasonInvalidJob, "%v", err), nil
	}
	switch err := p.live.Create(ctx, job, client.DryRunAll); {
	case err == nil || apierrors.IsAlreadyExists(err):
		return cause{}, nil
	case apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
		p.next = sooner(p.next, idlePoll)
		return because(v1alpha1.MaintenanceReasonInvalidJob, "The API server would refuse the Job of spec.work.job: %v", err), nil
	default:
		return cause{}, fmt.Errorf("checking the Job: %w", err)
	}
}

// jobUnchecked reports whether the last pass found the Job refused, or may not have checked it.
func jobUnchecked(m *v1alpha1.HostMaintenance) bool {
	reason := readyReason(&m.Status)
	return reason == v1alpha1.MaintenanceReasonInvalidJob || reason == v1alpha1.MaintenanceReasonRequestFailed || reason == v1alpha1.MaintenanceReasonDryRun
}
