package machinecontroller

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	clusterv1alpha1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/internal/machine"
)

func toMachine(m *Machine) *machine.Machine {
	if m == nil {
		return nil
	}
	converted := &machine.Machine{
		ObjectMeta: m.ObjectMeta,
		// machine-controller names a VM, and so its VMI, after the Machine.
		VMIName:       m.Name,
		NodeLabels:    m.Spec.Labels,
		NodeTaints:    m.Spec.Taints,
		MachineSetUID: machine.ControllerUID(m),
		DeleteFirst:   m.Annotations[DeleteFirstAnnotation] != "",
		Failed:        m.Status.ErrorReason != nil || m.Status.ErrorMessage != nil,
		Failure:       ptr.Deref(m.Status.ErrorMessage, string(ptr.Deref(m.Status.ErrorReason, ""))),
	}
	if m.Status.NodeRef != nil {
		converted.NodeName = m.Status.NodeRef.Name
	}
	return converted
}

// fromMachine returns an object with only metadata, to make a patch from.
func fromMachine(m *machine.Machine) *Machine {
	object := &Machine{ObjectMeta: *m.ObjectMeta.DeepCopy()}
	switch annotated := object.Annotations[DeleteFirstAnnotation] != ""; {
	case m.DeleteFirst && !annotated:
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, DeleteFirstAnnotation, "true")
	case !m.DeleteFirst && annotated:
		delete(object.Annotations, DeleteFirstAnnotation)
	}
	return object
}

func toSet(set *Set) *machine.Set {
	if set == nil {
		return nil
	}
	converted := &machine.Set{
		ObjectMeta:    set.ObjectMeta,
		DeploymentUID: machine.ControllerUID(set),
		Replicas:      int(ptr.Deref(set.Spec.Replicas, 1)),
		Selector:      set.Spec.Selector.MatchLabels,
		Template:      identify(set.Spec.Template),
		Revision:      set.Annotations[revisionAnnotation],
	}
	if hash := set.Spec.Selector.MatchLabels[TemplateHashLabel]; hash != "" {
		converted.SelectsBy = machine.Label{Key: TemplateHashLabel, Value: hash}
	}
	return converted
}

func toDeployment(deployment *Deployment) *machine.Deployment {
	if deployment == nil {
		return nil
	}
	converted := &machine.Deployment{
		ObjectMeta: deployment.ObjectMeta,
		Replicas:   int(ptr.Deref(deployment.Spec.Replicas, 1)),
		MinReady:   time.Duration(ptr.Deref(deployment.Spec.MinReadySeconds, 0)) * time.Second,
		Template:   identify(deployment.Spec.Template),
	}
	// An edit of a paused deployment makes no new revision, and it is by the revision that Machines boot.
	if deployment.Spec.Paused {
		converted.PinnedRevision = deployment.Annotations[revisionAnnotation]
	}
	return converted
}

// identify hashes a template without the hash label, which a set has and its deployment lacks.
func identify(template clusterv1alpha1.MachineTemplateSpec) string {
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, TemplateHashLabel)
	text, _ := json.Marshal(template) // It was decoded from JSON.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
