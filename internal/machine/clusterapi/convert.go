package clusterapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/internal/machine"
)

// vmCreateFailed is the KubeVirt provider's reason for a VM that the infra cluster refuses. Cluster API copies it to the Machine.
const vmCreateFailed = "VMCreateFailed"

func toMachine(m *Machine) *machine.Machine {
	if m == nil {
		return nil
	}
	converted := &machine.Machine{
		ObjectMeta:    m.ObjectMeta,
		VMIName:       m.vmiName(),
		NodeName:      m.Status.NodeRef.Name,
		NodeLabels:    nodeLabels(m.Labels),
		NodeTaints:    m.Spec.Taints,
		MachineSetUID: machine.ControllerUID(m),
		DeleteFirst:   metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation),
		ControlPlane:  metav1.HasLabel(m.ObjectMeta, clusterv1.MachineControlPlaneLabel),
		Paused:        metav1.HasAnnotation(m.ObjectMeta, clusterv1.PausedAnnotation),
	}
	for _, condition := range m.Status.Conditions {
		switch {
		case condition.Status != metav1.ConditionFalse:
		case condition.Type == clusterv1.MachineOwnerRemediatedCondition:
			converted.AwaitsRemediation = true
		case condition.Type == clusterv1.MachineInfrastructureReadyCondition && condition.Reason == vmCreateFailed:
			converted.Failed, converted.Failure = true, cmp.Or(condition.Message, condition.Reason)
		}
	}
	return converted
}

// vmiName gives a Machine of another infrastructure provider a name that no VMI can have.
func (m *Machine) vmiName() string {
	if m.Spec.InfrastructureRef.Kind != kubevirtMachineKind {
		return "machine/" + m.Name
	}
	return m.Spec.InfrastructureRef.Name
}

// nodeLabels returns those of a Machine's labels that Cluster API copies to its Node.
func nodeLabels(machineLabels map[string]string) map[string]string {
	copied := maps.Clone(machineLabels)
	maps.DeleteFunc(copied, func(key, _ string) bool {
		domain, _, _ := strings.Cut(key, "/")
		within := func(parent string) bool { return strings.HasSuffix("."+domain, "."+parent) }
		return domain != clusterv1.NodeRoleLabelPrefix && !within(clusterv1.NodeRestrictionLabelDomain) && !within(clusterv1.ManagedNodeLabelDomain)
	})
	return copied
}

// fromMachine returns an object with only metadata, to make a patch from.
func fromMachine(m *machine.Machine) *Machine {
	object := &Machine{ObjectMeta: *m.ObjectMeta.DeepCopy()}
	if !m.DeleteFirst {
		delete(object.Annotations, clusterv1.DeleteMachineAnnotation)
	} else if !metav1.HasAnnotation(object.ObjectMeta, clusterv1.DeleteMachineAnnotation) {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, clusterv1.DeleteMachineAnnotation, "true")
	}
	return object
}

func toSet(set *Set) *machine.Set {
	converted := &machine.Set{
		ObjectMeta:    set.ObjectMeta,
		DeploymentUID: cmp.Or(deploymentOwner(set).UID, set.UID),
		Replicas:      set.Spec.replicas(),
		Selector:      set.Spec.Selector.MatchLabels,
		SelectsBy:     detachableLabel(set.Spec.Selector),
		Template:      set.Spec.template(),
	}
	if set.Annotations[clusterv1.DisableMachineCreateAnnotation] == "true" {
		converted.CannotGrow = "it has the annotation " + clusterv1.DisableMachineCreateAnnotation
	}
	return converted
}

// deploymentOwner returns the zero reference for a Set that no Deployment controls.
func deploymentOwner(set *Set) metav1.OwnerReference {
	if owner := metav1.GetControllerOfNoCopy(set); owner != nil && owner.Kind == "MachineDeployment" {
		return *owner
	}
	return metav1.OwnerReference{}
}

// detachableLabel picks the label whose removal takes a Machine out of its Set. A Set without a Deployment,
// as HyperShift makes for an InPlace pool, has no hash. Every controller needs the Cluster's name, so that stays.
func detachableLabel(selector metav1.LabelSelector) machine.Label {
	keys := append([]string{clusterv1.MachineDeploymentUniqueLabel}, slices.Sorted(maps.Keys(selector.MatchLabels))...)
	for _, key := range keys {
		if value, found := selector.MatchLabels[key]; found && key != clusterv1.ClusterNameLabel {
			return machine.Label{Key: key, Value: value}
		}
	}
	return machine.Label{}
}

func toDeployment(object metav1.ObjectMeta, spec *PoolSpec) *machine.Deployment {
	return &machine.Deployment{
		ObjectMeta: object,
		Replicas:   spec.replicas(),
		MinReady:   time.Duration(cmp.Or(spec.Template.Spec.MinReadySeconds, spec.MinReadySeconds)) * time.Second,
		Template:   spec.template(),
		Paused:     spec.Paused,
	}
}

func (s *PoolSpec) replicas() int { return int(ptr.Deref(s.Replicas, 1)) }

// template has the fields whose change starts a rollout. Cluster API changes the others in place.
func (s *PoolSpec) template() string {
	spec := s.Template.Spec
	return fmt.Sprintf("%q %q %q %q", spec.Version, spec.Bootstrap, spec.InfrastructureRef, spec.FailureDomain)
}
