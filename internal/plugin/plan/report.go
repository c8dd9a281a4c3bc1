package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/room"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Report is the output of plan.
type Report struct {
	Host  string  `json:"host,omitempty"`
	VMs   []*VM   `json:"vms"`
	Pools []*Pool `json:"pools,omitempty"`
	// Workloads are those of the tenants that could be read, on the nodes that would be drained.
	Workloads []*Workload `json:"workloads,omitempty"`
	// HostsDown has Host if it is down.
	HostsDown []host.Outage `json:"hostsDown,omitempty"`
	// Room is nil if it is not known.
	Room  *room.Estimate `json:"room,omitempty"`
	Notes []string       `json:"notes,omitempty"`

	now time.Time
	// namespace is set if only its VMs were looked at.
	namespace string
}

// VM is what would happen to one VM.
type VM struct {
	Namespace  string     `json:"namespace,omitempty"`
	VMI        string     `json:"vmi"`
	Mover      host.Mover `json:"mover"`
	Migratable bool       `json:"migratable"`
	Size       room.Size  `json:"resources,omitzero"`
	// UnderWay is true if the evacuation has begun already.
	UnderWay bool `json:"underWay,omitempty"`

	// Tenant names the credentials with which the fields of this group were found.
	Tenant string `json:"tenant,omitempty"`
	// Order is the VM's position among its tenant's evacuations, starting at 1.
	Order      int                           `json:"order,omitempty"`
	Node       string                        `json:"node,omitempty"`
	Pool       string                        `json:"pool,omitempty"`
	Policy     string                        `json:"policy,omitempty"`
	Strategy   v1alpha1.Strategy             `json:"strategy,omitempty"`
	PassedOver []v1alpha1.PassedOverStrategy `json:"passedOver,omitempty"`
	Hooks      []Hook                        `json:"hooks,omitempty"`
	FirstStep  string                        `json:"firstStep,omitempty"`
	// Forced is true if the node's drain could not begin before a deadline forces it.
	Forced bool `json:"forced,omitempty"`
	// WorkloadsChecked is true if the report has all that the evacuation would do to workloads and volumes.
	WorkloadsChecked bool `json:"workloadsChecked"`

	// Reason and Message are what the VM would wait for first, and Until is when that ends at the latest.
	Reason      v1alpha1.Reason `json:"reason,omitempty"`
	Message     string          `json:"message,omitempty"`
	Until       *metav1.Time    `json:"until,omitempty"`
	NeedsPerson bool            `json:"needsPerson"`
	Deadline    *metav1.Time    `json:"deadline,omitempty"`
	ForceAt     *metav1.Time    `json:"forceAt,omitempty"`
	Warnings    []Warning       `json:"warnings,omitempty"`

	vmi *vmi.VMI
	// migrationProblem says why no host would take the VM's live migration, although one would take its replacement.
	migrationProblem string
	// onlyMigrates is true if its policy has no strategy after Migrate.
	onlyMigrates bool
	// harms is true if a workload on the node would lose data or service.
	harms bool
	// userCluster is nil unless a hub serves the VM.
	userCluster *hubTenant
}

// Hook is one that would run if the strategy goes through.
type Hook struct {
	Name string             `json:"name"`
	When v1alpha1.HookPoint `json:"when"`
	// Holds is true if its failure would hold the evacuation.
	Holds bool `json:"holds"`
}

// Warning is something that would happen later, or would do harm.
type Warning struct {
	Reason      v1alpha1.Reason `json:"reason"`
	Message     string          `json:"message"`
	NeedsPerson bool            `json:"needsPerson"`

	// ofWorkload is true if the table of workloads shows the warning.
	ofWorkload bool
}

// The reasons of warnings, besides those of blockers.
const (
	WarningShutdown          v1alpha1.Reason = "Shutdown"
	WarningCannotMigrate     v1alpha1.Reason = "CannotMigrate"
	WarningNoRoom            v1alpha1.Reason = "NoRoom"
	WarningNoMigrationTarget v1alpha1.Reason = "NoMigrationTarget"
	WarningDeletedAtOnce     v1alpha1.Reason = "DeletedAtOnce"
	WarningBudgetNeverAllows v1alpha1.Reason = "BudgetNeverAllows"
	WarningUnreplaced        v1alpha1.Reason = "Unreplaced"
	WarningLastNode          v1alpha1.Reason = "LastNode"
	WarningLastNodeForVolume v1alpha1.Reason = "LastNodeForVolume"
	WarningHotpluggedVolume  v1alpha1.Reason = "HotpluggedVolume"
)

