package connect

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/machine/provider"
	"github.com/evacuator/evacuator/internal/process/access"
)

// Machines is where a user cluster's Machines are: in that cluster, or in Cluster API's management cluster.
type Machines struct {
	provider.Provider
	*Endpoint
	Client    client.Client
	Namespace string
	// Installed is false if the cluster has no Machine API.
	Installed bool
	// Cluster is the zero value unless the Machines are Cluster API's.
	Cluster types.NamespacedName

	cacheOptions cache.Options
	// reads are the rights that a manager needs for reading them.
	reads []access.Right
}

// Managed reports whether the Machines are in a management cluster.
func (m *Machines) Managed() bool { return m.Cluster.Name != "" }

// Cache returns a synced cache of all that the Provider reads from one. The Machines must be Installed.
func (m *Machines) Cache(ctx context.Context, indexes ...func(cache.Cache) error) (cache.Cache, error) {
	options := m.cacheOptions
	options.Scheme, options.Mapper = m.Client.Scheme(), m.Client.RESTMapper()
	machineKind, otherKinds := m.Kinds()
	return m.StartCache(ctx, options, append(otherKinds, machineKind), indexes...)
}

// ownMachines are those of machine-controller, which are in the user cluster itself.
func ownMachines(ctx context.Context, t *Tenant) (*Machines, error) {
	installed, err := t.Serves(ctx, machinecontroller.GroupVersion.WithResource("machines"))
	return &Machines{
		Provider: machinecontroller.Provider{Namespace: t.MachineNamespace}, Endpoint: t.Endpoint, Client: t.Client, Namespace: t.MachineNamespace,
		Installed: installed, cacheOptions: observe.CacheOptions(t.MachineNamespace), reads: access.MachineReads(t.MachineNamespace),
	}, err
}

// Management names a Cluster of Cluster API, and the cluster that has it.
type Management struct {
	*Endpoint
	Cluster types.NamespacedName
}

// Machines checks that the Cluster exists and is on KubeVirt, so that a typo does not look like one with no Machines.
func (m *Management) Machines(ctx context.Context) (*Machines, error) {
	objects, err := client.New(m.Config, client.Options{Scheme: runtime.NewScheme()})
	if err != nil {
		return nil, err
	}
	version, err := clusterapi.ServedVersion(objects.RESTMapper())
	if errors.Is(err, clusterapi.ErrNotInstalled) {
		return nil, fmt.Errorf("the cluster of %s does not run Cluster API v1beta2 or v1beta1; %s", m.Name, pointAtManagement)
	} else if err != nil {
		return nil, &UnreachableError{m.Endpoint, err}
	}
	clusterapi.AddToScheme(objects.Scheme(), version)
	switch cluster, err := lookup.Find[clusterapi.Cluster](ctx, objects, m.Cluster); {
	case err != nil:
		return nil, explain(err, "reading Cluster "+m.Cluster.String(), ManagementViewer)
	case cluster == nil:
		return nil, fmt.Errorf("the cluster of %s has no Cluster %s; check --management-kubeconfig, --management-namespace and --cluster-name", m.Name, m.Cluster)
	case !cluster.OnKubeVirt():
		return nil, fmt.Errorf("the infrastructure of Cluster %s is not a KubevirtCluster, so Evacuator cannot use its Machines", m.Cluster)
	}
	return &Machines{
		Provider: clusterapi.Provider{Cluster: m.Cluster, Version: version}, Endpoint: m.Endpoint, Client: client.WithFieldOwner(objects, FieldOwner),
		Namespace: m.Cluster.Namespace, Installed: true, Cluster: m.Cluster,
		cacheOptions: clusterapi.CacheOptions(m.Cluster), reads: access.ManagementReads(m.Cluster.Namespace),
	}, nil
}
