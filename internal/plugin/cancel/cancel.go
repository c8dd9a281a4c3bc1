package cancel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/standing"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

var errTooOld = errors.New("this KubeVirt is too old to clear a mark, which takes 1.7. The evacuation goes on unless the tenant pauses it")

// cancelAll goes on after a VM that fails, since each one that is spared counts.
func cancelAll(ctx context.Context, infra *connect.Infra, hostName string) ([]VM, error) {
	vmis, err := infra.ListVMIs(ctx)
	if err != nil {
		return nil, err
	}
	results := []VM{}
	for i := range vmis {
		v := &vmis[i]
		_, annotated := v.Annotations[v1alpha1.RequestAnnotation]
		valid, malformed := predicate.Request(v)
		requested, marked := annotated && v.Host == hostName && (valid != nil || malformed != nil), v.Mark == hostName
		if v.Ended() || !requested && !marked {
			continue
		}
		result := VM{Namespace: v.Namespace, VMI: v.Name, TooLate: tooLate(v)}
		if requested {
			anyVersion := v.DeepCopy()
			anyVersion.ResourceVersion = ""
			result.Request = attempt(Withdrawn, lookup.IgnoreAbsent(annotation.RemoveRequests(ctx, infra.Client, anyVersion), v.Name))
		}
		if marked {
			result.Mark = attempt(Cleared, clearMark(ctx, infra, v))
		}
		results = append(results, result)
	}
	return results, nil
}

func tooLate(v *vmi.VMI) bool {
	entry, _ := standing.FromVMI(v, time.Now())
	return v.DeletionTimestamp != nil || entry.Reason == v1alpha1.ReasonVMILeaving
}

func attempt(success Result, err error) *Attempt {
	switch {
	case err == nil:
		return &Attempt{Result: success}
	case errors.Is(err, errTooOld):
		return &Attempt{Result: Unsupported, Message: err.Error()}
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err): // KubeVirt's own check of the right answers 401.
		return &Attempt{Result: Failed, Message: fmt.Sprintf("%v; ask for the ClusterRole %s", err, connect.InfraDrainer)}
	default:
		return &Attempt{Result: Failed, Message: err.Error()}
	}
}

func clearMark(ctx context.Context, infra *connect.Infra, v *vmi.VMI) error {
	body, err := json.Marshal(map[string]string{"evacuationNodeName": v.Mark})
	if err != nil {
		return err
	}
	api := connect.CancelEvacuation
	err = infra.Clientset.Discovery().RESTClient().Put().AbsPath("apis", api.Group, api.Version).
		Namespace(v.Namespace).Resource(connect.VMIs.Resource).Name(v.Name).SubResource("evacuate", "cancel").
		SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
	if !apierrors.IsNotFound(err) {
		return err
	}
	// Either the VMI is missing, or the subresource is.
	if still, err := infra.FindVMI(ctx, client.ObjectKeyFromObject(v)); err != nil || still == nil || still.UID != v.UID {
		return err
	}
	return errTooOld
}
