package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// vmLabel has the VM's name on each VMI that either Machine API makes.
	vmLabel = "kubevirt.io/vm"
	// namesPerList keeps a request's URL within what proxies allow.
	namesPerList = 80
	// maxSingleReads bounds the requests for VMIs that are missing or lack that label.
	maxSingleReads = 32
)

// wantedVMI is the VMI of another member.
type wantedVMI struct {
	name string
	// labelled is true if it should have the vmLabel.
	labelled bool
	// mustExist is true if the member is known to be a VM in the infra namespace. Any other
	// may be bare metal, or a VM of another infra cluster, so its missing VMI proves nothing.
	mustExist bool
}

// wantedVMIs returns the VMIs that this view has yet to look for, and notes that it has now asked for them. Those
// that the budget and the quorum count on come first, and then those of the named Nodes that are Ready.
func (v *View) wantedVMIs(nodes sets.Set[string]) (wanted []wantedVMI) {
	pool, sought := v.pool(), v.soughtVMIs.Clone()
	named := budget.Filter(pool.Everyone, func(m budget.Member) bool { return node.Ready(m.Node) && nodes.Has(m.Node.Name) })
	for _, m := range slices.Concat(pool.CountsOn(), named) {
		// A node whose name no VMI can have is no VM.
		if !sought.Has(m.Name) && len(validation.IsDNS1123Subdomain(m.Name)) == 0 {
			sought.Insert(m.Name)
			labelled := m.Machine != nil && len(validation.IsValidLabelValue(m.Name)) == 0
			wanted = append(wanted, wantedVMI{name: m.Name, labelled: labelled, mustExist: pool.SameOwner(m)})
		}
	}
	v.soughtVMIs = sought
	return wanted
}

// readVMIs adds to the Cluster's VMIs, which are never nil afterwards.
func (v *View) readVMIs(ctx context.Context, wanted []wantedVMI) error {
	found := &vmisByName{vmis: map[string]*vmi.VMI{}}
	// A plan reads only the user cluster through its Observer.
	if v.observer.Live.Infra != nil {
		if err := v.findVMIs(ctx, wanted, found); err != nil {
			return &InfraError{err}
		}
	}
	maps.Copy(found.vmis, v.Cluster.VMIs)
	v.Cluster.VMIs = found.vmis
	return nil
}

func (v *View) findVMIs(ctx context.Context, wanted []wantedVMI, found *vmisByName) error {
	var labelled []string
	for _, w := range wanted {
		if w.labelled {
			labelled = append(labelled, w.name)
		}
	}
	var lists, gets errgroup.Group
	for chunk := range slices.Chunk(labelled, namesPerList) {
		lists.Go(func() error { return v.listVMIs(ctx, chunk, found) })
	}
	if err := lists.Wait(); err != nil {
		return err
	}
	// Only a read by name shows that a VMI is missing, and not just its label.
	unlisted := slices.DeleteFunc(wanted, func(w wantedVMI) bool { return found.vmis[w.name] != nil })
	for _, w := range unlisted[:min(len(unlisted), maxSingleReads)] {
		gets.Go(func() error {
			instance, err := get[vmi.VMI](ctx, v.pass.reader(v.observer.Live.Infra, anyTime), "VMI", v.observer.InfraNamespace, w.name)
			if instance != nil && !v.Excludes(instance) || instance == nil && w.mustExist {
				found.add(w.name, instance)
			}
			return err
		})
	}
	return gets.Wait()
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
		return fmt.Errorf("listing the VMIs of other nodes: %w", err)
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
