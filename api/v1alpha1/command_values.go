package v1alpha1

const (
	// CommandFinalizer holds a Command until its outcome is in the audit trail.
	CommandFinalizer = "evacuator.dev/audit"

	// CommandFinished is the type of the condition that is True once a Command has succeeded or failed.
	CommandFinished = "Finished"
)

// Action is what a Command does.
//
// +kubebuilder:validation:Enum=Migrate;Evacuate;Start;Stop;Restart;Reconcile
type Action string

// The actions.
const (
	ActionMigrate   Action = "Migrate"
	ActionEvacuate  Action = "Evacuate"
	ActionStart     Action = "Start"
	ActionStop      Action = "Stop"
	ActionRestart   Action = "Restart"
	ActionReconcile Action = "Reconcile"
)

// Actions returns every action.
func Actions() []Action {
	return []Action{ActionMigrate, ActionEvacuate, ActionStart, ActionStop, ActionRestart, ActionReconcile}
}

// Takes reports whether the action applies to objects of the kind.
func (a Action) Takes(kind TargetKind) bool {
	if a == ActionReconcile {
		return kind == TargetHelmRelease || kind == TargetKustomization
	}
	return kind == TargetVirtualMachine
}

// Forcible reports whether force may be set for the action.
func (a Action) Forcible() bool {
	return a == ActionStop || a == ActionRestart || a == ActionReconcile
}

// TargetKind is a kind that a Command can act on.
//
// +kubebuilder:validation:Enum=VirtualMachine;HelmRelease;Kustomization
type TargetKind string

// The kinds of target.
const (
	TargetVirtualMachine TargetKind = "VirtualMachine"
	TargetHelmRelease    TargetKind = "HelmRelease"
	TargetKustomization  TargetKind = "Kustomization"
)

// Reply says whether KubeVirt or Flux accepted a Command's request.
//
// +kubebuilder:validation:Enum=Accepted;Declined
type Reply string

const (
	// ReplyAccepted means that the request has arrived, and is never sent again.
	ReplyAccepted Reply = "Accepted"
	// ReplyDeclined means that the request is known to have had no effect.
	ReplyDeclined Reply = "Declined"
)

// CommandPhase sums up a Command.
//
// +kubebuilder:validation:Enum=Pending;Running;Succeeded;Failed
type CommandPhase string

const (
	// CommandPhasePending means that nothing is known to be under way; the reason says why.
	CommandPhasePending CommandPhase = "Pending"
	// CommandPhaseRunning means that the action is under way.
	CommandPhaseRunning CommandPhase = "Running"
	// CommandPhaseSucceeded means that the effect has been seen.
	CommandPhaseSucceeded CommandPhase = "Succeeded"
	// CommandPhaseFailed means that the hub has given up without seeing the effect.
	CommandPhaseFailed CommandPhase = "Failed"
)

// Finished reports whether the phase is final.
func (p CommandPhase) Finished() bool {
	return p == CommandPhaseSucceeded || p == CommandPhaseFailed
}

// CommandReason is a stable name for what a Command waits for, or for how it ended.
type CommandReason string

// Reasons of a Command that has not finished.
const (
	// CommandReasonQueued means that the Command waits for earlier Commands.
	CommandReasonQueued CommandReason = "Queued"
	// CommandReasonPaused means that the hub or the VM's UserCluster is paused.
	CommandReasonPaused CommandReason = "Paused"
	// CommandReasonTargetBusy means that the VM is in the middle of another change.
	CommandReasonTargetBusy CommandReason = "TargetBusy"
	// CommandReasonUnconfirmed means that a request may have been sent, but no reply was recorded.
	CommandReasonUnconfirmed CommandReason = "Unconfirmed"
	// CommandReasonRetrying means that the last try failed with an error that may be temporary.
	CommandReasonRetrying CommandReason = "Retrying"
	// CommandReasonInProgress means that KubeVirt, Flux or an evacuation is at work.
	CommandReasonInProgress CommandReason = "InProgress"
)

// Reasons of a Command that has succeeded.
const (
	// CommandReasonDone means that the request had its effect.
	CommandReasonDone CommandReason = "Done"
	// CommandReasonAlreadyDone means that the VM was already running or stopped, so no request was sent.
	CommandReasonAlreadyDone CommandReason = "AlreadyDone"
)

// Reasons of a Command that has failed.
const (
	// CommandReasonTargetNotFound means that the target does not exist.
	CommandReasonTargetNotFound CommandReason = "TargetNotFound"
	// CommandReasonNotApplicable means that the target's state rules the action out, as with a stopped VM or a suspended HelmRelease.
	CommandReasonNotApplicable CommandReason = "NotApplicable"
	// CommandReasonClusterNode means that a Stop or Restart would take down a node of a UserCluster, and is not forced.
	CommandReasonClusterNode CommandReason = "ClusterNode"
	// CommandReasonDeclined means that KubeVirt or the API server refused the request; the message quotes the refusal.
	CommandReasonDeclined CommandReason = "Declined"
	// CommandReasonActionFailed means that KubeVirt or Flux tried and failed.
	CommandReasonActionFailed CommandReason = "ActionFailed"
	// CommandReasonInterrupted means that someone else undid the request before its effect was seen.
	CommandReasonInterrupted CommandReason = "Interrupted"
	// CommandReasonExpired means that its time ran out.
	CommandReasonExpired CommandReason = "Expired"
	// CommandReasonDeleted means that the Command was deleted before it finished.
	CommandReasonDeleted CommandReason = "Deleted"
	// CommandReasonDryRun means that the request would have been sent but for the hub's --dry-run.
	CommandReasonDryRun CommandReason = "DryRun"
)
