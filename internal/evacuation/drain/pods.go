package drain

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// These annotations ask Karpenter and the cluster autoscaler to leave a pod running.
const (
	doNotDisruptAnnotation = "karpenter.sh/do-not-disrupt"
	safeToEvictAnnotation  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

// PodsOn returns the unfinished pods of a node.
func PodsOn(ctx context.Context, reader client.Reader, nodeName string) ([]workload.Pod, error) {
	pods, err := listPods(ctx, reader, client.MatchingFields{"spec.nodeName": nodeName})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of node %s: %w", nodeName, err)
	}
	return pods, nil
}

// UnscheduledIn returns the pods of a namespace that have no node.
func UnscheduledIn(ctx context.Context, reader client.Reader, namespace string) ([]workload.Pod, error) {
	pods, err := listPods(ctx, reader, client.InNamespace(namespace), client.MatchingFields{"spec.nodeName": ""})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of namespace %s: %w", namespace, err)
	}
	return pods, nil
}

// listPods leaves out finished pods. Nothing runs in them, so they hold no drain, even if a finalizer keeps their objects.
func listPods(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]workload.Pod, error) {
	var list corev1.PodList
	if err := reader.List(ctx, &list, options...); err != nil {
		return nil, err
	}
	var pods []workload.Pod
	for i := range list.Items {
		if phase := list.Items[i].Status.Phase; phase != corev1.PodSucceeded && phase != corev1.PodFailed {
			pods = append(pods, summarize(&list.Items[i]))
		}
	}
	return pods, nil
}

func summarize(object *corev1.Pod) workload.Pod {
	pod := workload.Pod{
		NamespacedName:   client.ObjectKeyFromObject(object),
		UID:              object.UID,
		Created:          object.CreationTimestamp.Time,
		Node:             object.Spec.NodeName,
		Workload:         workloadOf(object),
		ReadinessSince:   object.CreationTimestamp.Time,
		Priority:         ptr.Deref(object.Spec.Priority, 0),
		RunsToCompletion: object.Spec.RestartPolicy == corev1.RestartPolicyNever || object.Spec.RestartPolicy == corev1.RestartPolicyOnFailure,
		DoNotDisrupt:     doNotDisrupt(object),
		LocalData:        slices.ContainsFunc(object.Spec.Volumes, func(volume corev1.Volume) bool { return volume.EmptyDir != nil }),
		Claims:           claimNames(object),
		Surged:           undo.SurgedOf(object),
		Object:           object,
	}
	pod.IgnoresCordon = node.ToleratesCordon(object) || !pod.Bare() && namesItsNode(object)
	if object.DeletionTimestamp != nil {
		pod.Terminating, pod.GraceEnds = true, object.DeletionTimestamp.Time
		pod.GraceBegan = pod.GraceEnds.Add(-time.Duration(ptr.Deref(object.DeletionGracePeriodSeconds, 0)) * time.Second)
	}
	for _, condition := range object.Status.Conditions {
		switch condition.Type {
		case corev1.PodReady:
			pod.Ready, pod.ReadinessSince = condition.Status == corev1.ConditionTrue, cmp.Or(condition.LastTransitionTime.Time, pod.Created)
		case corev1.PodScheduled:
			pod.Unschedulable = condition.Status == corev1.ConditionFalse
		}
	}
	return pod
}

// workloadOf looks through a ReplicaSet to its Deployment, which names its sets after itself and the template's hash.
func workloadOf(pod *corev1.Pod) workload.Ref {
	if surged := undo.SurgedOf(pod); surged != nil {
		return workload.Ref{Kind: workload.KindDeployment, Namespace: pod.Namespace, Name: surged.Deployment}
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return workload.Ref{}
	}
	if name, found := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); found && owner.Kind == "ReplicaSet" {
		return workload.Ref{Kind: workload.KindDeployment, Namespace: pod.Namespace, Name: name}
	}
	return workload.Ref{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
}

// namesItsNode reports whether the pod was created with its node set, and so bypassed the scheduler.
// Only then does the field have a manager: the scheduler's binding records none.
func namesItsNode(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:nodeName"`))
	})
}

func doNotDisrupt(pod *corev1.Pod) string {
	switch {
	case pod.Annotations[doNotDisruptAnnotation] == "true":
		return doNotDisruptAnnotation
	case pod.Annotations[safeToEvictAnnotation] == "false":
		return safeToEvictAnnotation
	default:
		return ""
	}
}

func claimNames(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		// The claim of an ephemeral volume is left out, since a new pod gets a new one.
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}
