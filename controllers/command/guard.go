package command

import (
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// restartSettleTime is how long a restart request that got no reply may still arrive.
// KubeVirt's restart takes no precondition, so a late request would restart the new VMI
// too. An API server gives up on a request after a minute, which is added to our own timeout.
const restartSettleTime = targetTimeout + time.Minute

// guard decides whether a request that is due may be sent. v is nil if the target has no VMI.
func guard(command *v1alpha1.Command, v *vmi.VMI, clusters []v1alpha1.UserCluster, hub Options) decision {
	var owners, paused []string
	for i := range clusters {
		// A VM with no cluster label may still be a node of this cluster, so assume that it is.
		if cluster := &clusters[i]; v == nil || v.ForeignCluster(cluster.ClusterName()) == "" {
			owners = append(owners, cluster.Name)
			if cluster.Spec.Paused {
				paused = append(paused, cluster.Name)
			}
		}
	}
	action, attempt := command.Spec.Action, command.Status.Attempt
	switch {
	case action == v1alpha1.ActionRestart && attempt != nil && attempt.Reply == "" && hub.Clock.Since(attempt.SentAt.Time) < restartSettleTime:
		return pending(v1alpha1.CommandReasonUnconfirmed, "The request to %s may still arrive; if it has not by %s, it is sent again", describeAction(command), phrase.Time(attempt.SentAt.Add(restartSettleTime)))
	case (action == v1alpha1.ActionStop || action == v1alpha1.ActionRestart) && !command.Spec.Force && len(owners) > 0:
		return refuseForNode(command, v, owners)
	case hub.Paused:
		return pending(v1alpha1.CommandReasonPaused, "The hub is paused")
	case len(paused) > 0:
		return pending(v1alpha1.CommandReasonPaused, "UserCluster %s is paused", phrase.Names(paused))
	case hub.DryRun:
		return failed(v1alpha1.CommandReasonDryRun, "The hub runs with --dry-run; it would have asked to %s", describeAction(command))
	default:
		return sendNow
	}
}

func refuseForNode(command *v1alpha1.Command, v *vmi.VMI, owners []string) decision {
	is := "is"
	if v == nil || v.ClusterID == "" && v.ClusterName == "" {
		is = "may be"
	}
	return failed(v1alpha1.CommandReasonClusterNode, "%s %s a node of UserCluster %s. Use Evacuate, which drains it within that cluster's budgets, or set force",
		describe(command), is, phrase.Names(owners))
}
