package undo

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Surged is the undo note on a pod whose pod-template-hash label Evacuator has removed. Its
// ReplicaSet lets go of it and starts another, while Services go on sending it traffic.
type Surged struct {
	Owner
	Deployment string `json:"deployment"`
	// Hash is the value of the removed label.
	Hash string           `json:"hash"`
	At   v1alpha1.Instant `json:"at"`
}

// SurgedOf returns nil unless the pod has been taken out of its ReplicaSet.
func SurgedOf(pod *corev1.Pod) *Surged { return read[Surged](pod, surgedAnnotation) }

// Surge takes a Deployment's pod out of its ReplicaSet.
func Surge(pod *corev1.Pod, owner Owner, deployment string, at v1alpha1.Instant) *corev1.Pod {
	surged := pod.DeepCopy()
	write(&surged.ObjectMeta, surgedAnnotation, &Surged{Owner: owner, Deployment: deployment, Hash: pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], At: at})
	delete(surged.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return surged
}

// PutBack undoes Surge. The ReplicaSet then has one pod too many, and deletes the one that has been Ready for less time.
func PutBack(pod *corev1.Pod) *corev1.Pod {
	restored := pod.DeepCopy()
	metav1.SetMetaDataLabel(&restored.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, SurgedOf(pod).Hash)
	delete(restored.Annotations, surgedAnnotation)
	return restored
}

// ExpectSurge notes on a Node that some of its pods are about to be surged. A cancel
// looks for such pods only where it finds this note, since pods are not cached.
func ExpectSurge(n *corev1.Node, owner Owner) *corev1.Node {
	return change(n, owner, func(_ *corev1.Node, changes *Changes) { changes.Surges = true })
}

// EvictionClaim reserves the eviction of some of a workload's Ready pods, so that
// the drain of another node does not take further replicas at the same moment.
type EvictionClaim struct {
	Pods []types.UID `json:"pods,omitempty"`
	// Replicas is the number of pods that the workload had.
	Replicas int              `json:"replicas"`
	At       v1alpha1.Instant `json:"at"`
}

// ClaimEvictions replaces the Node's claims for the given workloads.
func ClaimEvictions(n *corev1.Node, owner Owner, claims map[string]EvictionClaim) *corev1.Node {
	return change(n, owner, func(_ *corev1.Node, changes *Changes) {
		if changes.Evictions == nil {
			changes.Evictions = map[string]EvictionClaim{}
		}
		maps.Copy(changes.Evictions, claims)
	})
}
