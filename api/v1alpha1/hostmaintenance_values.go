package v1alpha1

// MaintenanceFinalizer keeps a HostMaintenance until its requests, notices, taints and cordons are taken back.
const MaintenanceFinalizer = "evacuator.dev/release-hosts"

// MaintenancePhase is how far a HostMaintenance has come.
//
// +kubebuilder:validation:Enum=Pending;Running;Succeeded;Failed
type MaintenancePhase string

const (
	// MaintenancePending means that the maintenance has not started, and its hosts still follow the selector.
	MaintenancePending MaintenancePhase = "Pending"
	// MaintenanceRunning means that hosts are being worked on, or are still to do.
	MaintenanceRunning MaintenancePhase = "Running"
	// MaintenanceSucceeded means that every host is done.
	MaintenanceSucceeded MaintenancePhase = "Succeeded"
	// MaintenanceFailed means that a host has failed, and no other is at work or may begin.
	MaintenanceFailed MaintenancePhase = "Failed"
)

// Finished reports whether nothing more will happen unless a person acts.
func (p MaintenancePhase) Finished() bool { return p == MaintenanceSucceeded || p == MaintenanceFailed }

// HostPhase is how far one host has come.
//
// +kubebuilder:validation:Enum=Pending;Draining;Empty;Done;Failed
type HostPhase string

const (
	// HostPending means that the host is in service and still to do.
	HostPending HostPhase = "Pending"
	// HostDraining means that the host is cordoned, and its VMs and pods are leaving.
	HostDraining HostPhase = "Draining"
	// HostEmpty means that the work may go on, or that the host is awaited back from it.
	HostEmpty HostPhase = "Empty"
	// HostDone means that the work is done and the host takes VMs again.
	HostDone HostPhase = "Done"
	// HostFailed means that a person must look at the host, which stays cordoned.
	HostFailed HostPhase = "Failed"
)

// Active reports whether the host has begun and not ended.
func (p HostPhase) Active() bool { return p == HostDraining || p == HostEmpty }

// MaintenanceReason is the reason of a HostMaintenance's conditions, or of one of its hosts.
// A host that is Draining may also have the Reason of one of its VMs.
type MaintenanceReason string

// Reasons of the whole maintenance.
const (
	// MaintenanceReasonScheduled means that startAt has not come yet.
	MaintenanceReasonScheduled MaintenanceReason = "Scheduled"
	// MaintenanceReasonOutsideWindow means that no window is open, so no host begins.
	MaintenanceReasonOutsideWindow MaintenanceReason = "OutsideWindow"
	// MaintenanceReasonPaused means that spec.paused or the hub's --paused lets no host begin, or that a tenant's pause holds a host.
	MaintenanceReasonPaused MaintenanceReason = "Paused"
	// MaintenanceReasonDryRun means that the hub runs with --dry-run, and changes no host or VM.
	MaintenanceReasonDryRun MaintenanceReason = "DryRun"
	// MaintenanceReasonNoHosts means that the selector matches no host.
	MaintenanceReasonNoHosts MaintenanceReason = "NoHosts"
	// MaintenanceReasonInvalidSpec means that the spec has a fault that the API server could not see, such as an unknown time zone or too many hosts.
	MaintenanceReasonInvalidSpec MaintenanceReason = "InvalidSpec"
	// MaintenanceReasonJobNotAllowed means that the Job's namespace is not the hub's --maintenance-namespace.
	MaintenanceReasonJobNotAllowed MaintenanceReason = "JobNotAllowed"
	// MaintenanceReasonInvalidJob means that the API server would refuse the Job.
	MaintenanceReasonInvalidJob MaintenanceReason = "InvalidJob"
	// MaintenanceReasonProgressing means that hosts are being drained or worked on.
	MaintenanceReasonProgressing MaintenanceReason = "Progressing"
	// MaintenanceReasonHostsUnavailable means that hosts which are out for other reasons use up maxUnavailable.
	MaintenanceReasonHostsUnavailable MaintenanceReason = "HostsUnavailable"
	// MaintenanceReasonHostsFailed means that hosts have failed.
	MaintenanceReasonHostsFailed MaintenanceReason = "HostsFailed"
	// MaintenanceReasonRequestFailed means that the API server has refused or failed one of the hub's requests, which is retried.
	MaintenanceReasonRequestFailed MaintenanceReason = "RequestFailed"
	// MaintenanceReasonSucceeded means that every host is done.
	MaintenanceReasonSucceeded MaintenanceReason = "Succeeded"
)

