package claim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
)

func setConditions(n *corev1.Node, uses []Use, holder *Use, abandonedBy *string, now time.Time) {
	var planned, draining, drained, inProgress string
	if i := slices.IndexFunc(uses, func(u Use) bool { return u.Ahead() && !u.Active() }); i >= 0 {
		planned = fmt.Sprintf("HostMaintenance %s will drain this host", uses[i].Maintenance.Name)
	}
	switch left := node.Condition(n, corev1.NodeMaintenanceInProgress); {
	case holder != nil && holder.Host.Phase == v1alpha1.HostFailed:
		inProgress = fmt.Sprintf("The host has failed in HostMaintenance %s, and stays cordoned. %s", holder.Maintenance.Name, holder.Host.Message)
	case holder != nil:
		inProgress = fmt.Sprintf("HostMaintenance %s has this host", holder.Maintenance.Name)
	case abandonedBy != nil && n.Spec.Unschedulable:
		inProgress = fmt.Sprintf("HostMaintenance %s was deleted, and %s", *abandonedBy, abandoned)
	case left != nil && n.Spec.Unschedulable && strings.HasSuffix(left.Message, abandoned):
		inProgress = left.Message
	}
	if holder != nil && holder.Host.Phase == v1alpha1.HostDraining {
		draining = fmt.Sprintf("HostMaintenance %s is draining this host", holder.Maintenance.Name)
	}
	if isEmpty(n, holder) {
		drained = fmt.Sprintf("HostMaintenance %s has emptied this host", holder.Maintenance.Name)
	}
	setCondition(n, corev1.NodeMaintenancePlanned, planned, now)
	setCondition(n, corev1.NodeDrainInProgress, draining, now)
	setCondition(n, corev1.NodeDrained, drained, now)
	setCondition(n, corev1.NodeMaintenanceInProgress, inProgress, now)
}

// abandoned ends the message that outlives a claim, for as long as the host stays cordoned.
const abandoned = "its work on this host may be unfinished. Uncordon the host once it is fit for VMs"

// setCondition makes the condition true, or removes it if the message is empty. It leaves one alone that someone else has set.
func setCondition(n *corev1.Node, conditionType corev1.NodeConditionType, message string, now time.Time) {
	switch existing := node.Condition(n, conditionType); {
	case existing != nil && existing.Reason != v1alpha1.CauseHostMaintenance:
	case existing != nil && message == "":
		n.Status.Conditions = slices.DeleteFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == conditionType })
	case existing != nil:
		existing.Status, existing.Message = corev1.ConditionTrue, message
	case message != "":
		n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{
			Type: conditionType, Status: corev1.ConditionTrue, Reason: v1alpha1.CauseHostMaintenance, Message: message,
			LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
		})
	}
}

// Shows reports whether the Node has anything that a maintenance has put there.
func Shows(n *corev1.Node) bool {
	return Of(n) != nil || node.HasTaint(n, v1alpha1.MaintenancePendingTaint) || n.Labels[v1alpha1.EmptyLabel] != "" ||
		slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Reason == v1alpha1.CauseHostMaintenance })
}
