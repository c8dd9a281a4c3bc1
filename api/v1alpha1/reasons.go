package v1alpha1

import "slices"

// Reason names what an evacuation waits for. Reasons are stable; later releases may add more.
type Reason string

// Reasons to take no step at all.
const (
	// ReasonPaused means that the cluster, pool, Machine or Node is paused.
	ReasonPaused Reason = "Paused"
	// ReasonPauseUnknown means that the pause state cannot be read, which counts as paused.
	ReasonPauseUnknown Reason = "PauseUnknown"
	// ReasonDryRun means that the manager only records what it would do.
	ReasonDryRun Reason = "DryRun"
	// ReasonNotExternal means that the VMI's eviction strategy leaves it to KubeVirt.
	ReasonNotExternal Reason = "NotExternal"
	// ReasonEvictionStrategyUnknown means that the VMI has no eviction strategy and the infra default is not known.
	ReasonEvictionStrategyUnknown Reason = "EvictionStrategyUnknown"
	// ReasonManagedByClusterAPI means that Cluster API's KubeVirt provider evacuates the VMI.
	ReasonManagedByClusterAPI Reason = "ManagedByClusterAPI"
	// ReasonUnreadableVMI means that a field of the VMI that matters cannot be decoded.
	ReasonUnreadableVMI Reason = "UnreadableVMI"
	// ReasonInvalidAnnotation means that an annotation that steers the evacuation is malformed.
	ReasonInvalidAnnotation Reason = "InvalidAnnotation"
	// ReasonInvalidPolicy means that the node's policy has a fault that the API server could not see.
	ReasonInvalidPolicy Reason = "InvalidPolicy"
	// ReasonPolicyRemoved means that the evacuation began under a policy and now has none.
	ReasonPolicyRemoved Reason = "PolicyRemoved"
	// ReasonNoPolicy means that no policy selects the node and --require-policy is set, or a policy of --expect-policies or of the UserCluster is missing.
	ReasonNoPolicy Reason = "NoPolicy"
	// ReasonNoMachine means that the VMI has no Machine to delete.
	ReasonNoMachine Reason = "NoMachine"
	// ReasonMachineRecreated means that the Machine of the VMI's name is not the one that the evacuation began with.
	ReasonMachineRecreated Reason = "MachineRecreated"
	// ReasonNoStrategy means that none of the policy's strategies can apply.
	ReasonNoStrategy Reason = "NoStrategy"
	// ReasonLocalVolumes means that every strategy that could apply would destroy data that only this node has.
	ReasonLocalVolumes Reason = "LocalVolumes"
	// ReasonNoRoomForPods means that the node's pods fit on no other node, and waiting will not bring one.
	ReasonNoRoomForPods Reason = "NoRoomForPods"
	// ReasonMigrationUnsafe means that moving a VM has cut another node of the cluster off, and nobody has allowed it again.
	ReasonMigrationUnsafe Reason = "MigrationUnsafe"
)

// Reasons to wait before the work begins.
const (
	// ReasonOutsideWindow means that no maintenance window is open.
	ReasonOutsideWindow Reason = "OutsideWindow"
	// ReasonNoticePeriod means that this node, or another that is waiting to be drained, is still being given notice.
	ReasonNoticePeriod Reason = "NoticePeriod"
	// ReasonHeld means that an annotation on the Node or on a pod delays the drain.
	ReasonHeld Reason = "Held"
	// ReasonBudgetExhausted means that maxUnavailable lets no further node of the pool go.
	ReasonBudgetExhausted Reason = "BudgetExhausted"
	// ReasonSeveralNodesDown means that the node is down together with others, which may be an outage of the network, so budgets still apply to it.
	ReasonSeveralNodesDown Reason = "SeveralNodesDown"
	// ReasonSurgeExhausted means that maxSurge lets no further replacement boot.
	ReasonSurgeExhausted Reason = "SurgeExhausted"
	// ReasonControlPlaneGuard means that another control-plane node does not serve, or goes first.
	ReasonControlPlaneGuard Reason = "ControlPlaneGuard"
	// ReasonRolloutInProgress means that the MachineDeployment is rolling out, so a replacement might not boot.
	ReasonRolloutInProgress Reason = "RolloutInProgress"
)