func (vm *VM) warn(reason v1alpha1.Reason, needsPerson bool, message string) {
	vm.Warnings = append(vm.Warnings, Warning{Reason: reason, Message: message, NeedsPerson: needsPerson})
}

// lacksMigrationTarget is false if the tenant is known not to migrate the VM.
func (vm *VM) lacksMigrationTarget() bool {
	return vm.migrationProblem != "" && (vm.Tenant == "" || vm.Strategy == v1alpha1.StrategyMigrate)
}

func (vm *VM) warnOfMigration() {
	switch {
	case !vm.lacksMigrationTarget():
	case vm.onlyMigrates:
		vm.warn(WarningNoMigrationTarget, true, vm.migrationProblem+", and its policy has no other strategy")
	default:
		vm.warn(WarningNoMigrationTarget, false, vm.migrationProblem+", so it can only be replaced or restarted")
	}
}

// Pool says how much capacity a pool of nodes would lose.
type Pool struct {
	Tenant  string `json:"tenant"`
	Name    string `json:"name"`
	Policy  string `json:"policy,omitempty"`
	Size    int    `json:"size"`
	Serving int    `json:"serving"`
	Leaving int    `json:"leaving"`
	// MaxUnavailable is nil without a policy.
	MaxUnavailable *int `json:"maxUnavailable,omitempty"`
	// LostAtOnce is the most serving nodes that are down together, unless a strategy fails or a deadline forces.
	LostAtOnce int       `json:"lostAtOnce"`
	Lost       room.Size `json:"lost,omitzero"`

	vms []*VM
}

func (r *Report) note(text string) {
	if !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// finish orders the VMs as a drain takes them, and settles which of them need a person.
func (r *Report) finish() {
	last := func(vm *VM) string { return strconv.FormatBool(vm.Mover != host.Evacuator) }
	slices.SortFunc(r.VMs, func(a, b *VM) int {
		return cmp.Or(cmp.Compare(last(a), last(b)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Order, b.Order), cmp.Compare(a.VMI, b.VMI))
	})
	slices.SortFunc(r.Workloads, compareWorkloads)
	hostDown := slices.ContainsFunc(r.HostsDown, func(outage host.Outage) bool { return outage.NeedsPerson })
	for _, vm := range r.VMs {
		vm.warnOfMigration()
		vm.NeedsPerson = vm.NeedsPerson || hostDown || slices.ContainsFunc(vm.Warnings, func(w Warning) bool { return w.NeedsPerson })
	}
}

// noteLimits says what could not be seen.
func (r *Report) noteLimits() {
	var unseen []string
	for _, vm := range r.VMs {
		if vm.Mover == host.Evacuator && vm.Tenant == "" && vm.Reason != v1alpha1.ReasonUserClusterUnreachable {
			unseen = append(unseen, vm.Namespace)
		}
		if vm.ForceAt != nil && !vm.Forced {
			r.note("The plan cannot tell how long boots and drains take. A VM that has not left by its forcing deadline is forced, with all its pods.")
		}
		if !vm.UnderWay && (vm.Strategy == v1alpha1.StrategyMigrate || vm.Strategy == v1alpha1.StrategyRestart) {
			r.note(fmt.Sprintf("%s needs the manager to have an extra right in the infra cluster, which this plan cannot check; without it the next strategy applies.", vm.Strategy))
		}
	}
	if len(unseen) > 0 {
		r.note(fmt.Sprintf("The tenants decide how %s in %s would leave. Their strategies, budgets, pauses, workloads and volumes, and whether they run Evacuator at all, "+
			"show only with a tenant's kubeconfig: add --kubeconfig or --context.", output.Count(len(unseen), "External VM"), phrase.Names(unseen)))
	}
}
