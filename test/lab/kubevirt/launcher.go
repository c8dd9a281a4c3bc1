package kubevirt

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

const launcherApp = "virt-launcher"

// launcherName derives the usual random suffix from the UID of the VMI or
// migration that the pod is for, so that a retry makes no second pod.
func launcherName(vmi *kubevirtv1.VirtualMachineInstance, madeFor types.UID) string {
	return launcherApp + "-" + vmi.Name + "-" + string(madeFor[:5])
}

// currentLauncherName names the pod that the guest runs in.
func currentLauncherName(vmi *kubevirtv1.VirtualMachineInstance) string {
	switch state := vmi.Status.MigrationState; {
	case state == nil || state.SourcePod == "":
		return launcherName(vmi, vmi.UID)
	case state.Completed && !state.Failed:
		return state.TargetPod
	default:
		return state.SourcePod
	}
}

func newLauncher(vmi *kubevirtv1.VirtualMachineInstance) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: vmi.Namespace,
			Name:      launcherName(vmi, vmi.UID),
			Labels: labels.Merge(vmi.Labels, labels.Set{
				kubevirtv1.AppLabel:       launcherApp,
				kubevirtv1.CreatedByLabel: string(vmi.UID),
				"vm.kubevirt.io/name":     vmi.Name,
				"vmi.kubevirt.io/id":      vmi.Name,
			}),
			Annotations:     labels.Merge(vmi.Annotations, labels.Set{kubevirtv1.DomainAnnotation: vmi.Name}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(vmi, kubevirtv1.VirtualMachineInstanceGroupVersionKind)},
		},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			AutomountServiceAccountToken:  new(false),
			TerminationGracePeriodSeconds: vmi.Spec.TerminationGracePeriodSeconds,
			NodeSelector:                  labels.Merge(vmi.Spec.NodeSelector, labels.Set{kubevirtv1.NodeSchedulable: "true"}),
			PriorityClassName:             vmi.Spec.PriorityClassName,
			Affinity:                      vmi.Spec.Affinity,
			Tolerations:                   vmi.Spec.Tolerations,
			TopologySpreadConstraints:     vmi.Spec.TopologySpreadConstraints,
			Containers: []corev1.Container{{
				Name:      "compute",
				Image:     launcherApp,
				Resources: corev1.ResourceRequirements{Requests: vmi.Spec.Domain.Resources.Requests},
			}},
			// Real launchers have these too, which is why a drain needs --delete-emptydir-data.
			Volumes: []corev1.Volume{{Name: "private", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		},
	}
	return pod.DeepCopy() // shares nothing with the VMI
}

// newTargetLauncher returns the pod that a migration moves the guest into. It is made from the VMI, so
// what an earlier migration added to the present launcher's selector does not bind it.
func newTargetLauncher(vmi *kubevirtv1.VirtualMachineInstance, migration *kubevirtv1.VirtualMachineInstanceMigration) *corev1.Pod {
	pod := newLauncher(vmi)
	pod.Name = launcherName(vmi, migration.UID)
	pod.Labels[kubevirtv1.MigrationJobLabel] = string(migration.UID)
	delete(pod.Labels, kubevirtv1.NodeNameLabel)
	pod.Spec.NodeSelector = labels.Merge(migration.Spec.AddedNodeSelector, pod.Spec.NodeSelector)

	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	if pod.Spec.Affinity.PodAntiAffinity == nil {
		pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{}
	}
	apart := &pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*apart = append(*apart, corev1.PodAffinityTerm{
		LabelSelector: &metav1.LabelSelector{MatchLabels: labels.Set{kubevirtv1.CreatedByLabel: string(vmi.UID)}},
		TopologyKey:   corev1.LabelHostname,
	})
	return pod
}

// hostModelLabel returns the label of the hosts that a guest with the CPU model host-model can migrate
// to. Its model is that of the host that it booted on, which each launcher hands down to the next.
func hostModelLabel(source *corev1.Pod, host *corev1.Node) (string, error) {
	for key := range source.Spec.NodeSelector {
		if strings.HasPrefix(key, kubevirtv1.SupportedHostModelMigrationCPU) {
			return key, nil
		}
	}
	for key := range host.Labels {
		if model, ok := strings.CutPrefix(key, kubevirtv1.HostModelCPULabel); ok {
			return kubevirtv1.SupportedHostModelMigrationCPU + model, nil
		}
	}
	return "", fmt.Errorf("host %s has no label %s", host.Name, kubevirtv1.HostModelCPULabel)
}
