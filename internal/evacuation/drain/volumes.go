package drain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/lookup"
)

// RestrictedVolumes returns the bound PersistentVolumes that the node can reach and some other node might not.
func RestrictedVolumes(ctx context.Context, reader client.Reader, n *corev1.Node) ([]workload.Volume, error) {
	var list corev1.PersistentVolumeList
	if err := reader.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing PersistentVolumes: %w", err)
	}
	var volumes []workload.Volume
	for i := range list.Items {
		spec := &list.Items[i].Spec
		if spec.ClaimRef == nil || spec.NodeAffinity == nil || spec.NodeAffinity.Required == nil {
			continue
		}
		volume := workload.Volume{
			Name: list.Items[i].Name, Claim: types.NamespacedName{Namespace: spec.ClaimRef.Namespace, Name: spec.ClaimRef.Name}, Nodes: spec.NodeAffinity.Required,
		}
		if !volume.ReachableFrom(n) {
			continue
		}
		if spec.Local != nil || spec.HostPath != nil || !volume.ReachableFrom(underAnotherName(n)) {
			lasting, err := outlivesItsPod(ctx, reader, volume, spec.ClaimRef.UID)
			if err != nil {
				return nil, err
			}
			if volume.OnNodeDisk = true; !lasting {
				continue
			}
		}
		volumes = append(volumes, volume)
	}
	return volumes, nil
}

// TrimVolume drops what RestrictedVolumes does not read.
func TrimVolume(volume *corev1.PersistentVolume) {
	trimmed := corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volume.Name}}
	if spec := &volume.Spec; spec.NodeAffinity != nil {
		trimmed.Spec.NodeAffinity, trimmed.Spec.ClaimRef = spec.NodeAffinity, spec.ClaimRef
		trimmed.Spec.Local, trimmed.Spec.HostPath = spec.Local, spec.HostPath
	}
	*volume = trimmed
}

// underAnotherName returns a Node like a replacement for this one: it has the same labels, such as the
// zone, but for those that identify a node. A volume that it cannot reach is tied to the node itself.
func underAnotherName(n *corev1.Node) *corev1.Node {
	other := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "another-" + n.Name, Labels: maps.Clone(n.Labels)}}
	maps.DeleteFunc(other.Labels, func(key, value string) bool {
		// CSI drivers for local disks have keys of their own, such as openebs.io/nodeid.
		name := strings.ToLower(key[strings.LastIndexByte(key, '/')+1:])
		return value == n.Name || value != "" && value == n.Labels[corev1.LabelHostname] || strings.Contains(name, "node") || strings.Contains(name, "host")
	})
	return other
}

// outlivesItsPod is false for a volume whose claim is gone, and for an ephemeral volume, whose claim goes with its pod.
func outlivesItsPod(ctx context.Context, reader client.Reader, volume workload.Volume, claimUID types.UID) (bool, error) {
	claim, err := findClaim(ctx, reader, volume.Claim)
	if claim == nil || claimUID != "" && claim.UID != claimUID {
		return false, err
	}
	// A StatefulSet that deletes its claims on a scale-down makes the pod their owner too, but only then.
	owner := metav1.GetControllerOfNoCopy(claim)
	return owner == nil || owner.Kind != "Pod", nil
}

// volumesAreShared reports whether a second pod on another node could mount all the pod's claims.
func volumesAreShared(ctx context.Context, reader client.Reader, pod workload.Pod) (bool, error) {
	for _, name := range pod.Claims {
		claim, err := findClaim(ctx, reader, types.NamespacedName{Namespace: pod.Namespace, Name: name})
		if claim == nil || !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) && !slices.Contains(claim.Spec.AccessModes, corev1.ReadOnlyMany) {
			return false, err
		}
	}
	return true, nil
}

// findClaim returns nil if there is no such claim.
func findClaim(ctx context.Context, reader client.Reader, key types.NamespacedName) (*corev1.PersistentVolumeClaim, error) {
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, reader, key)
	if err != nil {
		return nil, fmt.Errorf("reading PersistentVolumeClaim %s: %w", key, err)
	}
	return claim, nil
}
