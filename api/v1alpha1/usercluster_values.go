package v1alpha1

const (
	// OffboardFinalizer keeps a UserCluster until its evacuations have ended and what the hub applied is gone.
	OffboardFinalizer = "evacuator.dev/offboard"

	// AbandonAnnotation on a UserCluster that is being deleted lets the deletion finish without cleaning up the user cluster.
	AbandonAnnotation = "evacuator.dev/abandon"

	// EnabledLabel has a hub with --discover-cluster-api keep a UserCluster for a Cluster of Cluster API on which it is "true".
	EnabledLabel = "evacuator.dev/enabled"

	// DiscoveredLabel is "true" on a UserCluster that the hub has made for a Cluster. The hub deletes no other.
	DiscoveredLabel = "evacuator.dev/discovered"

	// WindDownVariable is the environment variable that the hub sets to "true" for a delivered manager that it is about to remove.
	// The manager then starts no evacuation, and cancels those that can be undone. An older manager ignores it, where a flag would stop it.
	WindDownVariable = "EVACUATOR_WIND_DOWN"
)

// Condition types of a UserCluster, which Ready sums up in this order.
const (
	// ConditionConnected is true while the hub can reach the user cluster, or while its work agent has reported and is not silent.
	ConditionConnected = "Connected"
	// ConditionApplied is true once the CRDs, policies and other objects of the current spec are in the user cluster.
	ConditionApplied = "Applied"
	// ConditionAvailable is true while the hub, or the manager that it delivered, is ready to evacuate.
	ConditionAvailable = "Available"
)

// UserClusterReason is the reason of a UserCluster's condition.
type UserClusterReason string

const (
	// UserClusterSucceeded means that the condition is true.
	UserClusterSucceeded UserClusterReason = "Succeeded"
	// UserClusterProgressing means that the hub is connecting, applying or starting.
	UserClusterProgressing UserClusterReason = "Progressing"
	// UserClusterDuplicateName means that an older UserCluster in the namespace has the same clusterName, or also has a manifestWork.
	UserClusterDuplicateName UserClusterReason = "DuplicateClusterName"
	// UserClusterClusterUnavailable means that Cluster API is not installed, or that the Cluster of spec.clusterAPI is missing, may not be read or is not on KubeVirt.
	UserClusterClusterUnavailable UserClusterReason = "ClusterUnavailable"
	// UserClusterVMsNotFound means that no Machine of the Cluster has a VMI in the UserCluster's namespace, as when the VMs run in another namespace or infra cluster.
	UserClusterVMsNotFound UserClusterReason = "VMsNotFound"
	// UserClusterSecretUnavailable means that the Secret or its key is missing, or the hub may not read it.
	UserClusterSecretUnavailable UserClusterReason = "SecretUnavailable"
	// UserClusterKubeconfigRefused means that the kubeconfig is malformed, or would run a program, read a file or skip TLS checks.
	UserClusterKubeconfigRefused UserClusterReason = "KubeconfigRefused"
	// UserClusterUnreachable means that the user cluster's API server does not respond.
	UserClusterUnreachable UserClusterReason = "Unreachable"
	// UserClusterAccessDenied means that the server's certificate is not trusted, or the kubeconfig's credentials are rejected or lack rights, or the hub lacks its role for Cluster API.
	UserClusterAccessDenied UserClusterReason = "AccessDenied"
	// UserClusterNotOwned means that an object to apply already exists, and is someone else's.
	UserClusterNotOwned UserClusterReason = "NotOwned"
	// UserClusterApplyFailed means that an object could not be applied or pruned.
	UserClusterApplyFailed UserClusterReason = "ApplyFailed"
	// UserClusterLeaseHeld means that a manager or another hub holds the lease in the user cluster.
	UserClusterLeaseHeld UserClusterReason = "LeaseHeld"
	// UserClusterCannotDeliver means that the hub lacks --manager-image, the ManifestWork CRD or the right to it, or runs with --seed-kubeconfig.
	UserClusterCannotDeliver UserClusterReason = "CannotDeliver"
	// UserClusterAwaitingAgent means that the work agent has not reported on the current ManifestWork.
	UserClusterAwaitingAgent UserClusterReason = "AwaitingAgent"
	// UserClusterAgentSilent means that the work agent has not been connected for five minutes, so its last report may be out of date.
	UserClusterAgentSilent UserClusterReason = "AgentSilent"
	// UserClusterManagerUnavailable means that the hub's controllers for the cluster have failed, or the delivered manager is not available at its current version.
	UserClusterManagerUnavailable UserClusterReason = "ManagerUnavailable"
	// UserClusterTooLarge means that a response of the user cluster, or all the objects that the hub must cache, exceed the hub's limits.
	UserClusterTooLarge UserClusterReason = "TooLarge"
	// UserClusterOffboarding means that the UserCluster is being deleted, and waits for what the message says.
	UserClusterOffboarding UserClusterReason = "Offboarding"
)

// NeedsPerson reports whether waiting alone will not make the cluster ready.
func (r UserClusterReason) NeedsPerson() bool {
	switch r {
	case UserClusterDuplicateName, UserClusterKubeconfigRefused, UserClusterAccessDenied, UserClusterNotOwned, UserClusterCannotDeliver, UserClusterTooLarge:
		return true
	default:
		return false
	}
}
