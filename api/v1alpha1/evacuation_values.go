package v1alpha1

// Phase is the kind of work that is under way.
//
// +kubebuilder:validation:Enum=Waiting;Migrating;Replacing;Draining;Deleting;Restarting;Succeeded;Cancelled
type Phase string

// The phases of an Evacuation. Succeeded and Cancelled are final.
const (
	// PhaseWaiting means that no strategy is at work; the blocker says why.
	PhaseWaiting Phase = "Waiting"
	// PhaseMigrating means that the VMI is being live-migrated.
	PhaseMigrating Phase = "Migrating"
	// PhaseReplacing means that a replacement for the Machine is awaited.
	PhaseReplacing Phase = "Replacing"
	// PhaseDraining means that pods and volumes are leaving the Node.
	PhaseDraining Phase = "Draining"
	// PhaseDeleting means that the Machine is being deleted and the VMI is leaving the host.
	PhaseDeleting Phase = "Deleting"
	// PhaseRestarting means that the VMI is being deleted and its Node is awaited back.
	PhaseRestarting Phase = "Restarting"
	// PhaseSucceeded means that the VMI has left the host.
	PhaseSucceeded Phase = "Succeeded"
	// PhaseCancelled means that the mark or request was withdrawn and every change is undone.
	PhaseCancelled Phase = "Cancelled"
)

// Finished reports whether the phase is final.
func (p Phase) Finished() bool {
	return p == PhaseSucceeded || p == PhaseCancelled
}

// Outcome is how an evacuation ended.
type Outcome string

const (
	// OutcomeMigrated means that the VMI runs on another host.
	OutcomeMigrated Outcome = "Migrated"
	// OutcomeReplaced means that the Machine was deleted after a replacement had begun to serve.
	OutcomeReplaced Outcome = "Replaced"
	// OutcomeDeleted means that the Machine was deleted without waiting for a replacement.
	OutcomeDeleted Outcome = "Deleted"
	// OutcomeRestarted means that the VMI was deleted and its VM started anew.
	OutcomeRestarted Outcome = "Restarted"
	// OutcomeCutOff means that the VM has left the host, but its node is not Ready since the migration, or is a control-plane node and has another address.
	OutcomeCutOff Outcome = "CutOff"
	// OutcomeForced means that a deadline cut the waits short.
	OutcomeForced Outcome = "Forced"
	// OutcomeCancelled means that the mark or request was withdrawn in time.
	OutcomeCancelled Outcome = "Cancelled"
	// OutcomeRemovedExternally means that someone else removed the Machine or VMI.
	OutcomeRemovedExternally Outcome = "RemovedExternally"
	// OutcomeStopped means that the VM's eviction strategy let a host's drain shut it down. Only a HostMaintenance has it.
	OutcomeStopped Outcome = "Stopped"
)

// WorkloadState is what has become of a workload's pods on the node.
type WorkloadState string

const (
	// WorkloadWaiting means that pods of the workload still run on the node.
	WorkloadWaiting WorkloadState = "Waiting"
	// WorkloadMoved means that its pods have left the node, for their controller to recreate elsewhere.
	WorkloadMoved WorkloadState = "Moved"
	// WorkloadDeleted means that a bare pod was evicted, and nothing recreates it.
	WorkloadDeleted WorkloadState = "Deleted"
	// WorkloadForced means that a deadline deleted its pods, whatever their PodDisruptionBudget said.
	WorkloadForced WorkloadState = "Forced"
	// WorkloadPending means that the scheduler had found no node for one of its pods when the evacuation ended.
	WorkloadPending WorkloadState = "Pending"
)

// Source is what asked for an evacuation.
type Source string

const (
	// SourceRequest is the evacuator.dev/request annotation.
	SourceRequest Source = "Request"
	// SourceHostDrain is a mark on a cordoned host.
	SourceHostDrain Source = "HostDrain"
	// SourceDescheduler is a mark that KubeVirt attributes to the descheduler.
	SourceDescheduler Source = "Descheduler"
	// SourceEviction is a mark on a host that is not cordoned.
	SourceEviction Source = "Eviction"
	// SourceMark is a mark on a host that Evacuator may not read.
	SourceMark Source = "Mark"
)

// StepName names a point in an evacuation.
type StepName string

const (
	// StepNotified is when the Node had its taint and condition.
	StepNotified StepName = "Notified"
	// StepNodeDown is since when Evacuator has seen the Node not Ready. It is taken back when
	// the Node is Ready again, and while the blocker SeveralNodesDown would apply.
	StepNodeDown StepName = "NodeDown"
	// StepMigrationStarted is when the first migration was tried.
	StepMigrationStarted StepName = "MigrationStarted"
	// StepMigrationDequeued is when the latest migration got its turn. migrate.timeout counts from here.
	StepMigrationDequeued StepName = "MigrationDequeued"
	// StepTargetAwaited is since when the latest migration has waited for its target pod.
	StepTargetAwaited StepName = "TargetAwaited"
	// StepRolloutAwaited is when Replace began to wait for a rollout.
	StepRolloutAwaited StepName = "RolloutAwaited"
	// StepDetachTried is when Replace first tried to detach the Machine.
	StepDetachTried StepName = "DetachTried"
	// StepDetached is when the Machine left its MachineSet's count.
	StepDetached StepName = "Detached"
	// StepRoomAwaited is since when a replacement has lacked a host or quota.
	StepRoomAwaited StepName = "RoomAwaited"
	// StepRoomFound is when that ended. replace.timeout then counts from here.
	StepRoomFound StepName = "RoomFound"
	// StepReplaced is when a replacement served.
	StepReplaced StepName = "Replaced"
	// StepCordoned is when the drain began.
	StepCordoned StepName = "Cordoned"
	// StepDrained is when the last pod had left.
	StepDrained StepName = "Drained"
	// StepLastEviction is when the pods that had come back to the cordoned node were evicted once more.
	StepLastEviction StepName = "LastEviction"
	// StepResumed is when a pause ended that had outlasted a forcing deadline.
	StepResumed StepName = "Resumed"
	// StepPodsDeleted is when the pods that a deadline forced had begun to shut down.
	StepPodsDeleted StepName = "PodsDeleted"
	// StepForced is when a deadline began to force the drain.
	StepForced StepName = "Forced"
	// StepDeleted is when Evacuator deleted the Machine or VMI. It is written just
	// ahead of the deletion, and taken back if the deletion does not happen.
	StepDeleted StepName = "Deleted"
	// StepCancelStarted is when the undoing began, because the mark or request had gone.
	StepCancelStarted StepName = "CancelStarted"
	// StepLeftHost is when the VMI had left the host.
	StepLeftHost StepName = "LeftHost"
	// StepLastHeartbeat is the kubelet's last heartbeat from before the migration's end, by the guest's clock.
	StepLastHeartbeat StepName = "LastHeartbeat"
	// StepFinished is when the record was closed.
	StepFinished StepName = "Finished"
)
