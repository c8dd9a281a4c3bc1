// Package knob names the annotations that control the lab's simulators.
//
// Each such annotation is called a knob. Knobs are copied as annotations are upstream: from a
// MachineDeployment's template to the Machine, the VM, the VMI and its launcher pod. A knob on the
// MachineDeployment itself overrides the template for VMs made from then on, and starts no rollout.
package knob

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Prefix starts the name of every knob.
const Prefix = "lab.evacuator.dev/"

// Knobs on a VMI.
const (
	// Joins names the tenant whose cluster the guest joins, as cloud-init would.
	Joins = Prefix + "joins"
	// BootDelay is the time from a Running VMI to a Ready Node.
	BootDelay = Prefix + "boot-delay"
	// NeverBoots, if "true", keeps the guest's kubelet from starting.
	NeverBoots = Prefix + "never-boots"
	// NodeNamePrefix is put before the VMI's name to make the Node's.
	NodeNamePrefix = Prefix + "node-name-prefix"
	// NodeLabels are the labels that the Node registers with, as "a=b,c=".
	NodeLabels = Prefix + "node-labels"
	// NodeTaints are the taints that the Node registers with, as "a=b:NoSchedule,c:NoExecute".
	NodeTaints = Prefix + "node-taints"
	// NoCloudProvider, if "true", registers the Node without a provider ID.
	NoCloudProvider = Prefix + "no-cloud-provider"
	// Migratable, if "true", makes the VMI live-migratable.
	Migratable = Prefix + "migratable"
	// MigrationDuration is how long a migration stays Running.
	MigrationDuration = Prefix + "migration-duration"
	// MigrationFails, if "true", fails a migration at the end of its duration.
	MigrationFails = Prefix + "migration-fails"
	// MigrationNeverStarts, if "true", keeps a migration Pending.
	MigrationNeverStarts = Prefix + "migration-never-starts"
	// Frozen, if "true", stops the VMI's life cycle, so that a planted state stays.
	Frozen = Prefix + "frozen"
)

// Knobs on a pod.
const (
	// StartDelay is the time from a scheduled pod to a Ready one. It passes again after a reboot of the node.
	StartDelay = Prefix + "start-delay"
	// ShutdownDelay is how long the pod takes to end; its grace period cuts it short.
	ShutdownDelay = Prefix + "shutdown-delay"
	// ExitCode ends the pod with that code. A Job's pods default to 0.
	ExitCode = Prefix + "exit-code"
	// RunTime is how long a pod runs before it ends by itself.
	RunTime = Prefix + "run-time"
	// FailsReadiness, if "true", keeps a Running pod from being Ready, as a failing probe does.
	FailsReadiness = Prefix + "fails-readiness"
)

// HoldRestart keeps a VM from starting a new VMI while it is "true" there.
const HoldRestart = Prefix + "hold-restart"

// NotReady silences the kubelet of a Node of either cluster while it is "true" there.
const NotReady = Prefix + "not-ready"

// MachineError is a message that the Machine reports as its error. It gets no VM meanwhile.
const MachineError = Prefix + "machine-error"

// On reports whether a switch is set.
func On(obj metav1.Object, knob string) bool {
	return obj.GetAnnotations()[knob] == "true"
}

// Duration returns a knob's value, or zero if it is not set.
func Duration(obj metav1.Object, knob string) (time.Duration, error) {
	value, ok := obj.GetAnnotations()[knob]
	if !ok {
		return 0, nil
	}
	duration, err := time.ParseDuration(value)
	if err != nil {
		return 0, fmt.Errorf("annotation %s: %w", knob, err)
	}
	return duration, nil
}

// NodeName returns the name of the Node that a VM's or VMI's guest registers.
func NodeName(vm metav1.Object) string {
	return vm.GetAnnotations()[NodeNamePrefix] + vm.GetName()
}
