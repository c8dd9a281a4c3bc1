package vmi

import (
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

// EvictionSourceAnnotation is where KubeVirt names the descheduler as the cause of a mark.
const EvictionSourceAnnotation = "kubevirt.io/eviction-source"

// wire lists the JSON fields to decode. Labels and annotations are structs rather than
// maps, so that all other keys are never copied. Some of those hold secrets for booting the VM.
type wire struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        wireMetadata `json:"metadata"`
	Spec            struct {
		EvictionStrategy   kubevirtv1.EvictionStrategy `json:"evictionStrategy"`
		GracePeriodSeconds int64                       `json:"terminationGracePeriodSeconds"`
	} `json:"spec"`
	Status struct {
		Phase              kubevirtv1.VirtualMachineInstancePhase `json:"phase"`
		NodeName           string                                 `json:"nodeName"`
		EvacuationNodeName string                                 `json:"evacuationNodeName"`
		MigrationState     *wireMigration                         `json:"migrationState"`
		Conditions         []wireCondition                        `json:"conditions"`
	} `json:"status"`
}

type wireCondition struct {
	Type    kubevirtv1.VirtualMachineInstanceConditionType `json:"type"`
	Status  corev1.ConditionStatus                         `json:"status"`
	Reason  string                                         `json:"reason"`
	Message string                                         `json:"message"`
}

type wireMetadata struct {
	Name              string       `json:"name"`
	Namespace         string       `json:"namespace"`
	UID               types.UID    `json:"uid"`
	ResourceVersion   string       `json:"resourceVersion"`
	CreationTimestamp metav1.Time  `json:"creationTimestamp"`
	DeletionTimestamp *metav1.Time `json:"deletionTimestamp"`
	Labels            struct {
		ClusterID           string `json:"kubermatic.k8c.io/cluster-id"`
		ClusterName         string `json:"cluster.x-k8s.io/cluster-name"`
		ClusterAPIMachine   string `json:"capk.cluster.x-k8s.io/kubevirt-machine-name"`
		MachineDeployment   string `json:"md"`
		ManagementNamespace string `json:"capk.cluster.x-k8s.io/kubevirt-machine-namespace"`
		NodePool            string `json:"hypershift.openshift.io/nodepool-name"`
	} `json:"labels"`
	Annotations struct {
		Request        *string `json:"evacuator.dev/request"`
		Status         *string `json:"evacuator.dev/status"`
		Planned        *string `json:"evacuator.dev/planned"`
		EvictionSource *string `json:"kubevirt.io/eviction-source"`
		// A streaming list ends with a bookmark that carries this one.
		InitialEventsEnd *string `json:"k8s.io/initial-events-end"`
	} `json:"annotations"`
	OwnerReferences []struct {
		Kind       string `json:"kind"`
		Controller bool   `json:"controller"`
	} `json:"ownerReferences"`
}

type wireMigration struct {
	UID        types.UID `json:"migrationUid"`
	SourceNode string    `json:"sourceNode"`
	TargetNode string    `json:"targetNode"`
	Completed  bool      `json:"completed"`
	Failed     bool      `json:"failed"`
	// These are strings, because a time that fails to parse would end the decoding early.
	StartTimestamp string `json:"startTimestamp"`
	EndTimestamp   string `json:"endTimestamp"`
}

// UnmarshalJSON implements json.Unmarshaler. A field of the wrong type is noted in
// Unreadable rather than returned, because an error would stop the watch for all VMIs.
func (v *VMI) UnmarshalJSON(data []byte) error {
	var w wire
	err := json.Unmarshal(data, &w)
	if err != nil && w.Metadata.Name == "" {
		return err
	}
	*v = VMI{
		TypeMeta:           w.TypeMeta,
		EvictionStrategy:   w.Spec.EvictionStrategy,
		GracePeriodSeconds: w.Spec.GracePeriodSeconds,
		Phase:              w.Status.Phase,
		Host:               w.Status.NodeName,
		Mark:               w.Status.EvacuationNodeName,
	}
	if err != nil {
		v.Unreadable = describe(err)
	}
	v.setMetadata(&w.Metadata)
	v.setMigration(w.Status.MigrationState)
	for _, condition := range w.Status.Conditions {
		v.setCondition(condition)
	}
	intern(&v.Kind, &v.APIVersion, &v.Namespace, &v.ClusterID, &v.ClusterName, &v.ManagementNamespace, &v.Pool, &v.Host, &v.NotMigratableReason, (*string)(&v.Phase), (*string)(&v.EvictionStrategy))
	return nil
}

