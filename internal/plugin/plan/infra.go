package plan

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/standing"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// planner fills in a report: first from the infra cluster, and then from each tenant at hand.
type planner struct {
	options
	report *Report
	// infra is nil in a plan for a tenant's nodes.
	infra *connect.Infra
	// vmis are all that can be seen, on any host.
	vmis []vmi.VMI
}

func (p *planner) readHost(ctx context.Context, infra *connect.Infra) (err error) {
	p.infra, p.report.Notes = infra, infra.Limits()
	if _, err := host.Find(ctx, infra.Clientset, p.host); err != nil {
		return err
	}
	if p.vmis, err = infra.ListVMIs(ctx); err != nil {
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
	if err = p.readRoom(ctx); apierrors.IsForbidden(err) {
		p.report.note("Whether the other hosts have room is not known: that takes the right to list nodes and pods, as in the ClusterRole " + connect.InfraViewer + ".")
		return nil
	}
	return err
}

// fromInfra is all that the infra cluster can tell.
func (p *planner) fromInfra(v *vmi.VMI) *VM {
	vm := &VM{Namespace: v.Namespace, VMI: v.Name, Mover: host.MoverOf(v, p.DefaultEvictionStrategy), Migratable: v.Migratable, vmi: v}
	switch vm.Mover {
	case host.Shutdown:
		vm.warn(WarningShutdown, false, "Its eviction strategy lets the drain shut it down, with no drain inside the guest")
	case host.Nobody:
		vm.warn(WarningCannotMigrate, true, "It must live-migrate and cannot; stop the VM, or change its eviction strategy")
	case host.Unknown:
		vm.warn(v1alpha1.ReasonEvictionStrategyUnknown, true, "There is no telling who moves the VM: "+host.WhyUnknown(v))
	case host.Evacuator:
		if entry, _ := standing.FromVMI(v, p.report.now); predicate.Asks(v) {
			vm.UnderWay, vm.Reason, vm.Message, vm.NeedsPerson = true, entry.Reason, entry.Message, entry.NeedsPerson
			vm.Deadline, vm.ForceAt = entry.Deadline, entry.ForceAt
		}
	}
	return vm
}

func (p *planner) readRoom(ctx context.Context) error {
	core := p.infra.Clientset.CoreV1()
	nodes, err := core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing hosts: %w", err)
	}
	room, launchers := newRoom(nodes.Items, p.host), map[client.ObjectKey]*corev1.Pod{}
	// In pages, since an infra cluster's pods need not fit in memory.
	pods := pager.New(func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		return core.Pods("").List(ctx, page)
	})
	err = pods.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		pod := object.(*corev1.Pod)
		if key, isLauncher := host.LauncherOf(pod); isLauncher && pod.Spec.NodeName == p.host {
			launchers[key] = pod
		}
		room.take(pod.Spec.NodeName, pod)
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	var movers []mover
	for _, vm := range p.report.VMs {
		if pod := launchers[client.ObjectKeyFromObject(vm.vmi)]; pod != nil {
			vm.Size = sizeOf(resource.PodRequests(pod, resource.PodResourcesOptions{}))
			movers = append(movers, mover{vm, pod})
		}
	}
	p.report.Room = room.place(movers)
	return nil
}
