package connect

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

	// unverified is true if Namespace has no VMI, and may not exist.
	unverified bool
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

// CheckNamespace fails for a namespace that does not exist, so that a typo does not look like one with no VMs.
// The right to get namespaces is optional.
func (i *Infra) CheckNamespace(ctx context.Context) error {
	if i.Namespace == "" || i.Confined {
		return nil
	}
	_, err := i.Clientset.CoreV1().Namespaces().Get(ctx, i.Namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("the infra cluster has no namespace %s; kubectl get namespaces lists them", i.Namespace)
	}
	if err == nil {
		return nil
	}
	var list vmi.List
	if err := i.Client.List(ctx, &list, client.InNamespace(i.Namespace), client.Limit(1)); err == nil && len(list.Items) == 0 {
		i.unverified = true
	}
	return nil
}

// Limits returns notes for the user if the credentials hide some VMs, or a typo might.
func (i *Infra) Limits() []string {
	switch {
	case i.Confined:
		return []string{fmt.Sprintf("Only VMs in namespace %s are seen: your infra credentials may not list the others.", i.Namespace)}
	case i.unverified:
		return []string{fmt.Sprintf("Namespace %s has no VM at all, so check its name. To tell whether it exists needs the right to get namespaces, as in this release's ClusterRole %s.", i.Namespace, InfraViewer)}
	default:
		return nil
	}
}

// RoomNotKnown is the note for someone who lacks the rights to check for room.
const RoomNotKnown = "Whether the other hosts have room is not known: that needs the right to list nodes and pods, as in the ClusterRole " + InfraViewer + "."

// ServedNotKnown is the note for someone who may not list Leases.
const ServedNotKnown = "VMs of Cluster API are left to their provider, which keeps no budget. To tell whether Evacuator serves their cluster " +
	"needs the right to list Leases, as in this release's ClusterRole " + InfraViewer + "."

// HostNotKnown is the note for someone who may not read hosts.
func HostNotKnown(name string) string {
	return fmt.Sprintf("Whether host %s exists, is cordoned or is down is not known: that needs the right to get nodes, as in the ClusterRole %s.", name, InfraViewer)
}

// MigrationsNote says why it is not known what KubeVirt's own migrations wait for.
func MigrationsNote(err error) string {
	if apierrors.IsForbidden(err) {
		return "What KubeVirt's own migrations wait for is not fully known: that needs the right to list migrations and pods, as in this release's ClusterRole " + InfraViewer + "."
	}
	return fmt.Sprintf("What KubeVirt's own migrations wait for is not fully known: %v.", err)
}

// ListHosts lists the infra cluster's nodes.
func (i *Infra) ListHosts(ctx context.Context) ([]corev1.Node, error) {
	list, err := i.Clientset.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, explain(err, "listing hosts", InfraViewer)
	}
	return list.Items, nil
}

// ListVMIs lists the VMIs in the connection's namespace.
func (i *Infra) ListVMIs(ctx context.Context, options ...client.ListOption) ([]vmi.VMI, error) {
	var list vmi.List
	if err := i.Client.List(ctx, &list, append(options, client.InNamespace(i.Namespace))...); err != nil {
		return nil, fmt.Errorf("listing VMIs: %w", err)
	}
	return list.Items, nil
}
