// Package record names Evacuations, and finds those of a VMI. A record is an Evacuation object.
//
// A record's name is its VMI's name and a sequence number. Every replica works out the same name for the
// next one, so neither a stale cache nor a second leader can create it twice.
package record

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// maxStemLength leaves room for suffixes within the 253 characters of a name.
const maxStemLength = 200

// Stem returns the part that the names of a VMI's records share.
func Stem(vmiName string) string {
	if len(vmiName) <= maxStemLength {
		return vmiName
	}
	return strings.TrimRight(vmiName[:maxStemLength-20], ".-") + "-" + Digest(vmiName)
}

// Digest returns a short, stable stand-in for text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:5])
}

// Split takes a record's name apart. The number is 0 for a name that Evacuator would not give.
func Split(name string) (stem string, number int) {
	i := strings.LastIndexByte(name, '-')
	parsed, err := strconv.ParseInt(name[i+1:], 10, 32)
	if i < 0 || err != nil || strconv.FormatInt(parsed, 10) != name[i+1:] {
		return name, 0
	}
	return name[:i], int(parsed)
}

// Genuine reports whether Evacuator could have made the record for a VMI of the infra namespace.
func Genuine(record *v1alpha1.Evacuation, infraNamespace string) bool {
	stem, number := Split(record.Name)
	return number > 0 && stem == Stem(record.Spec.VMI.Name) && record.Spec.VMI.Namespace == infraNamespace
}

// Open reports whether the record is genuine and not finished.
func Open(record *v1alpha1.Evacuation, infraNamespace string) bool {
	return Genuine(record, infraNamespace) && !record.Status.Phase.Finished()
}

// History is all the records whose names share one stem.
type History []v1alpha1.Evacuation

// Current returns the oldest open record, or else the newest finished one, or nil.
func (h History) Current(infraNamespace string) *v1alpha1.Evacuation {
	var oldestOpen, newest *v1alpha1.Evacuation
	for i := range h {
		record := &h[i]
		if Open(record, infraNamespace) && (oldestOpen == nil || sequenceNumber(record) < sequenceNumber(oldestOpen)) {
			oldestOpen = record
		}
		if Genuine(record, infraNamespace) && (newest == nil || sequenceNumber(record) > sequenceNumber(newest)) {
			newest = record
		}
	}
	if oldestOpen != nil {
		return oldestOpen
	}
	return newest
}

// NextName returns the name for the VMI's next record.
func (h History) NextName(vmiName string) string {
	last := 0
	for i := range h {
		last = max(last, sequenceNumber(&h[i]))
	}
	return fmt.Sprintf("%s-%d", Stem(vmiName), last+1)
}

func sequenceNumber(record *v1alpha1.Evacuation) int {
	_, number := Split(record.Name)
	return number
}

// Draft returns a record that is not stored yet.
func Draft(name string, spec v1alpha1.EvacuationSpec) *v1alpha1.Evacuation {
	return &v1alpha1.Evacuation{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
}

// Stored reports whether the record came from the API server.
func Stored(record *v1alpha1.Evacuation) bool {
	return record.ResourceVersion != ""
}
