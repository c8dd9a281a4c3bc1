package connect

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/lookup"
)

// HostMaintenances is the resource that comes with a hub which maintains hosts.
var HostMaintenances = v1alpha1.GroupVersion.WithResource("hostmaintenances")

// InstallMaintenance is how to get that resource, and a hub that acts on it.
const InstallMaintenance = "install the hub with its CRDs, and run it with --enable-maintenance"

// ErrNoMaintenanceCRD means that the infra cluster does not serve HostMaintenances.
var ErrNoMaintenanceCRD = errors.New("the infra cluster has no CRD for HostMaintenances; " + InstallMaintenance)

// Maintenances reads and creates the infra cluster's HostMaintenances.
type Maintenances struct{ client client.Client }

// Maintenances makes no request. It is the first use of the result that shows whether the CRD is there.
func (i *Infra) Maintenances() (*Maintenances, error) {
	objects, err := client.New(i.Config, client.Options{Scheme: observe.NewScheme()})
	if err != nil {
		return nil, err
	}
	return &Maintenances{client.WithFieldOwner(objects, FieldOwner)}, nil
}

// Find returns nil if there is no HostMaintenance of that name.
func (c *Maintenances) Find(ctx context.Context, name string) (*v1alpha1.HostMaintenance, error) {
	m, err := lookup.Find[v1alpha1.HostMaintenance](ctx, c.client, client.ObjectKey{Name: name})
	return m, explainMaintenance(err, "reading HostMaintenance "+name, InfraViewer)
}

// Get is like Find, but fails if there is none.
func (c *Maintenances) Get(ctx context.Context, name string) (*v1alpha1.HostMaintenance, error) {
	m, err := c.Find(ctx, name)
	if err == nil && m == nil {
		err = fmt.Errorf("the infra cluster has no HostMaintenance %s; kubectl get hostmaintenances lists them", name)
	}
	return m, err
}

// List returns all HostMaintenances.
func (c *Maintenances) List(ctx context.Context) ([]v1alpha1.HostMaintenance, error) {
	var list v1alpha1.HostMaintenanceList
	err := c.client.List(ctx, &list)
	return list.Items, explainMaintenance(err, "listing HostMaintenances", InfraViewer)
}

// Create fails if the CRD is too old for a field, because the maintenance would otherwise run without it.
func (c *Maintenances) Create(ctx context.Context, m *v1alpha1.HostMaintenance) error {
	return explainMaintenance(c.client.Create(ctx, m, client.FieldValidation("Strict")), "creating HostMaintenance "+m.Name, InfraMaintainer)
}

func explainMaintenance(err error, action, role string) error {
	if meta.IsNoMatchError(err) {
		return ErrNoMaintenanceCRD
	}
	return explain(err, action, role)
}
