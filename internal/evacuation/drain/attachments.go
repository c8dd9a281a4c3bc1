package drain

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// detachingVolumes maps each volume that is attached to a node to its VolumeAttachment. It leaves out the volumes
// of the pods that stay, which never detach.
//
// No selector finds the VolumeAttachments of one node. So it reads only those that were last seen, until they
// are gone, and then lists all to make sure that there is no other.
func detachingVolumes(ctx context.Context, reader client.Reader, nodeName string, lastSeen []string, staying []workload.Pod) (map[string]string, error) {
	attachments, err := listAttachments(ctx, reader, lastSeen)
	if err != nil {
		return nil, fmt.Errorf("listing VolumeAttachments: %w", err)
	}
	attached := map[string]string{}
	for i := range attachments {
		if attachment := &attachments[i]; attachment.Spec.NodeName == nodeName {
			attached[ptr.Deref(attachment.Spec.Source.PersistentVolumeName, attachment.Name)] = attachment.Name
		}
	}
	for i := 0; i < len(staying) && len(attached) > 0; i++ {
		for _, name := range slices.Concat(staying[i].Claims, ephemeralClaimNames(staying[i].Object)) {
			claim, err := findClaim(ctx, reader, types.NamespacedName{Namespace: staying[i].Namespace, Name: name})
			if err != nil {
				return nil, err
			}
			if claim != nil {
				delete(attached, claim.Spec.VolumeName)
			}
		}
	}
	if len(attached) == 0 && len(lastSeen) > 0 {
		return detachingVolumes(ctx, reader, nodeName, nil, staying)
	}
	return attached, nil
}

// listAttachments lists all if it is given no names. The manager has no right to get one.
func listAttachments(ctx context.Context, reader client.Reader, names []string) ([]storagev1.VolumeAttachment, error) {
	if len(names) == 0 {
		var all storagev1.VolumeAttachmentList
		err := reader.List(ctx, &all)
		return all.Items, err
	}
	found := make([][]storagev1.VolumeAttachment, len(names))
	err := forEach(names, func(i int, name string) error {
		var named storagev1.VolumeAttachmentList
		err := reader.List(ctx, &named, client.MatchingFields{metav1.ObjectNameField: name})
		found[i] = named.Items
		return err
	})
	return slices.Concat(found...), err
}

func ephemeralClaimNames(pod *corev1.Pod) []string {
	var names []string
	for i, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			names = append(names, ephemeral.VolumeClaimName(pod, &pod.Spec.Volumes[i]))
		}
	}
	return names
}
