// Package snapshot holds all that a decision about one VMI rests on.
package snapshot

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// MigrationLabel is on the migrations that Evacuator creates, with the VMI's UID.
const MigrationLabel = "evacuator.dev/vmi-uid"

// Settings are the operator's own inputs to a decision.
type Settings struct {
	ClusterName string
	// ManagementNamespace is set for a cluster of Cluster API's, to the namespace of its Cluster.
	ManagementNamespace string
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
	return v.ForeignCluster(s.ClusterName) != "" || s.RequireClusterLabel && !v.LabelledFor(s.ClusterName) ||
		v.ClusterAPI && s.ManagementNamespace != "" && v.ManagementNamespace != s.ManagementNamespace
}

// LeavesToProvider reports whether Cluster API's KubeVirt provider is to move the VMI. That provider acts
// on every mark, even one for another host, and cannot be told not to. So only a request is ours, and only in a
// cluster that we serve.
func (s *Settings) LeavesToProvider(v *vmi.VMI) bool {
	return v.ClusterAPI && (s.ManagementNamespace == "" || v.Mark != "")
}

// ShouldEvacuate reports whether the VMI is marked or requested, and it is this manager's job to evacuate
// it.
func (s *Settings) ShouldEvacuate(v *vmi.VMI) bool {
	return predicate.Asks(v) && !s.Excludes(v) && !s.WindDown
}

// Snapshot is the state of one VMI and its surroundings at one moment. It never changes, except that a
// missing Part may be filled in.
type Snapshot struct {
	Settings

	// Record is the open Evacuation, or a draft of one. It is never nil.
	Record *v1alpha1.Evacuation

	// Each of these is nil if there is no such object. The VMI and the Machine
	// are found by name, so they may be newer than the record's.
	VMI        *vmi.VMI
	Machine    *machine.Machine
	Set        *machine.Set
	Deployment *machine.Deployment
	Node       *corev1.Node

	// PlannedSince is when the Node was told of a maintenance that may now begin, or zero.
	PlannedSince time.Time

	// MachineAPI has the names that the cluster's Machine API uses.
	MachineAPI machine.API
	Pause      pause.State
	Policies   policy.Set
	// EvacuationHooks are all of the cluster's, whichever nodes they select.
	EvacuationHooks policy.Hooks
	// HasUndoNotes is true if the cache shows a Node or Machine that was changed for this VMI.
	HasUndoNotes bool
	// OnNotice names a Node that the cache shows as being evacuated under a policy. It is looked for only
	// if the cluster has no policy.
	OnNotice string

	// The parts below cost more to gather. Each is nil until a decision asks for it.
	Cluster    *Cluster
	Pods       *workload.OnNode
	Storage    *Storage
	Migrations *Migrations
	VM         *VM
	Host       *Host
	Heartbeat  *Heartbeat
	VMILabels  map[string]string
	// Neighbours has the pods of the nodes that could take this node's pods, by node. It needs Cluster, Pods and Storage first.
	Neighbours map[string][]workload.Pod
	// ReplacementVolumes has the volumes on the disks of the new nodes that a cancel might remove, by node. It needs Cluster first.
	ReplacementVolumes map[string][]workload.Volume
	// Starting has the VMIs of some of the pool's members whose Node is awaited, by name. It needs Cluster first.
	Starting map[string]*vmi.VMI
	// Successors has the pods without a node, of the namespaces whose workloads the evacuation has moved, by namespace.
	Successors map[string][]workload.Pod
}

// NodeLabels returns the labels that the Node has, or will have once it has joined and been labelled.
func (s *Snapshot) NodeLabels() map[string]string {
	return budget.Member{Node: s.Node, Machine: s.Machine}.Labels()
}

