package machine

import "k8s.io/apimachinery/pkg/runtime/schema"

// API has the names that differ from one Machine API to the next. A name is empty if the API has no such thing.
type API struct {
	// GroupVersion is that of the API's kinds.
	GroupVersion schema.GroupVersion
	// Controller is what messages call the program that creates and deletes the VMs.
	Controller string
	// DeleteFirstAnnotation holds Machine.DeleteFirst.
	DeleteFirstAnnotation string
	// SkipDrainAnnotation on a Node makes the controller delete the VM without a drain of its own.
	SkipDrainAnnotation string
	// SkipDrainMachineAnnotations do the same on a Machine.
	SkipDrainMachineAnnotations []string
	// SkipRemediationAnnotations on a Machine keep it from being deleted because its Node is down.
	SkipRemediationAnnotations []string
	// LeavesCordons is true if the controller drains a marked VM's Node by itself, and never uncordons it.
	LeavesCordons bool
	// NodeOwnerLabel on a Node holds the UID of its Machine.
	NodeOwnerLabel string
}
