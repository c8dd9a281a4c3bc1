package usercluster

import (
	"cmp"
	"slices"

	"github.com/fluxcd/cli-utils/pkg/object"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

type inventory = []v1alpha1.InventoryEntry

// inventoryOf lists the objects, and those of the earlier entries that are not among them.
func inventoryOf(applied objects, earlier ...v1alpha1.InventoryEntry) inventory {
	var entries inventory
	for _, applied := range applied {
		entries = append(entries, v1alpha1.InventoryEntry{ID: object.UnstructuredToObjMetadata(applied).String(), Version: applied.GroupVersionKind().Version})
	}
	entries = append(entries, earlier...)
	slices.SortStableFunc(entries, func(a, b v1alpha1.InventoryEntry) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(entries, func(a, b v1alpha1.InventoryEntry) bool { return a.ID == b.ID })
}

// unwanted returns the objects that are listed, and not among the wanted ones.
func unwanted(listed inventory, wanted objects) objects {
	keep := object.UnstructuredSetToObjMetadataSet(wanted)
	var stale objects
	for _, entry := range listed {
		// An entry that does not parse was not written by us, and is skipped.
		if id, err := object.ParseObjMetadata(entry.ID); err == nil && !keep.Contains(id) {
			stub := &unstructured.Unstructured{}
			stub.SetGroupVersionKind(id.GroupKind.WithVersion(entry.Version))
			stub.SetNamespace(id.Namespace)
			stub.SetName(id.Name)
			stale = append(stale, stub)
		}
	}
	return stale
}
