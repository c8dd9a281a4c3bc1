package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/maintenance/room"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// planner fills in a report: first from the infra cluster, and then from each user cluster that can be read.
type planner struct {
	options
	flags  *connect.Flags
	report *Report
	// hostReports is nil unless several hosts are planned. They share their VMs with report.
	hostReports map[string]*Report
	// infra is nil in a plan for a tenant's nodes.
	infra *connect.Infra
	// vmis are all that can be seen, on any host.
	vmis   []vmi.VMI
	movers host.Movers
}

func (p *planner) readHost(ctx context.Context, infra *connect.Infra) (err error) {
	if err := infra.CheckNamespace(ctx); err != nil {
		return err
	}
	p.infra, p.report.Notes, p.report.namespace = infra, infra.Limits(), infra.Namespace
	node, err := host.Find(ctx, infra.Clientset, p.host)
	if err != nil {
		return err
	}
	if node == nil {
		p.report.note(connect.HostNotKnown(p.host))
	}
	if outage := host.Down(node); outage != nil {
		p.report.HostsDown = []host.Outage{*outage}
	}
	if err := p.readVMIs(ctx); err != nil {
		return err
	}
	for i := range p.vmis {
		if v := &p.vmis[i]; host.Occupies(v, p.host) {
			p.report.VMs = append(p.report.VMs, p.fromInfra(v))
		}
	}
	if len(p.report.VMs) == 0 {
		return nil
	}
	if err = cmp.Or(p.checkRoom(ctx), p.checkHotplug(ctx)); apierrors.IsForbidden(err) {
		p.report.note(connect.RoomNotKnown)
		return nil
	}
	return err
}

func (p *planner) readVMIs(ctx context.Context) (err error) {
	if p.vmis, err = p.infra.ListVMIs(ctx); err == nil {
		p.movers, err = host.ReadMovers(ctx, p.infra.Clientset, p.DefaultEvictionStrategy, host.Each(p.vmis))
	}
	return err
}

// fromInfra describes a VM with what the infra cluster alone can tell.
func (p *planner) fromInfra(v *vmi.VMI) *VM {
	vm := &VM{Namespace: v.Namespace, VMI: v.Name, Mover: p.movers.Of(v), Migratable: v.Migratable, vmi: v}
	switch vm.Mover {
	case host.Shutdown:
		vm.warn(WarningShutdown, false, "Its eviction strategy lets the drain shut it down, with no drain inside the guest")
	case host.Nobody:
		vm.warn(WarningCannotMigrate, true, progress.CannotMigrate)
	case host.Unknown:
		vm.warn(v1alpha1.ReasonEvictionStrategyUnknown, true, "Cannot tell who moves the VM: "+host.WhyUnknown(v))
	case host.ClusterAPI:
		if p.movers.ServedUnknown {
			p.report.note(connect.ServedNotKnown)
		}
	case host.Evacuator:
		if entry, _ := progress.FromVMI(v, p.report.now); predicate.Asks(v) {
			vm.UnderWay, vm.Reason, vm.Message, vm.NeedsPerson = true, entry.Reason, entry.Message, entry.NeedsPerson
			vm.Deadline, vm.ForceAt = entry.Deadline, entry.ForceAt
		}
	}
	return vm
}

func (p *planner) checkRoom(ctx context.Context) error {
	cluster, err := room.Read(ctx, p.infra.Clientset, room.Scope{Namespace: p.infra.Namespace, Host: p.host}, room.Options{DefaultStrategy: p.DefaultEvictionStrategy})
	if err != nil {
		return err
	}
	p.report.Room = cluster.Estimate(p.host, room.Targets{})
	for _, vm := range p.report.VMs {
		fit := p.report.Room.VMs[client.ObjectKeyFromObject(vm.vmi)]
		vm.Size, vm.migrationProblem = fit.Size, fit.MigrationProblem
		if fit.Problem != "" {
			vm.warn(WarningNoRoom, true, fit.Problem)
		}
	}
	return nil
}

// checkHotplug warns of the VMs that would lose a volume to a plain kubectl drain.
func (p *planner) checkHotplug(ctx context.Context) error {
	pods, err := p.infra.Clientset.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", p.host).String()})
	if err != nil {
		return fmt.Errorf("listing the pods of host %s: %w", p.host, err)
	}
	var served []client.ObjectKey
	for i := range pods.Items {
		if key, serves := host.ServedBy(&pods.Items[i], pods.Items); serves {
			served = append(served, key)
		}
	}
	for _, vm := range p.report.VMs {
		if slices.Contains(served, client.ObjectKeyFromObject(vm.vmi)) {
			vm.warn(WarningHotpluggedVolume, false, "A plain kubectl drain may evict the pod that attaches its hotplugged volume while the VM still runs. "+
				"Use kubectl evacuator drain, or give kubectl drain --pod-selector 'kubevirt.io!=hotplug-disk'")
		}
	}
	return nil
}
