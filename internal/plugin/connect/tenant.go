package connect

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/process/access"
)

// clockSlack is how far the caller's clock may be from a manager's.
const clockSlack = time.Minute

// Evacuations is the resource that makes a cluster a user cluster.
var Evacuations = v1alpha1.GroupVersion.WithResource("evacuations")

// Tenant is a user cluster. It knows nothing of flags, so its credentials may come from anywhere.
type Tenant struct {
	*Endpoint
	Client client.Client
	// MachineNamespace is the Namespace that pauses the whole cluster.
	MachineNamespace string
	// Machines are machine-controller's, until Flags.FindMachines finds others.
	Machines *Machines
	// Unmanaged says why the Machines of a cluster of Cluster API are not known.
	Unmanaged error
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
	t := &Tenant{Endpoint: endpoint, Client: client.WithFieldOwner(objects, FieldOwner), MachineNamespace: machineNamespace}
	if t.Machines, err = ownMachines(ctx, t); err != nil {
		return nil, err
	}
	return t, nil
}

// UnmanagedNote is the note for a tenant that is Unmanaged.
func (t *Tenant) UnmanagedNote() string {
	return fmt.Sprintf("The Machines of %s, and their pauses, are not seen: %v.", t.Name, t.Unmanaged)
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
