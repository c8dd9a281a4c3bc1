package clusterapi

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/provider"
)

// Provider implements provider.Provider for the Machines of one Cluster. Its readers
// and writers are those of the management cluster, with the kinds of AddToScheme.
type Provider struct {
	Cluster types.NamespacedName
	// Version is the result of ServedVersion.
	Version schema.GroupVersion
}

var _ provider.Provider = Provider{}

// API implements provider.Provider.
func (p Provider) API() machine.API {
	return machine.API{
		GroupVersion:                p.Version,
		Controller:                  "Cluster API",
		DeleteFirstAnnotation:       clusterv1.DeleteMachineAnnotation,
		SkipDrainMachineAnnotations: []string{clusterv1.ExcludeNodeDrainingAnnotation, clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation},
		SkipRemediationAnnotations:  []string{clusterv1.MachineSkipRemediationAnnotation},
		LeavesCordons:               true,
	}
}

// Kinds implements provider.Provider.
func (Provider) Kinds() (client.Object, []client.Object) {
	return &Machine{}, []client.Object{&Set{}, &Deployment{}, &Cluster{}, &KubevirtMachine{}}
}

// Convert implements provider.Provider.
func (Provider) Convert(object client.Object) *machine.Machine { return toMachine(object.(*Machine)) }

// Find implements provider.Provider. A VM has the name of its KubevirtMachine. Since Cluster API v1.7
// that is the Machine's name too, so only older Machines must be searched for.
func (p Provider) Find(ctx context.Context, reader client.Reader, vmiName string) (*machine.Machine, error) {
	m, err := lookup.Find[Machine](ctx, reader, p.key(vmiName))
	if err != nil {
		return nil, fmt.Errorf("reading Machine %s: %w", vmiName, err)
	}
	if m != nil && m.Spec.ClusterName == p.Cluster.Name && m.vmiName() == vmiName {
		return toMachine(m), nil
	}
	machines, err := p.ListMachines(ctx, reader)
	if i := slices.IndexFunc(machines, func(m machine.Machine) bool { return m.VMIName == vmiName }); i >= 0 {
		return machines[i].DeepCopy(), nil
	}
	return nil, err
}

// OwnersOf implements provider.Provider. A Set that no Deployment controls is a pool of its own.
func (Provider) OwnersOf(ctx context.Context, reader client.Reader, m *machine.Machine) (*machine.Set, *machine.Deployment, error) {
	set, err := provider.ControllerOf[Set](ctx, reader, "MachineSet", m)
	if set == nil {
		return nil, nil, err
	}
	if deploymentOwner(set).UID == "" {
		pool := toDeployment(set.ObjectMeta, &set.Spec)
		pool.IsSet = true
		return toSet(set), pool, nil
	}
	deployment, err := provider.ControllerOf[Deployment](ctx, reader, "MachineDeployment", set)
	if deployment == nil {
		return toSet(set), nil, err
	}
	return toSet(set), toDeployment(deployment.ObjectMeta, &deployment.Spec), nil
}

// ListMachines implements provider.Provider.
func (p Provider) ListMachines(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]machine.Machine, error) {
	var list MachineList
	if err := reader.List(ctx, &list, append(p.ofCluster(), options...)...); err != nil {
		return nil, fmt.Errorf("listing Machines: %w", err)
	}
	machines := make([]machine.Machine, len(list.Items))
	for i := range list.Items {
		machines[i] = *toMachine(&list.Items[i])
	}
	return machines, nil
}

// ListSets implements provider.Provider.
func (p Provider) ListSets(ctx context.Context, reader client.Reader) ([]machine.Set, error) {
	var list SetList
	if err := reader.List(ctx, &list, p.ofCluster()...); err != nil {
		return nil, fmt.Errorf("listing MachineSets: %w", err)
	}
	sets := make([]machine.Set, len(list.Items))
	for i := range list.Items {
		sets[i] = *toSet(&list.Items[i])
	}
	return sets, nil
}

// Update implements provider.Provider.
func (Provider) Update(ctx context.Context, writer client.Writer, before, after *machine.Machine) error {
	return writer.Patch(ctx, fromMachine(after), client.MergeFromWithOptions(fromMachine(before), client.MergeFromWithOptimisticLock{}))
}

// Delete implements provider.Provider.
func (Provider) Delete(ctx context.Context, writer client.Writer, m *machine.Machine) error {
	return writer.Delete(ctx, fromMachine(m), client.Preconditions{UID: &m.UID, ResourceVersion: &m.ResourceVersion})
}

func (p Provider) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.Cluster.Namespace, Name: name}
}

// ofCluster relies on the label that Cluster API's webhooks put on all objects of a Cluster.
func (p Provider) ofCluster() []client.ListOption {
	return []client.ListOption{
		client.InNamespace(p.Cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: p.Cluster.Name}, client.UnsafeDisableDeepCopy,
	}
}
