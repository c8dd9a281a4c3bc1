// Package drain reads what runs on a node, and evicts it. It never waits: callers look again.
package drain

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine/provider"
)

// Options say what a survey should look up besides the pods.
type Options struct {
	// Attached looks up the volumes that must still detach, once the pods have left.
	Attached bool
	// LastAttachments names the VolumeAttachments that the previous survey found. While any is left, no others are read.
	LastAttachments []string
	// Surge works out which Deployments could run a second pod.
	Surge bool
	// Rules is nil if the cluster's Machine API has none.
	Rules provider.DrainRules
}

// Survey reads a node's pods and their workloads. The reader should be the API
// server: pods are never cached, so that memory does not grow with the cluster.
func Survey(ctx context.Context, reader client.Reader, nodeName string, options Options) (*workload.OnNode, error) {
	pods, err := PodsOn(ctx, reader, nodeName)
	if err != nil {
		return nil, err
	}
	found := &workload.OnNode{Holding: workload.Filter(workload.Running(pods), holdsDrain), Workloads: map[workload.Ref]*workload.Workload{}}
	belonging, err := belongingToNode(ctx, reader, pods)
	if err != nil {
		return nil, err
	}
	var staying []workload.Pod
	for i, pod := range pods {
		bound := belonging[i]
		if !bound && options.Rules != nil {
			pod.Rule, err = options.Rules(ctx, pod.Object)
			bound, found.SkippedByRule = pod.Rule.Skip, found.SkippedByRule || pod.Rule.Skip
		}
		if err == nil && !bound {
			pod.LastOf, err = lastReplicaOf(ctx, reader, pod)
			found.Evictable = append(found.Evictable, pod)
		}
		if err != nil {
			return nil, err
		}
		if bound || pod.LastOf != "" {
			staying = append(staying, pod)
		}
	}
	if err := addWorkloads(ctx, reader, found, options.Surge); err != nil {
		return nil, err
	}
	if options.Attached && !slices.ContainsFunc(found.Evictable, func(pod workload.Pod) bool { return pod.LastOf == "" && !pod.IgnoresCordon }) {
		var detaching map[string]string
		detaching, err = detachingVolumes(ctx, reader, nodeName, options.LastAttachments, staying)
		found.Attached, found.Attachments = slices.Sorted(maps.Keys(detaching)), slices.Sorted(maps.Values(detaching))
	}
	return found, err
}

func holdsDrain(pod workload.Pod) bool {
	return metav1.HasAnnotation(pod.Object.ObjectMeta, v1alpha1.HoldUntilAnnotation) || pod.RunsToCompletion && pod.DoNotDisrupt != ""
}

// belongingToNode is belongsToNode for each of the pods.
func belongingToNode(ctx context.Context, reader client.Reader, pods []workload.Pod) ([]bool, error) {
	belonging := make([]bool, len(pods))
	return belonging, forEach(pods, func(i int, pod workload.Pod) (err error) {
		belonging[i], err = belongsToNode(ctx, reader, pod)
		return err
	})
}

// belongsToNode has the rules of `kubectl drain --force --ignore-daemonsets --delete-emptydir-data`.
// Importing kubectl's own package would bring all of kustomize into the manager.
func belongsToNode(ctx context.Context, reader client.Reader, pod workload.Pod) (bool, error) {
	if metav1.HasAnnotation(pod.Object.ObjectMeta, corev1.MirrorPodAnnotationKey) {
		return true, nil
	}
	if owner := metav1.GetControllerOfNoCopy(pod.Object); owner == nil || owner.APIVersion != "apps/v1" || owner.Kind != "DaemonSet" {
		return false, nil
	}
	daemonSet, err := lookup.Find[appsv1.DaemonSet](ctx, reader, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Workload.Name})
	if err != nil {
		return false, fmt.Errorf("reading the DaemonSet of pod %s: %w", pod, err)
	}
	return daemonSet != nil, nil
}
