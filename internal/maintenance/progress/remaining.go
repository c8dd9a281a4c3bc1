package progress

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// CannotMigrate is the message for a VM that nobody moves.
const CannotMigrate = "It must live-migrate and cannot; stop the VM, or change its eviction strategy"

// Remaining is a VM that is on a host and has no open evacuation.
type Remaining struct {
	Namespace string     `json:"namespace"`
	VMI       string     `json:"vmi"`
	Mover     host.Mover `json:"mover"`
	// Reason is set only if the VM is being migrated or removed all the same.
	Reason  v1alpha1.Reason `json:"reason,omitempty"`
	Message string          `json:"message"`
	// NeedsPerson is true if the host is cordoned, and waiting alone will not get the VM off it.
	NeedsPerson bool `json:"needsPerson"`
}

// HostState is what decides whether a remaining VM needs a person.
type HostState struct {
	Cordoned bool
	// Evacuating is true while other VMs of the host have an open evacuation.
	// A drain is then under way, and it asks the VMs that Evacuator does not move last.
	Evacuating bool
}

// RemainingOf describes a VM that has no open evacuation.
func RemainingOf(v *vmi.VMI, mover host.Mover, state HostState, migrations host.Migrations) Remaining {
	r := Remaining{Namespace: v.Namespace, VMI: v.Name, Mover: mover}
	r.Reason, r.Message = OfMigration(v, migrations)
	stuck := r.Reason == v1alpha1.ReasonNoRoom
	switch {
	case v.DeletionTimestamp != nil:
		r.Reason, r.Message, stuck = v1alpha1.ReasonVMILeaving, Explain(v1alpha1.ReasonVMILeaving), false
	case r.Reason != "":
	case r.Mover == host.Nobody:
		r.Message, stuck = CannotMigrate, true
	default:
		r.Message, stuck = "Nothing has asked it to leave", !state.Evacuating
	}
	r.NeedsPerson = stuck && state.Cordoned
	return r
}

// SortRemaining orders VMs by namespace and name.
func SortRemaining(vms []Remaining) {
	slices.SortFunc(vms, func(a, b Remaining) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.VMI, b.VMI))
	})
}

// StaleMarkOfDeletedHost says what to do about a mark that KubeVirt refuses to clear.
func StaleMarkOfDeletedHost(hostName string) string {
	return fmt.Sprintf("KubeVirt cannot clear the mark, because host %s no longer exists. It goes when the VM next live-migrates or restarts. "+
		"Until then an eviction does not move the VM, so run virtctl migrate or virtctl restart before its present host is drained", hostName)
}