// intern lets thousands of VMIs share the values that they have in common.
func intern(fields ...*string) {
	for _, field := range fields {
		*field = unique.Make(*field).Value()
	}
}

// describe leaves out the names of Go types, which mean nothing to someone who reads an Evacuation.
func describe(err error) string {
	if mismatch, found := errors.AsType[*stdjson.UnmarshalTypeError](err); found {
		return fmt.Sprintf("%s has a value of the wrong type (%s)", mismatch.Field, mismatch.Value)
	}
	return err.Error()
}

func (v *VMI) setMetadata(m *wireMetadata) {
	v.ObjectMeta = metav1.ObjectMeta{
		Name: m.Name, Namespace: m.Namespace, UID: m.UID,
		ResourceVersion: m.ResourceVersion, CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp,
	}
	v.ClusterID, v.ClusterName, v.Pool = m.Labels.ClusterID, m.Labels.ClusterName, cmp.Or(m.Labels.MachineDeployment, m.Labels.NodePool)
	v.ClusterAPI, v.ManagementNamespace = m.Labels.ClusterAPIMachine != "", m.Labels.ManagementNamespace
	for _, owner := range m.OwnerReferences {
		v.HasVM = v.HasVM || owner.Controller && owner.Kind == kubevirtv1.VirtualMachineGroupVersionKind.Kind
	}
	v.keepAnnotation(v1alpha1.RequestAnnotation, m.Annotations.Request)
	v.keepAnnotation(v1alpha1.StatusAnnotation, m.Annotations.Status)
	v.keepAnnotation(v1alpha1.PlannedAnnotation, m.Annotations.Planned)
	v.keepAnnotation(EvictionSourceAnnotation, m.Annotations.EvictionSource)
	v.keepAnnotation(metav1.InitialEventsAnnotationKey, m.Annotations.InitialEventsEnd)
}

func (v *VMI) keepAnnotation(key string, value *string) {
	if value != nil {
		metav1.SetMetaDataAnnotation(&v.ObjectMeta, key, *value)
	}
}

func (v *VMI) setCondition(c wireCondition) {
	switch holds := c.Status == corev1.ConditionTrue; c.Type {
	case kubevirtv1.VirtualMachineInstanceIsMigratable:
		v.Migratable, v.NotMigratableReason = holds, c.Reason
	case kubevirtv1.VirtualMachineInstanceConditionType(corev1.PodScheduled): // KubeVirt copies it from the pod.
		v.Unschedulable = !holds && c.Reason == corev1.PodReasonUnschedulable
	case kubevirtv1.VirtualMachineInstanceSynchronized:
		v.OverQuota = !holds && phrase.BlamesQuota(c.Message)
	default:
	}
}

func (v *VMI) setMigration(m *wireMigration) {
	if m == nil || m.Failed {
		return
	}
	// A completed migration still counts until the VMI's host has followed it.
	v.Migrating = !m.Completed || m.SourceNode == v.Host && m.TargetNode != v.Host
	if !m.Completed && m.StartTimestamp == "" {
		v.UnstartedMigration = m.UID
	}
	if !m.Completed || m.EndTimestamp == "" {
		return
	}
	var err error
	if v.MigratedAt, err = time.Parse(time.RFC3339, m.EndTimestamp); err != nil {
		v.Unreadable = fmt.Sprintf("status.migrationState.endTimestamp is %s, which is not a time", phrase.Quote(m.EndTimestamp))
	}
}
