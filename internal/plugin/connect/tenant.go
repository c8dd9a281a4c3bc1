package connect

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/process/access"
)

// clockSlack is how far the caller's clock may be from a manager's.
const clockSlack = time.Minute

// Evacuations is the resource that makes a cluster a user cluster.
var Evacuations = v1alpha1.GroupVersion.WithResource("evacuations")

// Tenant is a user cluster. It knows nothing of flags, so its credentials may come from anywhere.
type Tenant struct {
	*Endpoint
	Client           client.Client
	MachineNamespace string
	// HasMachines is true if machine-controller's CRDs are installed.
	HasMachines bool
}

// NewTenant connects to a user cluster, given an Endpoint's Name and Config.
func NewTenant(ctx context.Context, endpoint *Endpoint, machineNamespace string) (*Tenant, error) {
	if err := endpoint.dial(); err != nil {
		return nil, err
	}
	objects, err := client.New(endpoint.Config, client.Options{Scheme: observe.NewScheme()})
	if err != nil {
		return nil, err
	}
	hasMachines, err := endpoint.Serves(ctx, machinecontroller.GroupVersion.WithResource("machines"))
	if err != nil {
		return nil, err
	}
	return &Tenant{Endpoint: endpoint, Client: client.WithFieldOwner(objects, FieldOwner), MachineNamespace: machineNamespace, HasMachines: hasMachines}, nil
}

// Leader returns the manager that holds the lease, or "" if the lease has been released or has run out.
// Under --leader-elect=false there is no lease, and the error is NotFound.
func (t *Tenant) Leader(ctx context.Context, now time.Time) (string, error) {
	lease, err := t.Clientset.CoordinationV1().Leases(access.LeaseNamespace).Get(ctx, access.LeaseName, metav1.GetOptions{})
	if err != nil || expired(&lease.Spec, now) {
		return "", err
	}
	return ptr.Deref(lease.Spec.HolderIdentity, ""), nil
}

func expired(lease *coordinationv1.LeaseSpec, now time.Time) bool {
	return lease.RenewTime == nil || now.Sub(lease.RenewTime.Time) > time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0))*time.Second+clockSlack
}
