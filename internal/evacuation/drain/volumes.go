package drain

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// detachingVolumes returns the volumes attached to a node, but for those of the
// pods that stay: they would never detach.
func detachingVolumes(ctx context.Context, clients Clients, nodeName string, staying []corev1.Pod) ([]string, error) {
	attachments, err := clients.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing VolumeAttachments: %w", err)
	}
	attached := sets.New[string]()
	for _, attachment := range attachments.Items {
		if attachment.Spec.NodeName == nodeName {
			attached.Insert(ptr.Deref(attachment.Spec.Source.PersistentVolumeName, attachment.Name))
		}
	}
	for i := 0; i < len(staying) && attached.Len() > 0; i++ {
		for _, claimName := range claimNames(&staying[i]) {
			claim, err := clients.CoreV1().PersistentVolumeClaims(staying[i].Namespace).Get(ctx, claimName, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("reading PersistentVolumeClaim %s/%s: %w", staying[i].Namespace, claimName, err)
			}
			attached.Delete(claim.Spec.VolumeName)
		}
	}
	return sets.List(attached), nil
}

func claimNames(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}
