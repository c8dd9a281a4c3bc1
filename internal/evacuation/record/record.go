// Package record names Evacuations, and finds those of a VMI. A record is an Evacuation object.
//
// A record's name is its VMI's name and a sequence number. Every replica works out the same name for the
// next one, so neither a stale cache nor a second leader can create it twice.
package record

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

const (
	// maxStemLength leaves room for suffixes within the 253 characters of a name.
	maxStemLength = 200
	maxNumber     = math.MaxInt32
)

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
	last := h.lastNumber()
	order := func(record *v1alpha1.Evacuation) int {
		if number := sequenceNumber(record); number <= last {
			return number
		}
		return sequenceNumber(record) - maxNumber // From before the numbers started over.
	}
	for i := range h {
		record := &h[i]
		if Open(record, infraNamespace) && (oldestOpen == nil || order(record) < order(oldestOpen)) {
			oldestOpen = record
		}
		if Genuine(record, infraNamespace) && (newest == nil || order(record) > order(newest)) {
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
	return fmt.Sprintf("%s-%d", Stem(vmiName), h.lastNumber()+1)
}

// lastNumber returns the highest number in use that a free one follows, or 0. Anyone can create a record
// with the highest number there is, and the numbers then start over.
func (h History) lastNumber() int {
	numbers := make([]int, len(h))
	for i := range h {
		numbers[i] = sequenceNumber(&h[i])
	}
	slices.Sort(numbers)
	free := maxNumber
	for _, number := range slices.Backward(numbers) {
		if number < free {
			return number
		}
		free = number - 1
	}
	return 0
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
