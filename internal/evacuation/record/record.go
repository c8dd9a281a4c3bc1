// Package record names Evacuations and finds a VMI's among them.
//
// A record is named after its VMI, with the number of the episode. Whoever opens
// an episode arrives at the same name, so a stale cache or a second leader
// cannot open it twice.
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

// Split takes a record's name apart. The episode is 0 for a name that Evacuator would not give.
func Split(name string) (stem string, episode int) {
	i := strings.LastIndexByte(name, '-')
	number, err := strconv.ParseInt(name[i+1:], 10, 32)
	if i < 0 || err != nil || strconv.FormatInt(number, 10) != name[i+1:] {
		return name, 0
	}
	return name[:i], int(number)
}

// Genuine reports whether Evacuator could have made the record for a VMI of the infra namespace.
func Genuine(record *v1alpha1.Evacuation, infraNamespace string) bool {
	stem, episode := Split(record.Name)
	return episode > 0 && stem == Stem(record.Spec.VMI.Name) && record.Spec.VMI.Namespace == infraNamespace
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
		if Open(record, infraNamespace) && (oldestOpen == nil || episode(record) < episode(oldestOpen)) {
			oldestOpen = record
		}
		if Genuine(record, infraNamespace) && (newest == nil || episode(record) > episode(newest)) {
			newest = record
		}
	}
	if oldestOpen != nil {
		return oldestOpen
	}
	return newest
}

// NextName returns the name for the VMI's next episode.
func (h History) NextName(vmiName string) string {
	last := 0
	for i := range h {
		last = max(last, episode(&h[i]))
	}
	return fmt.Sprintf("%s-%d", Stem(vmiName), last+1)
}

func episode(record *v1alpha1.Evacuation) int {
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
