package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// CancelEvacuation is the subresource that clears a mark. It came with KubeVirt 1.7.
var CancelEvacuation = kubevirtv1.SubresourceStorageGroupVersion.WithResource("virtualmachineinstances/evacuate/cancel")

// ErrCannotClearMark means that KubeVirt does not serve CancelEvacuation.
var ErrCannotClearMark = errors.New("this KubeVirt is too old to clear a mark, which needs version 1.7. The evacuation goes on unless the tenant pauses it")

// Clients reach the infra cluster. They must read from the API server, not from a cache.
type Clients struct {
	Clientset kubernetes.Interface
	// VMIs knows the kinds of vmi.NewScheme.
	VMIs client.Client
}

// FindVMI returns nil if there is no such VMI.
func (c Clients) FindVMI(ctx context.Context, key types.NamespacedName) (*vmi.VMI, error) {
	v, err := lookup.Find[vmi.VMI](ctx, c.VMIs, key)
	if err != nil {
		return nil, fmt.Errorf("reading VMI %s: %w", key, err)
	}
	return v, nil
}

// VMIsOn returns the VMIs that occupy the host.
func (c Clients) VMIsOn(ctx context.Context, hostName string) ([]*vmi.VMI, error) {
	var labelled vmi.List
	if err := c.VMIs.List(ctx, &labelled, client.MatchingLabels{kubevirtv1.NodeNameLabel: hostName}); err != nil {
		return nil, fmt.Errorf("listing VMIs: %w", err)
	}
	var vmis []*vmi.VMI
	for i := range labelled.Items {
		if Occupies(&labelled.Items[i], hostName) {
			vmis = append(vmis, &labelled.Items[i])
		}
	}
	return vmis, nil
}

// ClearMark asks KubeVirt to remove the VMI's mark. A VMI that is gone counts as cleared.
func (c Clients) ClearMark(ctx context.Context, v *vmi.VMI) error {
	body, err := json.Marshal(map[string]string{"evacuationNodeName": v.Mark})
	if err != nil {
		return err
	}
	err = c.Clientset.Discovery().RESTClient().Put().AbsPath("apis", CancelEvacuation.Group, CancelEvacuation.Version).
		Namespace(v.Namespace).Resource("virtualmachineinstances").Name(v.Name).SubResource("evacuate", "cancel").
		SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
	if !apierrors.IsNotFound(err) {
		return err
	}
	// Either the VMI is missing, or the subresource is.
	if still, err := c.FindVMI(ctx, client.ObjectKeyFromObject(v)); err != nil || still == nil || still.UID != v.UID {
		return err
	}
	return ErrCannotClearMark
}
