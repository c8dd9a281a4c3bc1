package observe

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/provider"
)

// scope lays live reads of one pool over an inventory from the caches.
type scope struct {
	*budget.Inventory
	machines                  provider.Provider
	nodeReader, machineReader client.Reader

	deployment types.UID
	// selector has the labels by which all the pool's sets select their Machines.
	selector client.MatchingLabels
	// expectedNodes are those that the caches show in the pool or under evacuation.
	expectedNodes sets.Set[string]
	// mayGiveBack is true if a replacement may be deleted. Its Node is then looked for even if its Machine
	// names none yet, since that Node may hold a local volume.
	mayGiveBack bool
	// liveNodes names the Nodes that have been read live, or found to be gone.
	liveNodes sets.Set[string]
	// listedMachines names the VMIs of the Machines that the selector has found.
	listedMachines sets.Set[string]
}

// dependsOnEveryone reports whether the decision needs members that no selector finds: the
// other control-plane nodes, the other nodes that are down, or those under the same policy.
func (v *View) dependsOnEveryone() bool {
	down := v.underWay() && !node.Ready(v.Node)
	controlPlane := v.Record.Status.ControlPlane || node.ControlPlaneLabels(v.NodeLabels()) || v.Machine != nil && v.Machine.ControlPlane
	return down || controlPlane || !v.observer.MachinesCached || v.Machine != nil && v.Deployment == nil
}

// scopeIn returns nil if the whole cluster must be read, or the caches do not know the pool.
func (v *View) scopeIn(cached *budget.Inventory) *scope {
	if v.dependsOnEveryone() {
		return nil
	}
	s := &scope{
		Inventory: cached, machines: v.observer.Machines, nodeReader: v.userReader(ofMembers), machineReader: v.machineReader(ofMembers),
		liveNodes: sets.New[string](), mayGiveBack: v.cleansUp() && undo.DetachedOf(v.Machine) != nil,
	}
	for i := range cached.Sets {
		if set := &cached.Sets[i]; v.inPool(set) {
			if s.deployment == "" {
				s.deployment, s.selector = set.DeploymentUID, maps.Clone(set.Selector)
			}
			maps.DeleteFunc(s.selector, func(key, value string) bool { return set.Selector[key] != value || key == set.SelectsBy.Key })
		}
	}
	if s.deployment == "" {
		return nil
	}
	s.expectedNodes = s.neededNodes()
	return s
}

// inPool goes by the recorded name once the Machine is gone.
func (v *View) inPool(set *machine.Set) bool {
	if v.Deployment != nil {
		return set.DeploymentUID == v.Deployment.UID
	}
	pool := machine.Deployment{ObjectMeta: metav1.ObjectMeta{Name: set.Name}, IsSet: set.DeploymentUID == set.UID}
	if owner := metav1.GetControllerOfNoCopy(set); owner != nil && !pool.IsSet {
		pool.Name = owner.Name
	}
	return budget.PoolName(&pool) == v.Record.Status.Pool
}

// read reads what the caches suggest.
func (s *scope) read(ctx context.Context) error {
	var group errgroup.Group
	group.Go(func() error { return s.readSets(ctx) })
	group.Go(func() error { return s.readMachines(ctx) })
	group.Go(func() error { return s.readNodes(ctx, s.expectedNodes) })
	return group.Wait()
}

// complete reads by name what the first reads have missed. That is seldom anything.
func (s *scope) complete(ctx context.Context) error {
	// A member that the selector has not found is gone, or lacks the labels.
	missed := s.memberVMIs()
	for i := range s.Records {
		// Evacuator may have deleted a Machine of another pool.
		if e := &s.Records[i]; e.Status.Reached(v1alpha1.StepDeleted) && e.Status.Machine != nil {
			missed.Insert(e.Spec.VMI.Name)
		}
	}
	if missed = missed.Difference(s.listedMachines); len(missed) > 0 {
		found, err := readEach(ctx, s.machineReader, sets.List(missed), s.machines.Find)
		if err != nil {
			return err
		}
		// A Machine that matches the selector was created after the list, and is left out. Otherwise a
		// replacement could be seen beside the Machine that it replaces, as that was before its detach.
		selector := labels.SelectorFromSet(labels.Set(s.selector))
		unlabelled := slices.DeleteFunc(existing(found), func(m machine.Machine) bool { return selector.Matches(labels.Set(m.Labels)) })
		s.Machines = overlay(s.Machines, unlabelled, missed, vmiOf)
	}
	return s.readNodes(ctx, s.neededNodes())
}

