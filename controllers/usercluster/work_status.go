package usercluster

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/fleet"
)

// conditionsOf derives the conditions from the status that the agent reported. The revision is that of
// the Deployment in the work.
func conditionsOf(work *workv1.ManifestWork, revision string) conditions {
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
	if applied == nil {
		return conditions{connected: fleet.Statef(v1alpha1.UserClusterAwaitingAgent,
			"No work agent has reported on ManifestWork %s; its cluster name must be %s", work.Name, work.Namespace)}
	}
	result := conditions{connected: fleet.Statef(v1alpha1.UserClusterSucceeded, "The work agent has reported"), available: availability(work, revision)}
	switch {
	case applied.ObservedGeneration != work.Generation:
		result.applied = fleet.Statef(v1alpha1.UserClusterAwaitingAgent, "The work agent has not reported on generation %d of ManifestWork %s", work.Generation, work.Name)
	case applied.Status != metav1.ConditionTrue:
		result.applied = fleet.Statef(v1alpha1.UserClusterApplyFailed, "The work agent cannot apply %s", firstFailure(work, applied))
	default:
		result.applied = fleet.Statef(v1alpha1.UserClusterSucceeded, "The work agent has applied %d objects", len(work.Spec.Workload.Manifests))
	}
	return result
}

func firstFailure(work *workv1.ManifestWork, applied *metav1.Condition) string {
	for _, manifest := range work.Status.ResourceStatus.Manifests {
		if condition := meta.FindStatusCondition(manifest.Conditions, workv1.ManifestApplied); condition != nil && condition.Status != metav1.ConditionTrue {
			return fmt.Sprintf("%s %s: %s", manifest.ResourceMeta.Kind, manifest.ResourceMeta.Name, condition.Message)
		}
	}
	return "the work: " + applied.Message
}

// availability reports the manager as available only once no pod of an earlier spec is left. Such a
// pod might still be evacuating after the cluster was paused.
func availability(work *workv1.ManifestWork, revision string) fleet.State {
	feedback := map[string]workv1.FieldValue{}
	for _, manifest := range work.Status.ResourceStatus.Manifests {
		if manifest.ResourceMeta.Kind != "Deployment" {
			continue
		}
		// Agents go on reporting the last feedback of an object that is gone.
		if meta.IsStatusConditionFalse(manifest.Conditions, workv1.ManifestAvailable) {
			return fleet.Statef(v1alpha1.UserClusterManagerUnavailable, "Deployment evacuator-system/evacuator is missing from the cluster; the work agent has yet to apply it again")
		}
		for _, value := range manifest.StatusFeedbacks.Values {
			feedback[value.Name] = value.Value
		}
	}
	number := func(name string) int64 { return ptr.Deref(feedback[name].Integer, 0) }
	switch {
	case ptr.Deref(feedback[feedbackRevision].String, "") != revision || number(feedbackObservedGeneration) < number(feedbackGeneration):
		return fleet.Statef(v1alpha1.UserClusterProgressing, "The work agent has not reported on the manager's current version")
	case number(feedbackAvailableReplicas) == 0:
		return fleet.Statef(v1alpha1.UserClusterManagerUnavailable, "The manager has no available pod; look at Deployment evacuator-system/evacuator in the cluster, and at its Secret")
	case number(feedbackUpdatedReplicas) < number(feedbackReplicas):
		return fleet.Statef(v1alpha1.UserClusterProgressing, "A pod of the manager's earlier version still runs")
	default:
		return fleet.Statef(v1alpha1.UserClusterSucceeded, "The delivered manager is available")
	}
}
