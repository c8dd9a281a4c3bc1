package machinecontroller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/provider"
	"github.com/evacuator/evacuator/pkg/pause"
)

// Provider implements provider.Provider for the Machines of one namespace. A cluster
// without machine-controller's CRDs reads as one with no Machines.
type Provider struct{ Namespace string }

var _ provider.Provider = Provider{}

// API implements provider.Provider.
func (Provider) API() machine.API {
	return machine.API{
		GroupVersion:          GroupVersion,
		Controller:            "machine-controller",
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
	set, err := provider.ControllerOf[Set](ctx, reader, "MachineSet", m)
	if set == nil {
		return nil, nil, err
	}
	deployment, err := provider.ControllerOf[Deployment](ctx, reader, "MachineDeployment", set)
	return toSet(set), toDeployment(deployment), err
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

// ClusterPause implements provider.Provider. machine-controller has no pause of its own.
func (Provider) ClusterPause(context.Context, client.Reader, time.Time) pause.State {
	return pause.State{}
}

// MachinePause implements provider.Provider.
func (Provider) MachinePause(context.Context, client.Reader, *machine.Machine, *machine.Set, *machine.Deployment) pause.State {
	return pause.State{}
}

// DrainRules implements provider.Provider. machine-controller has none.
func (Provider) DrainRules(context.Context, client.Reader, client.Reader, *machine.Machine) (provider.DrainRules, error) {
	return nil, nil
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
