package plan

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// plannedEvacuation is the evacuation that one of a tenant's VMs would have.
type plannedEvacuation struct {
	vm   *VM
	view *observe.View
	// record is a copy of the view's Evacuation, with the status that it would have.
	record *v1alpha1.Evacuation
	// unpaused is the status that it would have if nothing were paused.
	unpaused v1alpha1.EvacuationStatus
}

// preview fills in a tenant's VMs. Those of different hosts do not compete for its budgets, as if the hosts took turns.
func (p *planner) preview(ctx context.Context, t *tenant, tenantName string, candidates []*VM) error {
	if p.hostReports == nil {
		return p.previewHost(ctx, t, tenantName, candidates)
	}
	byHost := map[string][]*VM{}
	for _, vm := range candidates {
		byHost[vm.vmi.Host] = append(byHost[vm.vmi.Host], vm)
	}
	for name, vms := range byHost {
		ofHost := *p
		ofHost.report = p.hostReports[name]
		if err := ofHost.previewHost(ctx, t, tenantName, vms); err != nil {
			return err
		}
	}
	return nil
}

// previewHost decides each VM in the manager's order. Each decision counts the budget that earlier VMs would use.
func (p *planner) previewHost(ctx context.Context, t *tenant, tenantName string, candidates []*VM) error {
	planned, err := p.inOrder(ctx, t, candidates)
	if err != nil {
		return err
	}
	var earlier []v1alpha1.Evacuation
	for i, e := range planned {
		e.vm.Tenant, e.vm.Order = tenantName, i+1
		if err := p.decideAfter(ctx, e, earlier); err != nil {
			return fmt.Errorf("planning VM %s: %w", e.vm.VMI, err)
		}
		if !record.Stored(e.record) {
			earlier = append(earlier, *e.record)
		}
	}
	if err := p.foresee(ctx, t, planned); err != nil {
		return err
	}
	p.report.Pools = append(p.report.Pools, assessPools(planned, p.report.now)...)
	return nil
}

// inOrder returns the evacuations in the manager's order, leaving out VMs of other clusters.
// The order depends on the deadlines, so each VM is decided once beforehand.
func (p *planner) inOrder(ctx context.Context, t *tenant, candidates []*VM) ([]*plannedEvacuation, error) {
	requested := &observe.Hypothetical{}
	t.observer.Cached.Infra = requested
	var planned []*plannedEvacuation
	for _, vm := range candidates {
		wanted := annotation.RequestFor(vm.vmi, p.deadline, p.report.now)
		if err := requested.Request(vm.vmi, wanted); err != nil {
			return nil, err
		}
		view, err := t.observer.FromCache(ctx, vm.VMI, p.report.now)
		if err != nil {
			return nil, err
		}
		if view == nil || view.Excludes(view.VMI) {
			continue
		}
		view.EvacuationHooks = t.hooks
		next := &plannedEvacuation{vm: vm, view: view, record: view.Record.DeepCopy()}
		decision, err := p.decide(ctx, view)
		if err == nil && view.Cluster == nil {
			err = view.Fill(ctx, snapshot.PartCluster)
		}
		if err != nil {
			return nil, fmt.Errorf("planning VM %s: %w", vm.VMI, err)
		}
		if !record.Stored(view.Record) {
			next.record.Status = decision.Status
		}
		planned = append(planned, next)
	}
	slices.SortFunc(planned, func(a, b *plannedEvacuation) int { return budget.Compare(a.record, b.record) })
	return planned, nil
}

// decideAfter decides one evacuation as if the earlier ones had begun.
func (p *planner) decideAfter(ctx context.Context, e *plannedEvacuation, earlier []v1alpha1.Evacuation) error {
	actual, assumed := e.view.Cluster, *e.view.Cluster
	assumed.Records = slices.Concat(actual.Records, earlier)
	e.view.Cluster = &assumed
	defer func() { e.view.Cluster = actual }()

	// If the Evacuation exists, report its real status. The manager decided that with its own rights.
	if e.vm.UnderWay = record.Stored(e.record); !e.vm.UnderWay {
		decision, err := p.decide(ctx, e.view)
		if err != nil {
			return err
		}
		if e.record.Status = decision.Status; decision.Step != nil {
			e.vm.FirstStep = decision.Step.Describe()
		}
	}
	e.unpaused = e.record.Status
	if e.view.Pause.Holds() && e.unpaused.Strategy == "" {
		// A pause stops the decision before a strategy is chosen, so decide again without it.
		e.view.Pause = pause.State{}
		decision, err := p.decide(ctx, e.view)
		if err != nil {
			return err
		}
		e.unpaused = decision.Status
	}
	e.describe(p.report.now)
	return nil
}

// decide is like View.Decide, with fill in place of View.Fill.
func (p *planner) decide(ctx context.Context, view *observe.View) (decide.Decision, error) {
	for {
		decision := decide.Preview(&view.Snapshot, p.report.now)
		if decision.Needs == "" {
			return decision, nil
		}
		if err := p.fill(ctx, view, decision.Needs); err != nil {
			return decide.Decision{}, err
		}
	}
}

// fill assumes that the manager has its optional rights in the infra cluster.
// The rights of the plugin's user say nothing about the manager's.
func (p *planner) fill(ctx context.Context, view *observe.View, part snapshot.Part) (err error) {
	switch part {
	case snapshot.PartHost:
		view.Host = &snapshot.Host{}
	case snapshot.PartMigrations:
		view.Migrations = &snapshot.Migrations{}
	case snapshot.PartVM:
		view.VM, err = p.vmOf(ctx, view.VMI)
	default:
		err = view.Fill(ctx, part)
	}
	return err
}

// assumedVM stands in for a VirtualMachine that cannot be read.
var assumedVM = &snapshot.VM{RunStrategy: kubevirtv1.RunStrategyAlways}

func (p *planner) vmOf(ctx context.Context, v *vmi.VMI) (*snapshot.VM, error) {
	if p.infra != nil {
		switch vm, err := lookup.Find[vmi.VM](ctx, p.infra.Client, client.ObjectKeyFromObject(v)); {
		case err == nil:
			return snapshot.VMOf(vm), nil
		case !apierrors.IsForbidden(err):
			return nil, fmt.Errorf("reading its VirtualMachine: %w", err)
		}
	}
	p.report.note("The VMs' run strategy cannot be read. This plan assumes Always or Once, which Restart needs.")
	return assumedVM, nil
}
