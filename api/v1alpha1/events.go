package v1alpha1

// Reasons that only Events have.
const (
	// EventStarted is on an Evacuation that has been opened.
	EventStarted = "Started"
	// EventEvacuating is on a Node whose VM must leave its host.
	EventEvacuating = "Evacuating"
	// EventStrategyGivenUp is on an Evacuation whose strategy has failed or timed out.
	EventStrategyGivenUp = "StrategyGivenUp"
	// EventOutdatedCRD is on an Evacuation whose CRD lacks a field that the manager writes.
	EventOutdatedCRD = "OutdatedCRD"
	// EventForeignVMI is on a Machine or Node that has the name of another cluster's marked VMI.
	EventForeignVMI = "ForeignVMI"
	// EventHostDraining is on a HostMaintenance and on a host that has begun.
	EventHostDraining = "HostDraining"
	// EventHostEmpty is on a HostMaintenance and on a host whose work may begin.
	EventHostEmpty = "HostEmpty"
	// EventHostDone is on a HostMaintenance and on a host that is done.
	EventHostDone = "HostDone"
	// EventHostFailed is on a HostMaintenance and on a host that has failed.
	EventHostFailed = "HostFailed"
	// EventHostSkipped is on a HostMaintenance and on a host that is back in service, to be tried again later.
	EventHostSkipped = "HostSkipped"
	// EventMarksCleared is on a host whose marks --cancel-on-uncordon has cleared.
	EventMarksCleared = "MarksCleared"
)

// Reasons that only conditions have.
const (
	// CauseDeadlinePassed is on DeadlineExceeded, while budgets and PodDisruptionBudgets are still honoured.
	CauseDeadlinePassed = "DeadlinePassed"
	// CauseForcingDeadlinePassed is on DeadlineExceeded, once the evacuation is forced.
	CauseForcingDeadlinePassed = "ForcingDeadlinePassed"
	// CauseNoMachineDeployment is on Unreplaced.
	CauseNoMachineDeployment = "NoMachineDeployment"
	// CauseMissingRights is on Unchecked.
	CauseMissingRights = "MissingRights"
	// CauseValid is on the Ready of a policy or an EvacuationHook.
	CauseValid = "Valid"
	// CauseInvalidHook is on the Ready and Stalled of a policy or an EvacuationHook, when a hook is sure to fail.
	CauseInvalidHook = "InvalidHook"
	// CauseMachineMayLoseDisks is on RestartsMachines.
	CauseMachineMayLoseDisks = "MachineMayLoseDisks"
	// CauseNoticeCutShort is on SettingsConflict, when the deadline ends the notice early.
	CauseNoticeCutShort = "NoticeCutShort"
	// CauseWindowMayBeMissed is on SettingsConflict, when the deadline can come before the next window.
	CauseWindowMayBeMissed = "WindowMayBeMissed"
	// CauseBudgetNeverAllows is on SettingsConflict, when maxUnavailable is 0 and each strategy takes a node away first.
	CauseBudgetNeverAllows = "BudgetNeverAllows"
	// CauseStrategyAfterDelete is on SettingsConflict, when Migrate or Replace is listed after Delete.
	CauseStrategyAfterDelete = "StrategyAfterDelete"
	// CauseHostMustBeEmptied is on a Node's Evacuating.
	CauseHostMustBeEmptied = "HostMustBeEmptied"
	// CauseHostMaintenance is on the MaintenancePlanned, DrainInProgress, Drained and MaintenanceInProgress
	// conditions of a host or Node where Evacuator has set them. It leaves those with other reasons alone.
	CauseHostMaintenance = "HostMaintenance"
)
