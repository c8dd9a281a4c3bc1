package observe

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Hypothetical stands in for the infra cluster's cache, with VMIs of one namespace
// that are supposed to be requested. An Observer that has it as Cached.Infra
// drafts their records as it would for real requests.
type Hypothetical struct {
	requested []vmi.VMI
}

// Request adds a copy of the VMI that carries the request.
func (h *Hypothetical) Request(v *vmi.VMI, request *v1alpha1.Request) error {
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	supposed := v.DeepCopy()
	metav1.SetMetaDataAnnotation(&supposed.ObjectMeta, v1alpha1.RequestAnnotation, string(text))
	h.requested = append(h.requested, *supposed)
	return nil
}

// Get implements client.Reader.
func (h *Hypothetical) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	into, isVMI := object.(*vmi.VMI)
	if !isVMI {
		return fmt.Errorf("a hypothetical cluster has no %T", object)
	}
	for i := range h.requested {
		if client.ObjectKeyFromObject(&h.requested[i]) == key {
			*into = *h.requested[i].DeepCopy()
			return nil
		}
	}
	return apierrors.NewNotFound(kubevirtv1.Resource("virtualmachineinstances"), key.Name)
}

// List implements client.Reader. It ignores the options: an Observer lists only requested VMIs, and these
// all are.
func (h *Hypothetical) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	into, isVMIs := list.(*vmi.List)
	if !isVMIs {
		return fmt.Errorf("a hypothetical cluster has no %T", list)
	}
	into.Items = nil
	for i := range h.requested {
		into.Items = append(into.Items, *h.requested[i].DeepCopy())
	}
	return nil
}
