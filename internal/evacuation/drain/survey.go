// Package drain finds what keeps a node from being empty, and evicts it. It
// never waits: callers look again.
package drain

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// Survey reads a node's workload from the API server. Pods are never cached, so
// that memory does not grow with the cluster.
func Survey(ctx context.Context, clients Clients, nodeName string, withVolumes bool) (*workload.Workload, error) {
	all, err := clients.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", nodeName).String()})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of node %s: %w", nodeName, err)
	}
	found := &workload.Workload{Holds: holdsOf(all.Items)}
	pdbs := pdbFinder{clients: clients}
	for i := range all.Items {
		if staying, err := stays(ctx, clients, &all.Items[i]); err != nil {
			return nil, err
		} else if staying {
			continue
		}
		if essential, err := isLastEssentialReplica(ctx, clients, &all.Items[i]); err != nil {
			return nil, err
		} else if essential {
			found.HasEssentialPod = true
			continue
		}
		pod := summarize(&all.Items[i])
		if pod.PDBs, err = pdbs.covering(ctx, &all.Items[i]); err != nil {
			return nil, err
		}
		found.Pods = append(found.Pods, pod)
	}
	if withVolumes && !slices.ContainsFunc(found.Pods, func(pod workload.Pod) bool { return !pod.IgnoresCordon }) {
		staying := slices.DeleteFunc(all.Items, func(pod corev1.Pod) bool {
			return slices.ContainsFunc(found.Pods, func(moving workload.Pod) bool { return moving.UID == pod.UID })
		})
		found.Volumes, err = detachingVolumes(ctx, clients, nodeName, staying)
	}
	return found, err
}

// stays has the rules of `kubectl drain --force --ignore-daemonsets --delete-emptydir-data`.
// kubectl's own package would bring all of kustomize into the manager.
func stays(ctx context.Context, clients Clients, pod *corev1.Pod) (bool, error) {
	if metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) {
		return true, nil
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.APIVersion == "apps/v1" && owner.Kind == "DaemonSet" && !finished(pod) {
		switch _, err := clients.AppsV1().DaemonSets(pod.Namespace).Get(ctx, owner.Name, metav1.GetOptions{}); {
		case err == nil:
			return true, nil
		case !apierrors.IsNotFound(err):
			return false, fmt.Errorf("reading the DaemonSet of pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	return false, nil
}

func holdsOf(pods []corev1.Pod) map[string]string {
	holds := map[string]string{}
	for i := range pods {
		if value, found := pods[i].Annotations[v1alpha1.HoldUntilAnnotation]; found && !finished(&pods[i]) && pods[i].DeletionTimestamp == nil {
			holds["Pod "+pods[i].Namespace+"/"+pods[i].Name] = value
		}
	}
	return holds
}

func summarize(pod *corev1.Pod) workload.Pod {
	return workload.Pod{
		NamespacedName: types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name},
		UID:            pod.UID,
		Created:        pod.CreationTimestamp.Time,
		Terminating:    pod.DeletionTimestamp != nil,
		IgnoresCordon:  node.ToleratesCordon(pod),
		LocalData:      !finished(pod) && slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.EmptyDir != nil }),
		Bare:           !finished(pod) && metav1.GetControllerOf(pod) == nil,
	}
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}
