// Package undo makes Evacuator's changes to Nodes, Machines and pods, and undoes them.
//
// Each change is written in one patch with an undo note: an annotation that says which evacuation made it
// and how to undo it. So a crash cannot separate the two, and a cancel undoes only what Evacuator did. An
// Evacuation needs no finalizer either: if one is deleted, the next finds the notes and takes over.
//
// The functions here return changed copies and leave their arguments alone.
package undo

import (
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

const (
	changesAnnotation     = "evacuator.dev/changes"
	replacesAnnotation    = "evacuator.dev/replaces"
	detachedAnnotation    = "evacuator.dev/detached"
	givenBackAnnotation   = "evacuator.dev/given-back"
	annotatedAnnotation   = "evacuator.dev/annotated"
	surgedAnnotation      = "evacuator.dev/surged"
	noScaleDownAnnotation = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
)

var annotations = []string{changesAnnotation, replacesAnnotation, detachedAnnotation, givenBackAnnotation, annotatedAnnotation}

// Owner is the evacuation that made a change.
type Owner struct {
	Namespace string           `json:"namespace"`
	VMI       string           `json:"vmi"`
	VMIUID    types.UID        `json:"vmiUID"`
	Host      string           `json:"host"`
	StartedAt v1alpha1.Instant `json:"startedAt"`
}

// OwnerFor returns the Owner for a record's changes.
func OwnerFor(record *v1alpha1.Evacuation) Owner {
	spec := record.Spec
	return Owner{Namespace: spec.VMI.Namespace, VMI: spec.VMI.Name, VMIUID: spec.VMI.UID, Host: spec.Host, StartedAt: spec.StartedAt}
}

// Owners returns the evacuations that have changed a Node or Machine.
func Owners(object metav1.Object) []Owner {
	var owners []Owner
	for _, key := range annotations {
		if owner := read[Owner](object, key); owner != nil && owner.VMI != "" {
			owners = append(owners, *owner)
		}
	}
	return owners
}

// OwnerNamed returns the evacuation of the named VMI that has changed a Node or Machine, if there is one.
func OwnerNamed(object metav1.Object, namespace, vmiName string) (Owner, bool) {
	owners := Owners(object)
	if i := slices.IndexFunc(owners, func(owner Owner) bool { return owner.Namespace == namespace && owner.VMI == vmiName }); i >= 0 {
		return owners[i], true
	}
	return Owner{}, false
}

// Check returns an error if someone has damaged an annotation of this package.
func Check(object metav1.Object) error {
	for _, key := range annotations {
		if _, found := object.GetAnnotations()[key]; !found {
			continue
		}
		if owner := read[Owner](object, key); owner == nil || owner.VMI == "" {
			return fmt.Errorf("annotation %s is Evacuator's own and has been damaged; restore or remove it", key)
		}
	}
	return nil
}

// read returns nil for an annotation that is absent or malformed.
func read[T any](object metav1.Object, key string) *T {
	text, found := object.GetAnnotations()[key]
	if !found {
		return nil
	}
	value := new(T)
	if json.Unmarshal([]byte(text), value) != nil {
		return nil
	}
	return value
}

func write[T Changes | Replaces | Detached | Annotated | Surged | Owner](meta *metav1.ObjectMeta, key string, value *T) {
	// These types hold only strings, booleans and times that came from JSON or the clock.
	text, _ := json.Marshal(value)
	metav1.SetMetaDataAnnotation(meta, key, string(text))
}

// addIfAbsent reports whether it added the annotation; one that was there is someone else's.
func addIfAbsent(meta *metav1.ObjectMeta, key string) bool {
	if metav1.HasAnnotation(*meta, key) {
		return false
	}
	metav1.SetMetaDataAnnotation(meta, key, "true")
	return true
}
