package maintenance

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/maintenance/work"
	"github.com/evacuator/evacuator/internal/phrase"
)

const maxConditionBytes = 1024

// summary is the state of a whole maintenance.
type summary struct {
	cause
	phase   v1alpha1.MaintenancePhase
	stalled bool
}

// summarize sets the phase, the counts and the conditions. The hold is what lets no host begin, if anything.
func (p *pass) summarize(hold cause, err error) {
	status := &p.m.Status
	status.ObservedGeneration = p.m.Generation
	status.Total, status.Done, status.Failed = int32(len(status.Hosts)), countHosts(status, v1alpha1.HostDone), countHosts(status, v1alpha1.HostFailed) //nolint:gosec // There are at most 1,000 hosts.

	s := p.summary(hold)
	if err != nil && !s.phase.Finished() {
		s.cause, s.stalled = because(v1alpha1.MaintenanceReasonRequestFailed, "%v", err), isRefusal(err)
	}
	status.Phase = s.phase
	if s.phase.Finished() {
		status.FinishedAt = cmp.Or(status.FinishedAt, p.instant())
	} else {
		status.FinishedAt = nil
	}

	succeeded := s.phase == v1alpha1.MaintenanceSucceeded
	condition := func(conditionType string, value metav1.ConditionStatus) metav1.Condition {
		return metav1.Condition{
			Type: conditionType, Status: value, Reason: string(s.Reason), Message: phrase.Shorten(phrase.Steady(s.Message), maxConditionBytes),
			ObservedGeneration: p.m.Generation, LastTransitionTime: metav1.NewTime(p.now),
		}
	}
	for conditionType, present := range map[string]bool{v1alpha1.ConditionStalled: s.stalled, v1alpha1.ConditionReconciling: !s.stalled && !succeeded} {
		if present {
			meta.SetStatusCondition(&status.Conditions, condition(conditionType, metav1.ConditionTrue))
		} else {
			meta.RemoveStatusCondition(&status.Conditions, conditionType)
		}
	}
	ready := metav1.ConditionFalse
	if succeeded {
		ready = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, condition(v1alpha1.ConditionReady, ready))
}

// isRefusal is true for an error that trying again will not end, such as a missing right.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err)
}

func (p *pass) summary(hold cause) summary {
	status := &p.m.Status
	active := hostsWhere(status, func(h *v1alpha1.HostStatus) bool { return h.Phase.Active() })
	pending := countHosts(status, v1alpha1.HostPending)
	running := func(why cause, stalled bool) summary { return summary{why, v1alpha1.MaintenanceRunning, stalled} }
	switch {
	case status.StartedAt == nil:
		return summary{hold, v1alpha1.MaintenancePending, hold.Reason.NeedsPerson()}
	case hold.Reason == v1alpha1.MaintenanceReasonDryRun:
		return summary{hold, status.Phase, false}
	case status.Done == status.Total && status.Phase != v1alpha1.MaintenanceSucceeded && p.showsAnythingOf(p.m):
		return running(because(v1alpha1.MaintenanceReasonProgressing, "Putting the last hosts back into service"), false)
	case status.Done == status.Total:
		return summary{because(v1alpha1.MaintenanceReasonSucceeded, "%d of %d hosts are done", status.Done, status.Total), v1alpha1.MaintenanceSucceeded, false}
	case len(active) == 0 && (pending == 0 || p.tooManyFailures()):
		return summary{p.failure(), v1alpha1.MaintenanceFailed, true}
	case hold.Reason.NeedsPerson():
		return running(hold, true)
	}
	if h := firstStalled(status); h != nil {
		return running(causeOf(h), true)
	}
	switch {
	case len(active) > 0:
		return running(because(v1alpha1.MaintenanceReasonProgressing, "%d of %d hosts are done; at work on %s", status.Done, status.Total, phrase.Names(active)), false)
	case hold != cause{}:
		return running(hold, false)
	default:
		why := p.whyNoneBegins()
		return running(why, why.Reason.NeedsPerson() || why.Reason == v1alpha1.MaintenanceReasonSkipped)
	}
}

