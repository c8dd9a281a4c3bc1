package record

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// NotArchived selects the records that may be in effect. It asks for the absence of a label, so it also finds
// those of a manager that knows of none.
var NotArchived, _ = labels.Parse("!" + v1alpha1.ArchivedLabel)

// Archived reports whether NotArchived leaves the record out.
func Archived(record *v1alpha1.Evacuation) bool {
	return metav1.HasLabel(record.ObjectMeta, v1alpha1.ArchivedLabel)
}

// MayArchive reports whether the record can never matter to another evacuation again. A CutOff can, since its
// acknowledgement may be taken back.
func MayArchive(record *v1alpha1.Evacuation) bool {
	return record.Status.Phase.Finished() && record.Status.Outcome != v1alpha1.OutcomeCutOff
}
