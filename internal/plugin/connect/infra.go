package connect

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// FieldOwner is the field manager of all that the plugin writes.
const FieldOwner = "kubectl-evacuator"

var (
	// VMIs is the resource that makes a cluster an infra cluster.
	VMIs = kubevirtv1.GroupVersion.WithResource("virtualmachineinstances")
	// CancelEvacuation is the subresource that clears a mark. It came with KubeVirt 1.7.
	CancelEvacuation = kubevirtv1.SubresourceStorageGroupVersion.WithResource(VMIs.Resource + "/evacuate/cancel")
)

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

// Limits says what the connection leaves unseen.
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

// FindVMI returns nil if there is no such VMI.
func (i *Infra) FindVMI(ctx context.Context, key types.NamespacedName) (*vmi.VMI, error) {
	v := &vmi.VMI{}
	switch err := i.Client.Get(ctx, key, v); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading VMI %s: %w", key, err)
	default:
		return v, nil
	}
}
