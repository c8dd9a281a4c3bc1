// Package snapshot holds all that a decision about one VMI rests on.
package snapshot

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// MigrationLabel is on the migrations that Evacuator creates, with the VMI's UID.
const MigrationLabel = "evacuator.dev/vmi-uid"

// Settings are the operator's own inputs to a decision.
type Settings struct {
	ClusterName string
	// DefaultEvictionStrategy is empty if it is not known.
	DefaultEvictionStrategy kubevirtv1.EvictionStrategy
	// MaxDelay is zero if there is no limit.
	MaxDelay time.Duration
	// RequirePolicy holds a node with no policy rather than delete its Machine at once.
	RequirePolicy bool
	// ExpectedPolicies hold every node while one of them is missing.
	ExpectedPolicies []string
	// RequireClusterLabel leaves out VMIs that have no cluster label.
	RequireClusterLabel bool
	// WindDown counts every mark as withdrawn, so that evacuations end or are undone and none begins.
	WindDown bool
}

// Excludes reports whether the VMI's labels rule out that it is this cluster's.
func (s *Settings) Excludes(v *vmi.VMI) bool {
	return v.ForeignCluster(s.ClusterName) != "" || s.RequireClusterLabel && !v.LabelledFor(s.ClusterName)
}

// Heeds reports whether the VMI asks for evacuation, and may be given one here.
func (s *Settings) Heeds(v *vmi.VMI) bool {
	return predicate.Asks(v) && !s.Excludes(v) && !s.WindDown
}

// Snapshot is the world around one VMI at one moment. Nothing changes it but the filling in of a Part.
type Snapshot struct {
	Settings

	// Record is the open Evacuation, or a draft of one. It is never nil.
	Record *v1alpha1.Evacuation
	// JustOpened is true if the caller has just created the record, and so knows that no step has been taken.
	JustOpened bool

	// Each of these is nil if there is no such object. The VMI and the Machine
	// are found by name, so they may be newer than the record's.
	VMI        *vmi.VMI
	Machine    *machinecontroller.Machine
	Set        *machinecontroller.Set
	Deployment *machinecontroller.Deployment
	Node       *corev1.Node

	Pause    pause.State
	Policies policy.Set
	// Footprints is true if some Node or Machine was last seen with a change made for this VMI.
	Footprints bool

	// The parts below cost more to gather. Each is nil until a decision asks for it.
	Cluster    *Cluster
	Workload   *workload.Workload
	Migrations *Migrations
	VM         *VM
	Host       *Host
	VMILabels  map[string]string
}

// Part names one of the parts of a Snapshot that are gathered on demand.
type Part string

// The parts.
const (
	PartCluster    Part = "Cluster"
	PartWorkload   Part = "Workload"
	PartMigrations Part = "Migrations"
	PartVM         Part = "VM"
	PartHost       Part = "Host"
	PartVMILabels  Part = "VMILabels"
)

// Cluster is the rest of the user cluster.
type Cluster struct {
	budget.Inventory
	// Unrecorded are the cluster's VMIs that ask for evacuation and have no open record yet.
	Unrecorded []string
}

// Migrations are the VMI's migrations.
type Migrations struct {
	// Denied names the right that Migrate lacks, if any.
	Denied string
	// Unlisted is true without the right to list them.
	Unlisted bool
	Items    []Migration
}

// Migration is a VirtualMachineInstanceMigration.
type Migration struct {
	Name     string
	UID      types.UID
	Ours     bool
	Phase    kubevirtv1.VirtualMachineInstanceMigrationPhase
	Aborting bool
	// Failure is KubeVirt's reason, where it gives one.
	Failure string
}

// Ended reports whether the migration has succeeded or failed.
func (m Migration) Ended() bool {
	return m.Phase == kubevirtv1.MigrationSucceeded || m.Phase == kubevirtv1.MigrationFailed
}

// VM is the VirtualMachine of the VMI's name.
type VM struct {
	// Denied names the right that Restart lacks, if any.
	Denied string
	// RunStrategy is empty if the VM is missing or being deleted.
	RunStrategy kubevirtv1.VirtualMachineRunStrategy
}

// VMOf takes nil for a VM that is missing.
func VMOf(vm *vmi.VM) *VM {
	if vm == nil || vm.DeletionTimestamp != nil {
		return &VM{}
	}
	return &VM{RunStrategy: vm.RunStrategy()}
}

// Host is the infra node.
type Host struct {
	// Readable is false without the right to get Nodes.
	Readable bool
	Cordoned bool
}
