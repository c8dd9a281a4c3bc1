package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// ours reports whether the VMI belongs to this cluster.
func (v *View) ours() bool {
	return !v.Excludes(v.VMI) && (v.VMI.LabelledFor(v.ClusterName) || v.Machine != nil || v.Node != nil)
}

// draft prepares a new Evacuation, for a VMI of ours that is marked or requested, or for undo notes whose
// Evacuation was deleted. In that case it keeps the earlier start time, and so the deadlines.
func (v *View) draft(ctx context.Context, name string, changed changedObjects, now time.Time) (*View, error) {
	earlier, found, err := v.earlierEvacuation(ctx, changed)
	if err != nil {
		return nil, err
	}
	identity := earlier
	if v.ShouldEvacuate(v.VMI) && v.ours() {
		if !found || earlier.VMIUID != v.VMI.UID || earlier.Host != v.VMI.Host {
			identity = undo.Owner{VMIUID: v.VMI.UID, Host: v.VMI.Host, StartedAt: v1alpha1.NewInstant(now)}
		}
	} else if !found {
		return nil, nil
	}
	v.Record = record.Draft(name, v1alpha1.EvacuationSpec{
		VMI:       v1alpha1.Reference{Namespace: v.observer.InfraNamespace, Name: v.name, UID: identity.VMIUID},
		Host:      identity.Host,
		StartedAt: identity.StartedAt,
	})
	return v, nil
}

// earlierEvacuation returns the evacuation that left undo notes for this VMI, if there is one.
func (v *View) earlierEvacuation(ctx context.Context, changed changedObjects) (undo.Owner, bool, error) {
	var objects []metav1.Object
	for i := range changed.nodes {
		if n, err := get[corev1.Node](ctx, v.readers.User, "Node", "", changed.nodes[i].Name); err != nil {
			return undo.Owner{}, false, err
		} else if n != nil {
			objects = append(objects, n)
		}
	}
	for i := range changed.machines {
		if m, err := v.observer.Machines.Find(ctx, v.machineReader(anyTime), changed.machines[i].VMIName); err != nil {
			return undo.Owner{}, false, err
		} else if m != nil {
			objects = append(objects, m)
		}
	}
	for _, object := range objects {
		// There is nothing to undo on an object that is being deleted.
		if owner, found := undo.OwnerNamed(object, v.observer.InfraNamespace, v.name); found && object.GetDeletionTimestamp() == nil {
			return owner, true, nil
		}
	}
	return undo.Owner{}, false, nil
}

func (v *View) machineReader(why purpose) client.Reader {
	if v.observer.MachinesCached && !v.live() {
		return v.readers.Machines
	}
	return v.pass.reader(v.observer.Live.Machines, why)
}

func (v *View) gatherMachineAndNode(ctx context.Context, changed changedObjects) (err error) {
	if v.Machine, err = v.observer.Machines.Find(ctx, v.machineReader(anyTime), v.name); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		v.Node, err = v.findNode(ctx, changed)
		return err
	})
	if v.Machine != nil {
		group.Go(func() (err error) {
			v.Set, v.Deployment, err = v.observer.Machines.OwnersOf(ctx, v.machineReader(anyTime), v.Machine)
			return err
		})
	}
	return group.Wait()
}

// findNode follows the Machine's nodeRef if it can, since a Node need not be named like its VMI.
func (v *View) findNode(ctx context.Context, changed changedObjects) (*corev1.Node, error) {
	if name := v.knownNodeName(changed); name != "" {
		if n, err := get[corev1.Node](ctx, v.readers.User, "Node", "", name); n != nil || err != nil {
			return n, err
		}
	}
	var candidates corev1.NodeList
	if err := v.observer.Cached.User.List(ctx, &candidates, client.MatchingFields{vmiIndex: v.name}); err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	name := v.name
	if i := slices.IndexFunc(candidates.Items, func(n corev1.Node) bool { return n.Spec.ProviderID == node.ProviderIDPrefix+v.name }); i >= 0 {
		name = candidates.Items[i].Name
	}
	n, err := get[corev1.Node](ctx, v.readers.User, "Node", "", name)
	if err != nil || n == nil || node.VMIName(n) != v.name {
		return nil, err
	}
	if owner := n.Labels[v.MachineAPI.NodeOwnerLabel]; owner != "" && n.Spec.ProviderID != node.ProviderIDPrefix+v.name && (v.Machine == nil || owner != string(v.Machine.UID)) {
		return nil, nil // Another Machine's Node, which only shares the name.
	}
	return n, nil
}

func (v *View) knownNodeName(changed changedObjects) string {
	var status v1alpha1.EvacuationStatus
	if v.Record != nil {
		status = v.Record.Status
	}
	if m := v.Machine; m != nil && m.NodeName != "" && (status.Machine == nil || status.Machine.UID == m.UID) {
		return m.NodeName
	}
	if status.Node != nil {
		return status.Node.Name
	}
	for i := range changed.nodes {
		if n := &changed.nodes[i]; undo.ChangesOf(n).VMI == v.name {
			return n.Name
		}
	}
	return ""
}
