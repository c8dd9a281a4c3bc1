package kubevirt

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// The annotation and its value tell that a VMI was marked by the descheduler.
const (
	evictionSourceAnnotation = "kubevirt.io/eviction-source"
	descheduler              = "descheduler"
)

// admitEviction decides on the eviction of a launcher pod, and sets the mark.
// The messages are KubeVirt's, since people and scripts look for them in a drain's output.
func (s *simulation) admitEviction(ctx context.Context, req admission.Request) admission.Response {
	var pod corev1.Pod
	err := s.Get(ctx, client.ObjectKey{Namespace: req.Namespace, Name: req.Name}, &pod)
	vmiName := pod.Annotations[kubevirtv1.DomainAnnotation]
	if err != nil || kubelet.PodFinished(&pod) || pod.Labels[kubevirtv1.AppLabel] != launcherApp || vmiName == "" {
		return admission.Allowed("")
	}
	var vmi kubevirtv1.VirtualMachineInstance
	if err := s.Get(ctx, client.ObjectKey{Namespace: req.Namespace, Name: vmiName}, &vmi); err != nil {
		return refuse(http.StatusTooManyRequests, "kubevirt failed getting the vmi: %v", err)
	}

	triggered := fmt.Sprintf("Eviction triggered evacuation of VMI %q", client.ObjectKeyFromObject(&vmi))
	switch strategy := s.evictionStrategy(&vmi); {
	case strategy == kubevirtv1.EvictionStrategyNone,
		strategy == kubevirtv1.EvictionStrategyLiveMigrateIfPossible && !vmi.IsMigratable():
		return admission.Allowed("")
	case strategy == kubevirtv1.EvictionStrategyLiveMigrate && !vmi.IsMigratable():
		return refuse(http.StatusTooManyRequests, "VMI %s is configured with an eviction strategy but is not live-migratable", vmi.Name)
	case vmi.IsMarkedForEviction():
		return refuse(http.StatusTooManyRequests, "Evacuation in progress: %s", triggered)
	case pod.Spec.NodeName != vmi.Status.NodeName:
		return refuse(http.StatusTooManyRequests, "Eviction request for target Pod")
	}

	var eviction policyv1.Eviction
	if err := json.Unmarshal(req.Object.Raw, &eviction); err != nil {
		return refuse(http.StatusBadRequest, "reading the eviction: %v", err)
	}
	if !isDryRun(&req, &eviction) {
		// Unconditional, as upstream: a migration that ends just now leaves a stale mark.
		mark := client.MergeFrom(vmi.DeepCopy())
		vmi.Status.EvacuationNodeName = pod.Spec.NodeName
		if eviction.Annotations["requested-by"] == "sigs.k8s.io/descheduler" {
			metav1.SetMetaDataAnnotation(&vmi.ObjectMeta, evictionSourceAnnotation, descheduler)
		}
		if err := s.Patch(ctx, &vmi, mark); err != nil {
			return refuse(http.StatusTooManyRequests, "marking the VMI: %v", err)
		}
	}
	return refuse(http.StatusTooManyRequests, "%s", triggered)
}

// isDryRun also looks inside the Eviction, which is where kubectl drain says so.
func isDryRun(req *admission.Request, eviction *policyv1.Eviction) bool {
	return eviction.DeleteOptions != nil && len(eviction.DeleteOptions.DryRun) > 0 || req.DryRun != nil && *req.DryRun
}
