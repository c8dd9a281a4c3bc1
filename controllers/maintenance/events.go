package maintenance

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

const eventAction = "Maintain"

// announce turns a stored change of status into Events and logs. A host's Events are on its Node too.
func (r *reconciler) announce(ctx context.Context, s *snapshot, before *v1alpha1.HostMaintenanceStatus, m *v1alpha1.HostMaintenance) {
	earlier := map[string]*v1alpha1.HostStatus{}
	for i := range before.Hosts {
		earlier[before.Hosts[i].Name] = &before.Hosts[i]
	}
	for i := range m.Status.Hosts {
		h := &m.Status.Hosts[i]
		reason, message := hostEvent(cmp.Or(earlier[h.Name], &v1alpha1.HostStatus{Phase: v1alpha1.HostPending}), h)
		if reason == "" {
			continue
		}
		kind := eventType(reason == v1alpha1.EventHostFailed || reason == v1alpha1.EventHostSkipped)
		log.FromContext(ctx).Info("Host changed", "host", h.Name, "phase", h.Phase, "reason", h.Reason, "message", message)
		// The recorder merges Events that differ only in their message, so each names its host as the related object.
		n := cmp.Or(s.nodes[h.Name], &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.Name}})
		r.events.Eventf(m, n, kind, reason, eventAction, "Host %s %s", h.Name, message)
		r.events.Eventf(n, m, kind, reason, eventAction, "In HostMaintenance %s, the host %s", m.Name, message)
	}

	if reason := readyReason(&m.Status); reason != readyReason(before) {
		ready := meta.FindStatusCondition(m.Status.Conditions, v1alpha1.ConditionReady)
		log.FromContext(ctx).Info("HostMaintenance changed", "phase", m.Status.Phase, "reason", reason, "message", ready.Message)
		r.events.Eventf(m, nil, eventType(isStalled(m)), ready.Reason, eventAction, "%s", ready.Message)
	}
}

func (p *pass) warnOfUnknownServed(ctx context.Context, n *corev1.Node) {
	message := fmt.Sprintf("The hub may not list Leases, so it leaves all VMs of Cluster API on host %s to their provider, "+
		"even if Evacuator serves their cluster; apply this release's config/rbac/hub/maintenance.yaml", n.Name)
	log.FromContext(ctx).Info(message, "host", n.Name)
	p.events.Eventf(p.m, n, corev1.EventTypeWarning, string(v1alpha1.ReasonRightsMissing), eventAction, "%s", message)
}

// hostEvent returns no reason if the host's phase is the same. Its message follows the host's name.
func hostEvent(before, after *v1alpha1.HostStatus) (reason, message string) {
	switch {
	case before.Phase == after.Phase:
		return "", ""
	case after.Phase == v1alpha1.HostDraining:
		return v1alpha1.EventHostDraining, "is being drained"
	case after.Phase == v1alpha1.HostEmpty:
		return v1alpha1.EventHostEmpty, "is empty, and its work may begin"
	case after.Phase == v1alpha1.HostDone:
		return v1alpha1.EventHostDone, "is done"
	case after.Phase == v1alpha1.HostFailed:
		return v1alpha1.EventHostFailed, fmt.Sprintf("has failed (%s). %s", after.Reason, after.Message)
	default:
		return v1alpha1.EventHostSkipped, "is skipped. " + after.Message
	}
}

func eventType(warning bool) string {
	if warning {
		return corev1.EventTypeWarning
	}
	return corev1.EventTypeNormal
}

func isStalled(m *v1alpha1.HostMaintenance) bool {
	return meta.IsStatusConditionTrue(m.Status.Conditions, v1alpha1.ConditionStalled)
}
