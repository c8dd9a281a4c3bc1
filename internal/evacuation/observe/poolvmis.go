package observe

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// vmLabel has the VM's name on each VMI that either Machine API makes.
	vmLabel = "kubevirt.io/vm"
	// namesPerList keeps a request's URL within what proxies allow.
	namesPerList = 80
	// maxSingleReads bounds the requests for a large pool whose VMIs lack that label.
	maxSingleReads = 32
)

// poolVMIs reads the VMIs of the pool's other members that serve. The result is never nil.
func (v *View) poolVMIs(ctx context.Context) (map[string]*vmi.VMI, error) {
	if v.observer.Live.Infra == nil {
		return map[string]*vmi.VMI{}, nil // A plan reads only the user cluster through its Observer.
	}
	var names, labelled []string
	for _, m := range budget.Filter(v.pool().Others, budget.Member.Serves) {
		if len(validation.IsDNS1123Subdomain(m.Name)) > 0 {
			continue // No VMI can have this name, so the node is no VM.
		}
		if names = append(names, m.Name); m.Machine != nil && len(validation.IsValidLabelValue(m.Name)) == 0 {
			labelled = append(labelled, m.Name)
		}
	}
	found := &vmisByName{vmis: map[string]*vmi.VMI{}}
	var lists, gets errgroup.Group
	for chunk := range slices.Chunk(labelled, namesPerList) {
		lists.Go(func() error { return v.listVMIs(ctx, chunk, found) })
	}
	if err := lists.Wait(); err != nil {
		return nil, err
	}
	// Only a read by name shows that a VMI is missing, and not just its label.
	unlisted := slices.DeleteFunc(names, func(name string) bool { return found.vmis[name] != nil })
	for _, name := range unlisted[:min(len(unlisted), maxSingleReads)] {
		gets.Go(func() error {
			instance, err := get[vmi.VMI](ctx, v.pass.reader(v.observer.Live.Infra, anyTime), "VMI", v.observer.InfraNamespace, name)
			// Outside a MachineDeployment, a node may be bare metal, or a VM of another infra cluster.
			if instance != nil && !v.Excludes(instance) || instance == nil && v.Deployment != nil {
				found.add(name, instance)
			}
			return err
		})
	}
	if err := gets.Wait(); err != nil {
		return nil, err
	}
	return found.vmis, nil
}

func (v *View) pool() *budget.Pool {
	self := budget.Member{Name: v.name, Node: v.Node, Machine: v.Machine, Record: v.Record}
	return budget.NewPool(&v.Cluster.Inventory, self, v.Deployment, v.Policies)
}

func (v *View) listVMIs(ctx context.Context, names []string, found *vmisByName) error {
	named, err := labels.NewRequirement(vmLabel, selection.In, names)
	if err != nil {
		return err
	}
	var list vmi.List
	selector := client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*named)}
	if err := v.pass.reader(v.observer.Live.Infra, anyTime).List(ctx, &list, client.InNamespace(v.observer.InfraNamespace), selector); err != nil {
		return fmt.Errorf("listing the VMIs of the pool: %w", err)
	}
	for i := range list.Items {
		if instance := &list.Items[i]; slices.Contains(names, instance.Name) && !v.Excludes(instance) {
			found.add(instance.Name, instance)
		}
	}
	return nil
}

type vmisByName struct {
	mu   sync.Mutex
	vmis map[string]*vmi.VMI
}

func (f *vmisByName) add(name string, instance *vmi.VMI) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.vmis[name] = instance
}
