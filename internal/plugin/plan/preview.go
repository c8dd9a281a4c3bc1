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

// turn is one of a tenant's VMs on its way through the preview.
type turn struct {
	vm   *VM
	view *observe.View
	// record is the view's, with the status that it would have.
	record *v1alpha1.Evacuation
}

// preview decides each VM in the manager's order, with the claims of those before it in place.
func (p *planner) preview(ctx context.Context, t *tenant, tenantName string, candidates []*VM) error {
	turns, err := p.lineUp(ctx, t, candidates)
	if err != nil {
		return err
	}
	var earlier []v1alpha1.Evacuation
	for i, turn := range turns {
		turn.vm.Tenant, turn.vm.Order = tenantName, i+1
		if err := p.takeTurn(ctx, turn, earlier); err != nil {
			return fmt.Errorf("planning VM %s: %w", turn.vm.VMI, err)
		}
		if !record.Stored(turn.record) {
			earlier = append(earlier, *turn.record)
		}
	}
	p.report.Pools = append(p.report.Pools, assessPools(turns)...)
	return nil
}

// lineUp leaves out the VMs that the manager would not take for its own. The order needs the deadlines, and so a first decision.
func (p *planner) lineUp(ctx context.Context, t *tenant, candidates []*VM) ([]*turn, error) {
	requested := &observe.Hypothetical{}
	t.observer.Cached.Infra = requested
	var turns []*turn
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
		next := &turn{vm: vm, view: view, record: view.Record.DeepCopy()}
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
		turns = append(turns, next)
	}
	slices.SortFunc(turns, func(a, b *turn) int { return budget.Compare(a.record, b.record) })
	return turns, nil
}

func (p *planner) takeTurn(ctx context.Context, t *turn, earlier []v1alpha1.Evacuation) error {
	today, supposed := t.view.Cluster, *t.view.Cluster
	supposed.Records = slices.Concat(today.Records, earlier)
	t.view.Cluster = &supposed
	defer func() { t.view.Cluster = today }()

	// A stored record is the manager's own word, given with its own rights.
	if t.vm.UnderWay = record.Stored(t.record); !t.vm.UnderWay {
		decision, err := p.decide(ctx, t.view)
		if err != nil {
			return err
		}
		if t.record.Status = decision.Status; decision.Step != nil {
			t.vm.FirstStep = decision.Step.Describe()
		}
	}
	course := t.record.Status
	if t.view.Pause.Holds() && course.Strategy == "" {
		// A pause comes before the choice of a strategy, and would hide it.
		t.view.Pause = pause.State{}
		decision, err := p.decide(ctx, t.view)
		if err != nil {
			return err
		}
		course = decision.Status
	}
	if t.view.Node != nil && t.view.Workload == nil && course.Strategy != v1alpha1.StrategyMigrate {
		if err := t.view.Fill(ctx, snapshot.PartWorkload); err != nil {
			return err
		}
	}
	t.describe(&course)
	return nil
}

// decide is View.Decide, but for the parts that rest on the manager's infra rights. The caller's are no guide to those.
func (p *planner) decide(ctx context.Context, view *observe.View) (decide.Decision, error) {
	for {
		var err error
		switch decision := decide.Preview(&view.Snapshot, p.report.now); decision.Needs {
		case "":
			return decision, nil
		case snapshot.PartHost:
			view.Host = &snapshot.Host{}
		case snapshot.PartMigrations:
			view.Migrations = &snapshot.Migrations{}
		case snapshot.PartVM:
			view.VM, err = p.vmOf(ctx, view.VMI)
		default:
			err = view.Fill(ctx, decision.Needs)
		}
		if err != nil {
			return decide.Decision{}, err
		}
	}
}

func (p *planner) vmOf(ctx context.Context, v *vmi.VMI) (*snapshot.VM, error) {
	if p.infra != nil {
		switch vm, err := lookup.Find[vmi.VM](ctx, p.infra.Client, client.ObjectKeyFromObject(v)); {
		case err == nil:
			return snapshot.VMOf(vm), nil
		case !apierrors.IsForbidden(err):
			return nil, fmt.Errorf("reading its VirtualMachine: %w", err)
		}
	}
	p.report.note("Restart is planned without sight of the VMs' run strategy, which must be Always or Once.")
	return &snapshot.VM{RunStrategy: kubevirtv1.RunStrategyAlways}, nil
}
