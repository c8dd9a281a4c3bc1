package observe

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	stemIndex     = "evacuator.dev/stem"
	interestIndex = "evacuator.dev/interest"
	vmiIndex      = "evacuator.dev/vmi"
	undoNoteIndex = "evacuator.dev/undo-note"
	askingIndex   = "evacuator.dev/asking"
	onNoticeIndex = "evacuator.dev/on-notice"
	inEffectIndex = "evacuator.dev/in-effect"
	yes           = "true"
)

// IndexUser adds the indexes that an Observer needs in the user cluster's cache.
func (o *Observer) IndexUser(ctx context.Context, indexer client.FieldIndexer) error {
	errs := []error{
		index(ctx, indexer, &v1alpha1.Evacuation{}, stemIndex, func(e *v1alpha1.Evacuation) []string {
			stem, _ := record.Split(e.Name)
			return []string{stem}
		}),
		index(ctx, indexer, &v1alpha1.Evacuation{}, interestIndex, interestsOf),
		index(ctx, indexer, &v1alpha1.Evacuation{}, inEffectIndex, func(e *v1alpha1.Evacuation) []string {
			return yesIf(!e.Status.Phase.Finished() || e.HoldsOthers())
		}),
		index(ctx, indexer, &corev1.Node{}, vmiIndex, func(n *corev1.Node) []string { return []string{node.VMIName(n)} }),
		indexer.IndexField(ctx, &corev1.Node{}, undoNoteIndex, UndoNoteOwners),
		index(ctx, indexer, &corev1.Node{}, onNoticeIndex, func(n *corev1.Node) []string {
			return yesIf(undo.OnNotice(n) && undo.ChangesOf(n).Namespace == o.InfraNamespace)
		}),
	}
	return errors.Join(errs...)
}

// IndexMachines adds the index that an Observer needs in the cache that has the Machines.
func (o *Observer) IndexMachines(ctx context.Context, indexer client.FieldIndexer) error {
	if !o.MachinesCached {
		return nil
	}
	machineKind, _ := o.Machines.Kinds()
	return indexer.IndexField(ctx, machineKind, undoNoteIndex, UndoNoteOwners)
}

// IndexInfra adds the index that an Observer needs in the infra cluster's cache.
func IndexInfra(ctx context.Context, indexer client.FieldIndexer) error {
	return index(ctx, indexer, &vmi.VMI{}, askingIndex, func(v *vmi.VMI) []string { return yesIf(predicate.Asks(v)) })
}

func index[T client.Object](ctx context.Context, indexer client.FieldIndexer, kind T, name string, values func(T) []string) error {
	return indexer.IndexField(ctx, kind, name, func(object client.Object) []string { return values(object.(T)) })
}

func yesIf(condition bool) []string {
	if condition {
		return []string{yes}
	}
	return nil
}

// UndoNoteOwners returns the names of the VMIs for which a Node or Machine was changed.
func UndoNoteOwners(object client.Object) []string {
	var names []string
	for _, owner := range undo.Owners(object) {
		names = append(names, owner.VMI)
	}
	return names
}

// History returns the cached records of a VMI.
func (o *Observer) History(ctx context.Context, vmiName string) (record.History, error) {
	var records v1alpha1.EvacuationList
	if err := o.Cached.User.List(ctx, &records, client.MatchingFields{stemIndex: record.Stem(vmiName)}); err != nil {
		return nil, fmt.Errorf("listing Evacuations: %w", err)
	}
	return records.Items, nil
}

// OpenRecords returns the cached open records. They are the cache's own and must not be changed.
func (o *Observer) OpenRecords(ctx context.Context) ([]v1alpha1.Evacuation, error) {
	return o.Interested(ctx, InAnything)
}

func (o *Observer) openRecords(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]v1alpha1.Evacuation, error) {
	var records v1alpha1.EvacuationList
	if err := reader.List(ctx, &records, options...); err != nil {
		return nil, fmt.Errorf("listing Evacuations: %w", err)
	}
	var open []v1alpha1.Evacuation
	for i := range records.Items {
		if record.Open(&records.Items[i], o.InfraNamespace) {
			open = append(open, records.Items[i])
		}
	}
	return open, nil
}

// changedObjects are the Nodes and Machines that carry an undo note for one VMI.
type changedObjects struct {
	nodes    []corev1.Node
	machines []machine.Machine
}

func (c changedObjects) any() bool { return len(c.nodes)+len(c.machines) > 0 }

// changedFor reads the cache.
func (o *Observer) changedFor(ctx context.Context, vmiName string) (changedObjects, error) {
	var nodes corev1.NodeList
	var machines []machine.Machine
	err := o.Cached.User.List(ctx, &nodes, client.MatchingFields{undoNoteIndex: vmiName})
	if err == nil && o.MachinesCached {
		machines, err = o.Machines.ListMachines(ctx, o.Cached.Machines, client.MatchingFields{undoNoteIndex: vmiName})
	}
	if err != nil {
		return changedObjects{}, fmt.Errorf("looking for earlier changes: %w", err)
	}
	return changedObjects{nodes.Items, machines}, nil
}

// firstOnNotice returns the first by name of the cached Nodes that are on notice, or "".
func (o *Observer) firstOnNotice(ctx context.Context) (string, error) {
	var nodes corev1.NodeList
	if err := o.Cached.User.List(ctx, &nodes, client.MatchingFields{onNoticeIndex: yes}, client.UnsafeDisableDeepCopy); err != nil {
		return "", fmt.Errorf("listing Nodes: %w", err)
	}
	var first string
	for i := range nodes.Items {
		if name := nodes.Items[i].Name; first == "" || name < first {
			first = name
		}
	}
	return first, nil
}

// SharedKinds are the kinds whose changes can matter to any open evacuation, in the user cluster and in the
// one that has the Machines. The caches need them beside the indexed ones.
func (o *Observer) SharedKinds() (user, machines []client.Object) {
	if o.MachinesCached {
		_, machines = o.Machines.Kinds()
	}
	user = []client.Object{&corev1.Namespace{}, &v1alpha1.EvacuationPolicy{}}
	if o.HooksCached {
		user = append(user, &v1alpha1.EvacuationHook{})
	}
	return user, machines
}