func (s *scope) setUIDs() sets.Set[types.UID] {
	uids := sets.New[types.UID]()
	for i := range s.Sets {
		if s.Sets[i].DeploymentUID == s.deployment {
			uids.Insert(s.Sets[i].UID)
		}
	}
	return uids
}

func (s *scope) memberVMIs() sets.Set[string] {
	setUIDs, names := s.setUIDs(), sets.New[string]()
	for i := range s.Machines {
		if setUIDs.Has(s.Machines[i].MachineSetUID) {
			names.Insert(s.Machines[i].VMIName)
		}
	}
	return names
}

// neededNodes names the Nodes of the pool's Machines and of the open Evacuations.
func (s *scope) neededNodes() sets.Set[string] {
	vmis, names := s.memberVMIs(), sets.New[string]()
	for i := range s.Records {
		if vmis.Insert(s.Records[i].Spec.VMI.Name); s.Records[i].Status.Node != nil {
			names.Insert(s.Records[i].Status.Node.Name)
		}
	}
	for i := range s.Machines {
		if m := &s.Machines[i]; vmis.Has(m.VMIName) && m.NodeName != "" {
			names.Insert(m.NodeName)
		} else if vmis.Has(m.VMIName) && s.mayGiveBack {
			names.Insert(m.VMIName)
		}
	}
	for i := range s.Nodes {
		if vmis.Has(node.VMIName(&s.Nodes[i])) {
			names.Insert(s.Nodes[i].Name)
		}
	}
	return names
}

// readSets lists all sets if the selector misses one, as it does when that is gone or lacks the labels.
func (s *scope) readSets(ctx context.Context) error {
	live, err := s.machines.ListSets(ctx, selectingReader{s.machineReader, s.selector})
	if err != nil {
		return err
	}
	uidOf := func(set *machine.Set) types.UID { return set.UID }
	if listed := keysOf(live, uidOf); listed.IsSuperset(s.setUIDs()) {
		s.Sets = overlay(s.Sets, live, listed, uidOf)
		return nil
	}
	s.Sets, err = s.machines.ListSets(ctx, s.machineReader)
	return err
}

func (s *scope) readMachines(ctx context.Context) error {
	live, err := s.machines.ListMachines(ctx, selectingReader{s.machineReader, s.selector})
	s.listedMachines = keysOf(live, vmiOf)
	s.Machines = overlay(s.Machines, live, s.listedMachines, vmiOf)
	return err
}

func vmiOf(m *machine.Machine) string { return m.VMIName }

// overlay replaces the objects that have one of the keys by the live ones. It changes the slice.
func overlay[T any, K comparable](objects, live []T, keys sets.Set[K], keyOf func(*T) K) []T {
	kept := 0
	for i := range objects {
		if !keys.Has(keyOf(&objects[i])) {
			objects[kept] = objects[i]
			kept++
		}
	}
	return append(objects[:kept], live...)
}

func keysOf[T any, K comparable](objects []T, keyOf func(*T) K) sets.Set[K] {
	keys := sets.New[K]()
	for i := range objects {
		keys.Insert(keyOf(&objects[i]))
	}
	return keys
}

func existing[T any](found map[string]*T) []T {
	var objects []T
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if found[name] != nil {
			objects = append(objects, *found[name])
		}
	}
	return objects
}

// selectingReader lists only what has the labels.
type selectingReader struct {
	client.Reader
	labels client.MatchingLabels
}

func (r selectingReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return r.Reader.List(ctx, list, append(slices.Clip(options), r.labels)...)
}
