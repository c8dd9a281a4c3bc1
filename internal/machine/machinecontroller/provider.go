package machinecontroller

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/provider"
)

// Provider implements provider.Provider for the Machines of one namespace.
type Provider struct{ Namespace string }

var _ provider.Provider = Provider{}

// API implements provider.Provider.
func (Provider) API() machine.API {
	return machine.API{
		GroupVersion:          GroupVersion,
		Controller:            "machine-controller",
		TemplateHashLabel:     TemplateHashLabel,
		DeleteFirstAnnotation: DeleteFirstAnnotation,
		SkipDrainAnnotation:   SkipEvictionAnnotation,
		NodeOwnerLabel:        OwnedByLabel,
	}
}

// Kinds implements provider.Provider.
func (Provider) Kinds() (client.Object, []client.Object) {
	return &Machine{}, []client.Object{&Set{}, &Deployment{}}
}

// Convert implements provider.Provider.
func (Provider) Convert(object client.Object) *machine.Machine { return toMachine(object.(*Machine)) }

// Find implements provider.Provider.
func (p Provider) Find(ctx context.Context, reader client.Reader, vmiName string) (*machine.Machine, error) {
	m, err := lookup.Find[Machine](ctx, reader, client.ObjectKey{Namespace: p.Namespace, Name: vmiName})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading Machine %s: %w", vmiName, err)
	}
	return toMachine(m), nil
}

// OwnersOf implements provider.Provider.
func (Provider) OwnersOf(ctx context.Context, reader client.Reader, m *machine.Machine) (*machine.Set, *machine.Deployment, error) {
	set, err := controllerOf[Set](ctx, reader, "MachineSet", m)
	if set == nil {
		return nil, nil, err
	}
	deployment, err := controllerOf[Deployment](ctx, reader, "MachineDeployment", set)
	return toSet(set), toDeployment(deployment), err
}

// controllerOf returns nil if the object has no controller of that kind, or the controller has been recreated.
func controllerOf[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, kind string, owned metav1.Object) (P, error) {
	owner := metav1.GetControllerOfNoCopy(owned)
	if owner == nil || owner.Kind != kind {
		return nil, nil
	}
	object, err := lookup.Find[T, P](ctx, reader, client.ObjectKey{Namespace: owned.GetNamespace(), Name: owner.Name})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading %s %s: %w", kind, owner.Name, err)
	}
	if object == nil || object.GetUID() != owner.UID {
		return nil, nil
	}
	return object, nil
}

// ListMachines implements provider.Provider.
func (p Provider) ListMachines(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]machine.Machine, error) {
	var list List
	err := p.list(ctx, reader, &list, options...)
	machines := make([]machine.Machine, len(list.Items))
	for i := range list.Items {
		machines[i] = *toMachine(&list.Items[i])
	}
	return machines, err
}

// ListSets implements provider.Provider.
func (p Provider) ListSets(ctx context.Context, reader client.Reader) ([]machine.Set, error) {
	var list SetList
	err := p.list(ctx, reader, &list)
	sets := make([]machine.Set, len(list.Items))
	for i := range list.Items {
		sets[i] = *toSet(&list.Items[i])
	}
	return sets, err
}

func (p Provider) list(ctx context.Context, reader client.Reader, list client.ObjectList, options ...client.ListOption) error {
	options = append([]client.ListOption{client.InNamespace(p.Namespace), client.UnsafeDisableDeepCopy}, options...)
	if err := reader.List(ctx, list, options...); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing Machines and their sets: %w", err)
	}
	return nil
}

// Update implements provider.Provider. It patches, since our Go types may be
// older than the cluster's, and an update would drop the fields that they lack.
func (Provider) Update(ctx context.Context, writer client.Writer, before, after *machine.Machine) error {
	return writer.Patch(ctx, fromMachine(after), client.MergeFromWithOptions(fromMachine(before), client.MergeFromWithOptimisticLock{}))
}

// Delete implements provider.Provider.
func (Provider) Delete(ctx context.Context, writer client.Writer, m *machine.Machine) error {
	return writer.Delete(ctx, fromMachine(m), client.Preconditions{UID: &m.UID, ResourceVersion: &m.ResourceVersion})
}
