package room

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// selectorAsNew returns the node selector of the pod that would replace or restart the VM.
//
// A pod that a migration created also has that migration's addedNodeSelector and the CPU of its source,
// and neither binds a new VM. So of such a pod's selector, only what the VMI or KubeVirt itself asks for
// is kept. That loses the cluster-wide selector of the KubeVirt resource, which looks like an added one.
func selectorAsNew(v *VMI, launcher *corev1.Pod) map[string]string {
	if _, migrated := launcher.Labels[kubevirtv1.MigrationJobLabel]; !migrated {
		return launcher.Spec.NodeSelector
	}
	selector := map[string]string{}
	for key, value := range launcher.Spec.NodeSelector {
		ofSourceCPU := strings.HasPrefix(key, kubevirtv1.CPUModelVendorLabel) || v.hostModel() && selectsHostModel(key)
		if setByKubeVirt(key) && !ofSourceCPU {
			selector[key] = value
		}
	}
	return labels.Merge(selector, v.NodeSelector)
}

func setByKubeVirt(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return prefix == "kubevirt.io" || strings.HasSuffix(prefix, ".kubevirt.io") || key == corev1.LabelArchStable || key == kubevirtv1.CPUManager
}

func selectsHostModel(key string) bool {
	return strings.HasPrefix(key, kubevirtv1.SupportedHostModelMigrationCPU) || strings.HasPrefix(key, kubevirtv1.CPUFeatureLabel)
}

// hostCPU is what KubeVirt adds to the selector of a target pod because of the host that the VM leaves.
type hostCPU struct {
	// vendor binds every VM, and model those whose CPU model is host-model.
	vendor, model map[string]string
}

func cpuOf(source *corev1.Node) hostCPU {
	c := hostCPU{vendor: map[string]string{}, model: map[string]string{}}
	for key, value := range source.Labels {
		if strings.HasPrefix(key, kubevirtv1.CPUModelVendorLabel) {
			c.vendor[key] = value
		} else if model, found := strings.CutPrefix(key, kubevirtv1.HostModelCPULabel); found {
			c.model[kubevirtv1.SupportedHostModelMigrationCPU+model] = value
		} else if feature, found := strings.CutPrefix(key, kubevirtv1.HostModelRequiredFeaturesLabel); found {
			c.model[kubevirtv1.CPUFeatureLabel+feature] = value
		}
	}
	return c
}

// selectorAsMigrated returns the node selector of the target pod of the VM's next migration.
func selectorAsMigrated(v *VMI, launcher *corev1.Pod, source hostCPU) map[string]string {
	selector := labels.Merge(source.vendor, selectorAsNew(v, launcher))
	if !v.hostModel() {
		return selector
	}
	// The guest keeps the CPU of the host on which it booted. Once it has migrated, its pod names that CPU.
	model := maps.Clone(launcher.Spec.NodeSelector)
	if maps.DeleteFunc(model, func(key, _ string) bool { return !selectsHostModel(key) }); len(model) == 0 {
		model = source.model
	}
	return labels.Merge(selector, model)
}
