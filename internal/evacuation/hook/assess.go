package hook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// maxStatusBytes is how much of one object's status an Evacuation keeps.
const maxStatusBytes = 2 << 10

// assess returns the state of a hook's object. Jobs and Pods are not left to kstatus, which reports a
// running Job and a failed Pod as Current.
func assess(object *unstructured.Unstructured) (v1alpha1.HookState, string) {
	switch object.GroupVersionKind().GroupKind() {
	case schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}:
		return assessAs(object, assessJob)
	case schema.GroupKind{Kind: "Pod"}:
		return assessAs(object, assessPod)
	}
	switch result, err := kstatus.Compute(object); {
	case err != nil:
		return v1alpha1.HookStatePending, "its status cannot be read: " + err.Error()
	case result.Status == kstatus.CurrentStatus:
		return v1alpha1.HookStateSucceeded, ""
	case result.Status == kstatus.FailedStatus:
		return v1alpha1.HookStateFailed, result.Message
	default:
		return v1alpha1.HookStateRunning, result.Message
	}
}

func assessAs[T any](object *unstructured.Unstructured, assess func(*T) (v1alpha1.HookState, string)) (v1alpha1.HookState, string) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return v1alpha1.HookStatePending, "its status cannot be read: " + err.Error()
	}
	return assess(typed)
}

func assessJob(job *batchv1.Job) (v1alpha1.HookState, string) {
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			return v1alpha1.HookStateSucceeded, ""
		case condition.Type == batchv1.JobFailed:
			return v1alpha1.HookStateFailed, fmt.Sprintf("%s: %s", condition.Reason, condition.Message)
		}
	}
	return v1alpha1.HookStateRunning, "it has not completed"
}

func assessPod(pod *corev1.Pod) (v1alpha1.HookState, string) {
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		return v1alpha1.HookStateSucceeded, ""
	case corev1.PodFailed:
		return v1alpha1.HookStateFailed, strings.TrimSpace("it has failed. " + pod.Status.Message)
	default:
		return v1alpha1.HookStateRunning, "it has not completed"
	}
}

// ownStatus returns the object's status for the Evacuation. It leaves out the largest fields until the rest fits.
func ownStatus(object *unstructured.Unstructured) (status *runtime.RawExtension, truncated bool) {
	fields, _, _ := unstructured.NestedMap(object.Object, "status")
	sizes := map[string]int{}
	for key, field := range fields {
		sizes[key] = len(encode(map[string]value{key: field}))
	}
	kept, left := map[string]value{}, maxStatusBytes
	for _, key := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[a]-sizes[b], cmp.Compare(a, b)) }) {
		if left -= sizes[key]; left >= 0 {
			kept[key] = fields[key]
		}
	}
	if len(kept) > 0 {
		status = &runtime.RawExtension{Raw: encode(kept)}
	}
	return status, left < 0
}
