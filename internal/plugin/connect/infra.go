package connect

import (
	"context"
	"fmt"

	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// FieldOwner is the field manager of all that the plugin writes.
const FieldOwner = "kubectl-evacuator"

// VMIs is the resource that makes a cluster an infra cluster.
var VMIs = kubevirtv1.GroupVersion.WithResource("virtualmachineinstances")

// Infra is the cluster that runs KubeVirt.
type Infra struct {
	*Endpoint
	// Client knows the kinds of vmi.NewScheme.
	Client client.Client
	// Namespace is empty for all.
	Namespace string
	// Confined is true if all namespaces were asked for, and the credentials reach only Namespace.
	Confined bool
}

func newInfra(ctx context.Context, endpoint *Endpoint, namespace string) (*Infra, error) {
	vmis, err := vmi.NewClient(endpoint.Config)
	if err != nil {
		return nil, err
	}
	infra := &Infra{Endpoint: endpoint, Client: client.WithFieldOwner(vmis, FieldOwner), Namespace: namespace}
	if namespace == "" && endpoint.ContextNamespace != "" {
		missing, err := endpoint.Rights.Missing(ctx, []access.Right{{Verb: "list", Group: VMIs.Group, Resource: VMIs.Resource}})
		if err == nil && len(missing) > 0 {
			infra.Namespace, infra.Confined = endpoint.ContextNamespace, true
		}
	}
	return infra, nil
}

// Clients returns the clients that the packages under internal/maintenance work with.
func (i *Infra) Clients() host.Clients { return host.Clients{Clientset: i.Clientset, VMIs: i.Client} }

// Limits returns a note for the user if the credentials hide some VMs.
func (i *Infra) Limits() []string {
	if !i.Confined {
		return nil
	}
	return []string{fmt.Sprintf("Only VMs in namespace %s are seen: your infra credentials may not list the others.", i.Namespace)}
}

// ListVMIs lists the VMIs in the connection's namespace.
func (i *Infra) ListVMIs(ctx context.Context, options ...client.ListOption) ([]vmi.VMI, error) {
	var list vmi.List
	if err := i.Client.List(ctx, &list, append(options, client.InNamespace(i.Namespace))...); err != nil {
		return nil, fmt.Errorf("listing VMIs: %w", err)
	}
	return list.Items, nil
}