// LastKnownNode returns the Node, or nil if none ever joined. If the Node object has been deleted
// while its VM and disks are still there, it returns a stand-in with the name and labels that it had.
func (s *Snapshot) LastKnownNode() *corev1.Node {
	if s.Node != nil {
		return s.Node
	}
	standIn := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{}}}
	if s.Machine != nil {
		standIn.Name = s.Machine.NodeName
		maps.Copy(standIn.Labels, s.Machine.NodeLabels)
	}
	if recorded := s.Record.Status.Node; recorded != nil {
		standIn.Name = recorded.Name
	}
	if standIn.Name == "" {
		return nil
	}
	standIn.Labels[corev1.LabelHostname] = standIn.Name
	return standIn
}

// Part names one of the parts of a Snapshot that are gathered on demand.
type Part string

// The parts.
const (
	PartCluster            Part = "Cluster"
	PartPods               Part = "Pods"
	PartStorage            Part = "Storage"
	PartNeighbours         Part = "Neighbours"
	PartReplacementVolumes Part = "ReplacementVolumes"
	PartSuccessors         Part = "Successors"
	PartMigrations         Part = "Migrations"
	PartStarting           Part = "Starting"
	PartPoolVMIs           Part = "PoolVMIs" // Cluster.VMIs
	PartVM                 Part = "VM"
	PartHost               Part = "Host"
	PartHeartbeat          Part = "Heartbeat"
	PartVMILabels          Part = "VMILabels"
)

// HasPods reports whether the part is a list of pods, which no cache has.
func (p Part) HasPods() bool { return p == PartPods || p == PartNeighbours || p == PartSuccessors }

// OnlyLive reports whether the part is read only for a snapshot that a step may rest on.
func (p Part) OnlyLive() bool { return p.HasPods() || p == PartPoolVMIs }

// Storage is what is known of the node's PersistentVolumes.
type Storage struct {
	// Volumes are the bound volumes that the node can reach and some other node might not.
	Volumes []workload.Volume
	// Forbidden is true without the right to read them, and Failure is set if the read failed otherwise.
	Forbidden bool
	Failure   string
	// MissingRights names the optional rights in the user cluster that the manager lacks, if any.
	MissingRights string
}

// Cluster is the rest of the user cluster.
type Cluster struct {
	budget.Inventory
	// CutOffs are the finished Evacuations that hold others, in order of name.
	CutOffs []v1alpha1.Evacuation
	// WithoutRecord names the cluster's VMIs that are marked or requested and have no open Evacuation yet.
	WithoutRecord []string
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
	// OverQuota is true while a ResourceQuota keeps KubeVirt from creating the target pod.
	OverQuota bool
	// Failure is KubeVirt's reason, where it gives one.
	Failure string
}

// Ended reports whether the migration has succeeded or failed.
func (m Migration) Ended() bool {
	return m.Phase == kubevirtv1.MigrationSucceeded || m.Phase == kubevirtv1.MigrationFailed
}

// Queued reports whether the migration waits only for its turn.
func (m Migration) Queued() bool { return m.Phase == kubevirtv1.MigrationPending && !m.OverQuota }

// VM is the VirtualMachine of the VMI's name.
type VM struct {
	// Denied names the right that Restart lacks, if any.
	Denied string
	// RunStrategy is empty if the VM is missing or being deleted.
	RunStrategy kubevirtv1.VirtualMachineRunStrategy
	// WipedDisks are the disks whose data a restart loses. RootWiped is true if the root disk is one.
	WipedDisks []string
	RootWiped  bool
}

// VMOf takes nil for a VM that is missing.
func VMOf(vm *vmi.VM) *VM {
	if vm == nil || vm.DeletionTimestamp != nil {
		return &VM{}
	}
	disks, root := vm.WipedByRestart()
	return &VM{RunStrategy: vm.RunStrategy(), WipedDisks: disks, RootWiped: root}
}

// Host is the infra node.
type Host struct {
	// Readable is false without the right to get Nodes.
	Readable bool
	Cordoned bool
	// Down is true if the host's kubelet is silent, and nobody has declared it out of service.
	Down bool
}

// Heartbeat is the Lease that a Node's kubelet renews every few seconds.
type Heartbeat struct {
	// Unreadable is true if the read failed, as it does without the right to get Leases.
	Unreadable bool
	// Last is by the guest's clock. It is zero if the Node has no Lease.
	Last time.Time
}
