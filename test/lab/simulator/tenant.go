package simulator

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/test/lab/knob"
)

// GuestOf is the annotation that names the VMI behind a guest's Node. It stands
// in for the addresses by which real controllers match the two.
const GuestOf = knob.Prefix + "guest-of"

// Tenant is what a user cluster's simulators work with. Each of them reconciles
// by the name that a Machine, its VM and its VMI share.
type Tenant struct {
	Name           string
	InfraNamespace string
	User, Infra    *Cluster
}

// InfraEvents reports changes to a kind in the tenant's infra namespace, by name.
func (t Tenant) InfraEvents(kind schema.GroupVersionKind) source.Source {
	return t.Infra.Events(kind, func(obj client.Object) client.ObjectKey {
		if obj.GetNamespace() != t.InfraNamespace {
			return client.ObjectKey{}
		}
		return client.ObjectKey{Name: obj.GetName()}
	})
}

// HostEvents reports changes to hosts, by the names of the tenant's VMIs on them.
func (t Tenant) HostEvents() source.Source {
	cache, hosts := t.Infra.Manager.GetCache(), &metav1.PartialObjectMetadata{}
	hosts.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Node"))
	return source.Kind[client.Object](cache, hosts, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, host client.Object) []reconcile.Request {
		var vmis metav1.PartialObjectMetadataList
		vmis.SetGroupVersionKind(kubevirtv1.VirtualMachineInstanceGroupVersionKind)
		if err := cache.List(ctx, &vmis, client.InNamespace(t.InfraNamespace), client.MatchingLabels{kubevirtv1.NodeNameLabel: host.GetName()}); err != nil {
			log.FromContext(ctx).Error(err, "Cannot list a host's VMIs", "host", host.GetName())
		}
		requests := make([]reconcile.Request, len(vmis.Items))
		for i := range vmis.Items {
			requests[i].Name = vmis.Items[i].Name
		}
		return requests
	}))
}

// NodeEvents reports changes to the guests' Nodes, by the name of their VMI.
func (t Tenant) NodeEvents() source.Source {
	return t.User.Events(corev1.SchemeGroupVersion.WithKind("Node"), func(node client.Object) client.ObjectKey {
		return client.ObjectKey{Name: node.GetAnnotations()[GuestOf]}
	})
}
