package machinecontroller

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/lab/knob"
)

// ProviderSpec is what the simulator reads from a Machine's providerSpec.value.
// It is the lab's own format, with only the settings that matter to a drain.
type ProviderSpec struct {
	// EvictionStrategy defaults to External.
	EvictionStrategy kubevirtv1.EvictionStrategy `json:"evictionStrategy,omitempty"`
	// RunStrategy defaults to Once.
	RunStrategy kubevirtv1.VirtualMachineRunStrategy `json:"runStrategy,omitempty"`
	// NodeSelector picks the hosts that the VM may run on.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// CPUs is what the VM requests of its host.
	CPUs int64 `json:"cpus,omitempty"`
	// PriorityClassName is that of the VM's launcher pods.
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// ContainerDiskRoot boots the VM from a containerDisk, which loses all writes when the VMI ends.
	// The default is a DataVolume, as with machine-controller and KubeOne.
	ContainerDiskRoot bool `json:"containerDiskRoot,omitempty"`
}

func (m *machines) newVM(machine *machinev1.Machine, deploymentName string, annotations map[string]string) (*kubevirtv1.VirtualMachine, error) {
	var spec ProviderSpec
	if value := machine.Spec.ProviderSpec.Value; value != nil {
		if err := json.Unmarshal(value.Raw, &spec); err != nil {
			return nil, fmt.Errorf("reading the provider spec: %w", err)
		}
	}
	meta := metav1.ObjectMeta{
		Labels: labels.Merge(machine.Labels, labels.Set{
			"kubevirt.io/vm":                machine.Name,
			"md":                            deploymentName,
			"cluster.x-k8s.io/role":         "worker",
			"cluster.x-k8s.io/cluster-name": m.ClusterID,
			"kubermatic.k8c.io/cluster-id":  m.ClusterID,
			"kubermatic.k8c.io/project-id":  m.ProjectID,
		}),
		Annotations: labels.Merge(annotations, labels.Set{
			kubevirtv1.AllowPodBridgeNetworkLiveMigrationAnnotation: "true",
			knob.Joins: m.Name,
		}),
	}
	return &kubevirtv1.VirtualMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: m.InfraNamespace, Name: machine.Name, Labels: meta.Labels, Annotations: meta.Annotations},
		Spec: kubevirtv1.VirtualMachineSpec{
			RunStrategy: new(cmp.Or(spec.RunStrategy, kubevirtv1.RunStrategyOnce)),
			Template:    &kubevirtv1.VirtualMachineInstanceTemplateSpec{ObjectMeta: meta, Spec: spec.VMISpec(machine.Name)},
		},
	}, nil
}

// VMISpec returns the VMI spec that machine-controller makes of these settings. As there,
// the root disk comes first and its DataVolume is named after the VM. The lab creates no DataVolumes.
func (s ProviderSpec) VMISpec(vmName string) kubevirtv1.VirtualMachineInstanceSpec {
	root := kubevirtv1.Volume{Name: "datavolumedisk", VolumeSource: kubevirtv1.VolumeSource{DataVolume: &kubevirtv1.DataVolumeSource{Name: vmName}}}
	if s.ContainerDiskRoot {
		root = kubevirtv1.Volume{Name: "containerdisk", VolumeSource: kubevirtv1.VolumeSource{ContainerDisk: &kubevirtv1.ContainerDiskSource{Image: "guest"}}}
	}
	cloudInit := kubevirtv1.Volume{Name: "cloudinitdisk", VolumeSource: kubevirtv1.VolumeSource{
		CloudInitNoCloud: &kubevirtv1.CloudInitNoCloudSource{UserDataSecretRef: &corev1.LocalObjectReference{Name: "userdata-" + vmName}},
	}}
	virtio := kubevirtv1.DiskDevice{Disk: &kubevirtv1.DiskTarget{Bus: kubevirtv1.DiskBusVirtio}}
	return kubevirtv1.VirtualMachineInstanceSpec{
		EvictionStrategy:              new(cmp.Or(s.EvictionStrategy, kubevirtv1.EvictionStrategyExternal)),
		TerminationGracePeriodSeconds: new(int64(30)),
		NodeSelector:                  s.NodeSelector,
		PriorityClassName:             s.PriorityClassName,
		Volumes:                       []kubevirtv1.Volume{root, cloudInit},
		Domain: kubevirtv1.DomainSpec{
			Devices: kubevirtv1.Devices{Disks: []kubevirtv1.Disk{{Name: root.Name, DiskDevice: virtio}, {Name: cloudInit.Name, DiskDevice: virtio}}},
			Resources: kubevirtv1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(cmp.Or(s.CPUs, 1), resource.DecimalSI)},
			},
		},
	}
}

func knobsOf(obj metav1.Object) map[string]string {
	knobs := maps.Clone(obj.GetAnnotations())
	maps.DeleteFunc(knobs, func(key, _ string) bool { return !strings.HasPrefix(key, knob.Prefix) })
	return knobs
}
