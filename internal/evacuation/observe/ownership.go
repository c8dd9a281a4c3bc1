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
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

// ours reports whether the VMI belongs to this cluster.
func (v *View) ours() bool {
	return !v.Excludes(v.VMI) && (v.VMI.LabelledFor(v.ClusterName) || v.Machine != nil || v.Node != nil)
}

// draft opens a record for a VMI of ours that asks, or for changes whose record
// was deleted. Taking over such changes keeps their start, and so their deadlines.
func (v *View) draft(ctx context.Context, name string, footprints []client.Object, now time.Time) (*View, error) {
	earlier, found, err := v.earlierEpisode(ctx, footprints)
	if err != nil {
		return nil, err
	}
	episode := earlier
	if v.Heeds(v.VMI) && v.ours() {
		if !found || earlier.VMIUID != v.VMI.UID || earlier.Host != v.VMI.Host {
			episode = undo.Owner{VMIUID: v.VMI.UID, Host: v.VMI.Host, StartedAt: v1alpha1.NewInstant(now)}
		}
	} else if !found {
		return nil, nil
	}
	v.Record = record.Draft(name, v1alpha1.EvacuationSpec{
		VMI:       v1alpha1.Reference{Namespace: v.observer.InfraNamespace, Name: v.name, UID: episode.VMIUID},
		Host:      episode.Host,
		StartedAt: episode.StartedAt,
	})
	return v, nil
}

func (v *View) earlierEpisode(ctx context.Context, footprints []client.Object) (undo.Owner, bool, error) {
	for _, object := range footprints {
		if v.live {
			object.SetAnnotations(nil) // Decoding would merge them.
			if err := v.readers.User.Get(ctx, client.ObjectKeyFromObject(object), object); lookup.IgnoreAbsent(err, object.GetName()) != nil {
				return undo.Owner{}, false, fmt.Errorf("reading the changes to %s: %w", object.GetName(), err)
			}
		}
		// What is being deleted takes its footprint with it.
		if owner, found := undo.OwnerNamed(object, v.observer.InfraNamespace, v.name); found && object.GetDeletionTimestamp() == nil {
			return owner, true, nil
		}
	}
	return undo.Owner{}, false, nil
}

func (v *View) machineReader() client.Reader {
	if v.observer.MachinesCached {
		return v.readers.User
	}
	return v.observer.Live.User
}

func (v *View) gatherMachineAndNode(ctx context.Context, footprints []client.Object) (err error) {
	namespace := v.observer.MachineNamespace
	if v.Machine, err = get[machinecontroller.Machine](ctx, v.machineReader(), "Machine", namespace, v.name); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		v.Node, err = v.findNode(ctx, footprints)
		return err
	})
	group.Go(func() error { return v.gatherOwners(ctx) })
	return group.Wait()
}

func (v *View) gatherOwners(ctx context.Context) (err error) {
	if v.Machine == nil {
		return nil
	}
	if v.Set, err = controllerOf[machinecontroller.Set](ctx, v.machineReader(), "MachineSet", v.Machine); err != nil || v.Set == nil {
		return err
	}
	v.Deployment, err = controllerOf[machinecontroller.Deployment](ctx, v.machineReader(), "MachineDeployment", v.Set)
	return err
}

func controllerOf[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, kind string, owned client.Object) (P, error) {
	owner := metav1.GetControllerOfNoCopy(owned)
	if owner == nil || owner.Kind != kind {
		return nil, nil
	}
	object, err := get[T, P](ctx, reader, kind, owned.GetNamespace(), owner.Name)
	if err != nil || object == nil || object.GetUID() != owner.UID {
		return nil, err
	}
	return object, nil
}

// findNode follows the Machine's nodeRef if it can, since a Node need not be named like its VMI.
func (v *View) findNode(ctx context.Context, footprints []client.Object) (*corev1.Node, error) {
	if name := v.knownNodeName(footprints); name != "" {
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
	if owner := n.Labels[machinecontroller.OwnedByLabel]; owner != "" && n.Spec.ProviderID != node.ProviderIDPrefix+v.name && (v.Machine == nil || owner != string(v.Machine.UID)) {
		return nil, nil // Another Machine's Node, which only shares the name.
	}
	return n, nil
}

func (v *View) knownNodeName(footprints []client.Object) string {
	var status v1alpha1.EvacuationStatus
	if v.Record != nil {
		status = v.Record.Status
	}
	if name := machinecontroller.NodeName(v.Machine); name != "" && (status.Machine == nil || status.Machine.UID == v.Machine.UID) {
		return name
	}
	if status.Node != nil {
		return status.Node.Name
	}
	for _, object := range footprints {
		if n, isNode := object.(*corev1.Node); isNode && undo.ChangesOf(n).VMI == v.name {
			return n.Name
		}
	}
	return ""
}