// Reasons to wait for work that is under way.
const (
	// ReasonMigrationInProgress means that a migration of the VMI has not ended.
	ReasonMigrationInProgress Reason = "MigrationInProgress"
	// ReasonMigrationQueued means that the migration waits for its turn, because KubeVirt runs only a few at a time.
	ReasonMigrationQueued Reason = "MigrationQueued"
	// ReasonMigrationAborting means that the migration was deleted and KubeVirt has not ended it yet, which can take minutes.
	ReasonMigrationAborting Reason = "MigrationAborting"
	// ReasonHeartbeatAwaited means that the VM has migrated, and its kubelet has yet to show that it still reaches the cluster.
	ReasonHeartbeatAwaited Reason = "HeartbeatAwaited"
	// ReasonNoRoom means that no other host has room for the VM or its replacement, or the tenant's quota is full.
	ReasonNoRoom Reason = "NoRoom"
	// ReasonMigrationBackoff means that a migration failed, no other strategy is left, and it will be tried again.
	ReasonMigrationBackoff Reason = "MigrationBackoff"
	// ReasonReplacementPending means that the replacement does not serve yet.
	ReasonReplacementPending Reason = "ReplacementPending"
	// ReasonReplacementTimedOut means that the replacement missed its timeout and no other strategy is left.
	ReasonReplacementTimedOut Reason = "ReplacementTimedOut"
	// ReasonHookRunning means that a hook's resources are not ready or complete yet.
	ReasonHookRunning Reason = "HookRunning"
	// ReasonHookBlocked means that a hook has failed, has timed out or cannot run, and its onFailure is Wait.
	ReasonHookBlocked Reason = "HookBlocked"
	// ReasonPodsLeaving means that pods are being evicted or are shutting down.
	ReasonPodsLeaving Reason = "PodsLeaving"
	// ReasonPDBBlocked means that a PodDisruptionBudget allows no eviction for now.
	ReasonPDBBlocked Reason = "PDBBlocked"
	// ReasonPDBNeverAllows means that a PodDisruptionBudget allows no eviction even when all its pods are healthy.
	ReasonPDBNeverAllows Reason = "PDBNeverAllows"
	// ReasonWorkloadsRecovering means that the next eviction waits for the successors of earlier ones to be Ready.
	ReasonWorkloadsRecovering Reason = "WorkloadsRecovering"
	// ReasonPodSurging means that a Deployment's only pod stays until a second one is Ready.
	ReasonPodSurging Reason = "PodSurging"
	// ReasonWorkloadUnhealthy means that a pod cannot be evicted because pods of its workload have long failed to become Ready.
	ReasonWorkloadUnhealthy Reason = "WorkloadUnhealthy"
	// ReasonPodsStuck means that an evicted pod is still terminating long after its grace period.
	ReasonPodsStuck Reason = "PodsStuck"
	// ReasonEvictionRefused means that something other than a PodDisruptionBudget refuses an eviction.
	ReasonEvictionRefused Reason = "EvictionRefused"
	// ReasonVolumesAttached means that volumes are still attached to the drained node.
	ReasonVolumesAttached Reason = "VolumesAttached"
	// ReasonVMILeaving means that the Machine or VMI was deleted and the VMI is still on the host.
	ReasonVMILeaving Reason = "VMILeaving"
	// ReasonHostDown means that the VMI cannot be removed, because its host does not answer.
	ReasonHostDown Reason = "HostDown"
	// ReasonNodeRestarting means that the VMI has left the host and its Node is not back yet.
	ReasonNodeRestarting Reason = "NodeRestarting"
	// ReasonRollingBack means that a cancelled replacement is being given back.
	ReasonRollingBack Reason = "RollingBack"
	// ReasonRollbackBlocked means that giving the replacement back now could cost another Machine.
	ReasonRollbackBlocked Reason = "RollbackBlocked"
)

// Reasons that can stop any step. The work is retried.
const (
	// ReasonStepFailed means that an API server refused or failed a request.
	ReasonStepFailed Reason = "StepFailed"
	// ReasonStepStuck means that an API server has refused the same request for a long time.
	ReasonStepStuck Reason = "StepStuck"
	// ReasonRightsMissing means that the manager lacks a right that it cannot work without.
	ReasonRightsMissing Reason = "RightsMissing"
	// ReasonNoRecord means that the Evacuation cannot be created or updated. It appears only on the VMI.
	ReasonNoRecord Reason = "NoRecord"
	// ReasonInfraUnreachable means that the infra cluster cannot be read.
	ReasonInfraUnreachable Reason = "InfraUnreachable"
	// ReasonManagementUnreachable means that Cluster API's management cluster cannot be read.
	ReasonManagementUnreachable Reason = "ManagementUnreachable"
	// ReasonUserClusterUnreachable means that the user cluster cannot be read. It appears only on the VMI.
	ReasonUserClusterUnreachable Reason = "UserClusterUnreachable"
)

