package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// What a HostMaintenance puts on hosts, and what it reads there.
const (
	// MaintenanceAnnotation on a host holds a HostClaim as JSON, from when the host begins until it is back in service.
	MaintenanceAnnotation = "evacuator.dev/maintenance"

	// MaintenanceDoneAnnotation on a host says that its work is done. Its value is the HostMaintenance's name.
	MaintenanceDoneAnnotation = "evacuator.dev/maintenance-done"

	// EmptyLabel is on a host whose work may go on. Its value is the HostMaintenance's name.
	EmptyLabel = "evacuator.dev/empty"

	// MaintenancePendingTaint is the key of the PreferNoSchedule taint on a host that is still to do, so that VMs land on finished ones.
	MaintenancePendingTaint = "evacuator.dev/maintenance-pending"
)

// What tenants see of a HostMaintenance, and how they postpone it.
const (
	// PlannedAnnotation on a VMI holds a Planned as JSON. The tenant's manager gives
	// the VM's Node the condition MaintenancePlanned, with the reason CauseHostMaintenance.
	PlannedAnnotation = "evacuator.dev/planned"

	// PlannedTaint is the key of the PreferNoSchedule taint on a Node whose VM is still to move, so
	// that evicted pods land on nodes that stay. A Node under a policy has it from Planned.NotBefore on.
	PlannedTaint = "evacuator.dev/planned"

	// PausedUntilAnnotation beside the PausedAnnotation ends that pause at an RFC 3339 time. Alone it does nothing.
	PausedUntilAnnotation = "evacuator.dev/paused-until"
)

// What the hub puts on hosts that other tools drain.
const (
	// MarkedVMsTaint is the key of the PreferNoSchedule taint on a host that has marked VMs, so that their replacements land elsewhere.
	MarkedVMsTaint = "evacuator.dev/marked-vms"

	// SeenCordonedAnnotation is on a cordoned host whose marks --cancel-on-uncordon will clear.
	SeenCordonedAnnotation = "evacuator.dev/seen-cordoned"
)

// Planned says that a VM will have to leave its host. It opens no Evacuation,
// and is void once the VMI has another UID or host.
type Planned struct {
	// VMIUID is the UID of the VMI.
	VMIUID types.UID `json:"vmiUID"`
	// Host is the infra node that the VMI will have to leave.
	Host string `json:"host"`
	// Maintenance is the name of the HostMaintenance.
	Maintenance string `json:"maintenance"`
	// NotBefore is the earliest time at which the VMI is asked to leave. It is in the past while the maintenance runs.
	NotBefore metav1.Time `json:"notBefore"`
}

// HostClaim is the value of the MaintenanceAnnotation. It keeps other HostMaintenances off the host.
type HostClaim struct {
	// Name is the name of the HostMaintenance that has the host.
	Name string `json:"name"`
	// UID is its UID.
	UID types.UID `json:"uid"`
	// Cordoned is true if that HostMaintenance has cordoned the host, and so may uncordon it.
	Cordoned bool `json:"cordoned,omitempty"`
	// Failed is true once the host has failed. A MaintenanceDoneAnnotation beside it was set after that.
	Failed bool `json:"failed,omitempty"`
}
