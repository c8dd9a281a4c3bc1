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
			Template:    &kubevirtv1.VirtualMachineInstanceTemplateSpec{ObjectMeta: meta, Spec: spec.VMISpec()},
		},
	}, nil
}

// VMISpec returns the VMI spec that machine-controller makes of these settings.
func (s ProviderSpec) VMISpec() kubevirtv1.VirtualMachineInstanceSpec {
	return kubevirtv1.VirtualMachineInstanceSpec{
		EvictionStrategy:              new(cmp.Or(s.EvictionStrategy, kubevirtv1.EvictionStrategyExternal)),
		TerminationGracePeriodSeconds: new(int64(30)),
		NodeSelector:                  s.NodeSelector,
		Domain: kubevirtv1.DomainSpec{Resources: kubevirtv1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(cmp.Or(s.CPUs, 1), resource.DecimalSI)},
		}},
	}
}

func knobsOf(obj metav1.Object) map[string]string {
	knobs := maps.Clone(obj.GetAnnotations())
	maps.DeleteFunc(knobs, func(key, _ string) bool { return !strings.HasPrefix(key, knob.Prefix) })
	return knobs
}
