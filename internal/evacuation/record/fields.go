package record

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Dropped returns the fields of a status that was sent which the stored one lacks, such as
// "status.workloads". An API server silently drops the fields that its CRD does not have.
func Dropped(sent, stored *v1alpha1.EvacuationStatus) []string {
	var dropped []string
	compare("status", fields(sent), fields(stored), func(path string, missing bool) {
		if missing {
			dropped = append(dropped, path)
		}
	})
	slices.Sort(dropped)
	return slices.Compact(dropped)
}

// EqualButFor reports whether two statuses differ in none but the given fields.
func EqualButFor(a, b *v1alpha1.EvacuationStatus, ignored []string) bool {
	equal := true
	compare("status", fields(a), fields(b), func(path string, _ bool) { equal = equal && slices.Contains(ignored, path) })
	return equal
}

func fields(status *v1alpha1.EvacuationStatus) map[string]any {
	converted, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(status) // Every field of the type converts.
	return converted
}

// compare calls differs for each path at which two JSON values differ, and says whether b lacks it. The
// items of a list share its path.
func compare(path string, a, b any, differs func(path string, missing bool)) {
	objectA, _ := a.(map[string]any)
	objectB, _ := b.(map[string]any)
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	switch {
	case objectA != nil && objectB != nil:
		both := maps.Clone(objectA)
		maps.Copy(both, objectB)
		for key := range both {
			compare(path+"."+key, objectA[key], objectB[key], differs)
		}
	case len(listA) > 0 && len(listA) == len(listB):
		for i := range listA {
			compare(path, listA[i], listB[i], differs)
		}
	case !reflect.DeepEqual(a, b):
		differs(path, b == nil)
	}
}