// Reasons why a host does not begin.
const (
	// MaintenanceReasonNoRoom means that the host's VMs fit on no other hosts.
	MaintenanceReasonNoRoom MaintenanceReason = "NoRoom"
	// MaintenanceReasonUndrainable means that the host has a pod that spec.drain does not allow to evict, or a VM that nothing can move.
	MaintenanceReasonUndrainable MaintenanceReason = "Undrainable"
	// MaintenanceReasonHostNotReady means that the host is not Ready, so it could not be drained.
	MaintenanceReasonHostNotReady MaintenanceReason = "HostNotReady"
	// MaintenanceReasonHostInUse means that another HostMaintenance has the host.
	MaintenanceReasonHostInUse MaintenanceReason = "HostInUse"
	// MaintenanceReasonPoolBusy means that all of the host's VMs would queue behind those of a host that is draining.
	MaintenanceReasonPoolBusy MaintenanceReason = "PoolBusy"
	// MaintenanceReasonSkipped means that the host has waited for skipAfter, is back in service, and will be tried again.
	MaintenanceReasonSkipped MaintenanceReason = "Skipped"
)

// Reasons of a host that has begun.
const (
	// MaintenanceReasonVMsLeaving means that the VMs that Evacuator moves are leaving the host.
	MaintenanceReasonVMsLeaving MaintenanceReason = "VMsLeaving"
	// MaintenanceReasonPodsLeaving means that the host's other VMs and pods are leaving.
	MaintenanceReasonPodsLeaving MaintenanceReason = "PodsLeaving"
	// MaintenanceReasonPodsBlocked means that the pods that are left on the host cannot be evicted.
	MaintenanceReasonPodsBlocked MaintenanceReason = "PodsBlocked"
	// MaintenanceReasonAwaitingAnnotation means that the host is not annotated as done yet.
	MaintenanceReasonAwaitingAnnotation MaintenanceReason = "AwaitingAnnotation"
	// MaintenanceReasonAwaitingReboot means that the host still has its old boot ID.
	MaintenanceReasonAwaitingReboot MaintenanceReason = "AwaitingReboot"
	// MaintenanceReasonAwaitingJob means that the host's Job has not finished.
	MaintenanceReasonAwaitingJob MaintenanceReason = "AwaitingJob"
	// MaintenanceReasonAwaitingHost means that the work is done, and the host is not Ready or KubeVirt does not schedule on it yet.
	MaintenanceReasonAwaitingHost MaintenanceReason = "AwaitingHost"
)

// Reasons why a host has failed.
const (
	// MaintenanceReasonJobFailed means that the host's Job has failed, or was deleted before it finished.
	MaintenanceReasonJobFailed MaintenanceReason = "JobFailed"
	// MaintenanceReasonTimedOut means that the host was not done and back within work.timeout.
	MaintenanceReasonTimedOut MaintenanceReason = "TimedOut"
	// MaintenanceReasonHostDeleted means that the host's Node no longer exists.
	MaintenanceReasonHostDeleted MaintenanceReason = "HostDeleted"
	// MaintenanceReasonInterrupted means that someone has uncordoned the host or cancelled its drain.
	MaintenanceReasonInterrupted MaintenanceReason = "Interrupted"
)

// NeedsPerson reports whether waiting alone is unlikely to help.
func (r MaintenanceReason) NeedsPerson() bool {
	switch r {
	case MaintenanceReasonNoHosts, MaintenanceReasonInvalidSpec, MaintenanceReasonJobNotAllowed, MaintenanceReasonInvalidJob,
		MaintenanceReasonHostsUnavailable, MaintenanceReasonHostsFailed, MaintenanceReasonNoRoom, MaintenanceReasonUndrainable,
		MaintenanceReasonHostNotReady, MaintenanceReasonPodsBlocked, MaintenanceReasonJobFailed, MaintenanceReasonTimedOut,
		MaintenanceReasonHostDeleted, MaintenanceReasonInterrupted:
		return true
	default:
		return false
	}
}