var reasons = []Reason{
	ReasonPaused, ReasonPauseUnknown, ReasonDryRun, ReasonNotExternal, ReasonEvictionStrategyUnknown, ReasonManagedByClusterAPI,
	ReasonUnreadableVMI, ReasonInvalidAnnotation, ReasonInvalidPolicy, ReasonPolicyRemoved, ReasonNoPolicy, ReasonNoMachine,
	ReasonMachineRecreated, ReasonNoStrategy, ReasonOutsideWindow, ReasonNoticePeriod, ReasonHeld, ReasonBudgetExhausted, ReasonSurgeExhausted,
	ReasonControlPlaneGuard, ReasonRolloutInProgress, ReasonMigrationInProgress, ReasonMigrationBackoff, ReasonReplacementPending,
	ReasonReplacementTimedOut, ReasonHookRunning, ReasonHookBlocked, ReasonPodsLeaving, ReasonPDBBlocked, ReasonPDBNeverAllows,
	ReasonEvictionRefused, ReasonVolumesAttached, ReasonVMILeaving, ReasonNodeRestarting, ReasonRollingBack, ReasonRollbackBlocked,
	ReasonStepFailed, ReasonInfraUnreachable, ReasonManagementUnreachable, ReasonUserClusterUnreachable,
	ReasonLocalVolumes, ReasonNoRoomForPods, ReasonWorkloadsRecovering, ReasonPodSurging, ReasonWorkloadUnhealthy, ReasonPodsStuck,
	ReasonMigrationUnsafe, ReasonSeveralNodesDown, ReasonMigrationQueued, ReasonMigrationAborting, ReasonHeartbeatAwaited, ReasonNoRoom, ReasonHostDown,
	ReasonStepStuck, ReasonRightsMissing, ReasonNoRecord,
}

// Known reports whether this release has the reason.
func (r Reason) Known() bool { return slices.Contains(reasons, r) }

// NeedsPerson reports whether waiting alone will not end the blocker.
func (r Reason) NeedsPerson() bool {
	switch r {
	case ReasonEvictionStrategyUnknown, ReasonUnreadableVMI, ReasonInvalidAnnotation, ReasonInvalidPolicy,
		ReasonPolicyRemoved, ReasonNoPolicy, ReasonNoMachine, ReasonMachineRecreated, ReasonNoStrategy,
		ReasonReplacementTimedOut, ReasonHookBlocked, ReasonPDBNeverAllows, ReasonRollbackBlocked,
		ReasonLocalVolumes, ReasonNoRoomForPods, ReasonWorkloadUnhealthy, ReasonPodsStuck,
		ReasonMigrationUnsafe, ReasonHostDown, ReasonStepStuck, ReasonRightsMissing, ReasonNoRecord:
		return true
	default:
		return false
	}
}

// IsFault reports whether the blocker is a request that fails.
func (r Reason) IsFault() bool {
	switch r {
	case ReasonPauseUnknown, ReasonEvictionRefused, ReasonStepFailed, ReasonInfraUnreachable, ReasonManagementUnreachable, ReasonUserClusterUnreachable,
		ReasonStepStuck, ReasonRightsMissing, ReasonNoRecord:
		return true
	default:
		return false
	}
}

// Condition types of an Evacuation and an EvacuationPolicy.
const (
	// ConditionReady is true on an Evacuation whose VMI has left the host, and on a policy or an EvacuationHook that is valid.
	ConditionReady = "Ready"
	// ConditionReconciling is present while an evacuation is open and needs no person.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present while an evacuation, a policy or an EvacuationHook needs a person.
	ConditionStalled = "Stalled"
	// ConditionDeadlineExceeded is present once an evacuation has passed a deadline.
	ConditionDeadlineExceeded = "DeadlineExceeded"
	// ConditionUndrainable is present while a PodDisruptionBudget can never let the node be drained.
	ConditionUndrainable = "Undrainable"
	// ConditionUnreplaced is present when nothing will replace the Machine that an evacuation deletes.
	ConditionUnreplaced = "Unreplaced"
	// ConditionUnchecked is present when the manager lacks a right that it needs to protect pods or volumes.
	ConditionUnchecked = "Unchecked"
	// ConditionRestartsMachines is present on a policy that may use Restart on nodes that have a Machine.
	ConditionRestartsMachines = "RestartsMachines"
	// ConditionSettingsConflict is present on a policy that is valid, but in which one setting defeats another.
	ConditionSettingsConflict = "SettingsConflict"
)