// firstStalled prefers a host that needs a person to one that only waits for a pause to end.
func firstStalled(status *v1alpha1.HostMaintenanceStatus) (first *v1alpha1.HostStatus) {
	for i := range status.Hosts {
		h := &status.Hosts[i]
		if h.Drain != nil && h.Drain.StalledSince != nil && (first == nil || first.Reason == v1alpha1.MaintenanceReasonPaused) {
			first = h
		}
	}
	return first
}

func (p *pass) failure() cause {
	status := &p.m.Status
	first := &status.Hosts[slices.IndexFunc(status.Hosts, func(h v1alpha1.HostStatus) bool { return h.Phase == v1alpha1.HostFailed })]
	advice := "Repair it and run " + work.HowToAnnotate(first.Name, p.m)
	if first.Reason == v1alpha1.MaintenanceReasonHostDeleted {
		advice = "If it joins again, run " + work.HowToAnnotate(first.Name, p.m)
	}
	if countHosts(status, v1alpha1.HostPending) > 0 {
		advice += ", or raise spec.maxFailures to go on without it"
	}
	return because(v1alpha1.MaintenanceReasonHostsFailed, "%d of %d hosts have failed. %s. %s", status.Failed, status.Total, causeOf(first).Message, advice)
}

// whyNoneBegins explains a maintenance that has hosts to do and none at work.
func (p *pass) whyNoneBegins() cause {
	hosts := p.m.Status.Hosts
	unavailable := order.Unavailable(hosts, p.nodes)
	// A host that is done or skipped is cordoned for a moment longer, and one of another maintenance comes back by itself.
	var out, inUse []string
	for name := range unavailable {
		switch c := claim.Of(p.nodes[name]); {
		case c == nil || slices.ContainsFunc(p.uses[name], func(u claim.Use) bool { return u.Host.Phase == v1alpha1.HostFailed }):
			out = append(out, name)
		case c.UID != p.m.UID:
			inUse = append(inUse, name)
		}
	}
	switch {
	case len(out) >= p.maxUnavailable():
		return because(v1alpha1.MaintenanceReasonHostsUnavailable, "Hosts that are cordoned or not Ready use up spec.maxUnavailable: %s. Put them back into service, or raise it", phrase.Names(out))
	case len(out)+len(inUse) >= p.maxUnavailable():
		return because(v1alpha1.MaintenanceReasonHostInUse, "Hosts that another HostMaintenance has use up spec.maxUnavailable: %s", phrase.Names(inUse))
	}
	// While some host only awaits its turn, the obstacles of the others do not hold the maintenance.
	if !slices.ContainsFunc(hosts, func(h v1alpha1.HostStatus) bool { return h.Phase == v1alpha1.HostPending && h.Reason == "" }) {
		return causeOf(&hosts[slices.IndexFunc(hosts, func(h v1alpha1.HostStatus) bool { return h.Phase == v1alpha1.HostPending })])
	}
	return because(v1alpha1.MaintenanceReasonProgressing, "%d of %d hosts are done; choosing the next", p.m.Status.Done, p.m.Status.Total)
}

func causeOf(h *v1alpha1.HostStatus) cause {
	return because(h.Reason, "Host %s: %s", h.Name, h.Message)
}

func readyReason(status *v1alpha1.HostMaintenanceStatus) v1alpha1.MaintenanceReason {
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return v1alpha1.MaintenanceReason(ready.Reason)
	}
	return ""
}

func hostsWhere(status *v1alpha1.HostMaintenanceStatus, matches func(*v1alpha1.HostStatus) bool) []string {
	var names []string
	for i := range status.Hosts {
		if matches(&status.Hosts[i]) {
			names = append(names, status.Hosts[i].Name)
		}
	}
	return names
}

func countHosts(status *v1alpha1.HostMaintenanceStatus, phase v1alpha1.HostPhase) (count int32) {
	for i := range status.Hosts {
		if status.Hosts[i].Phase == phase {
			count++
		}
	}
	return count
}
