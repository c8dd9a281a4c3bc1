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
	// MigrationStaysPreparing, if "true", keeps a migration in PreparingTarget, where deleting it stops nothing.
	MigrationStaysPreparing = Prefix + "migration-stays-preparing"
	// LauncherTimeout is how long a migration's target launcher waits for the guest before it gives up.
	// The default is five minutes.
	LauncherTimeout = Prefix + "launcher-timeout"
	// UnschedulableTimeout is how long a migration waits for a host for its target. The default is five minutes.
	UnschedulableTimeout = Prefix + "unschedulable-timeout"
	// MigrationCutsOff makes a guest lose its network when it migrates, until it restarts or the knob is
	// removed. The value is the time until its Node turns NotReady, which upstream is 50 seconds.
	MigrationCutsOff = Prefix + "migration-cuts-off"
	// MigrationChangesAddress, if "true", gives the guest a new address with each migration.
	MigrationChangesAddress = Prefix + "migration-changes-address"
	// ClockOffset is added to the times that the guest's kubelet writes into its Node, as in "-6m".
	ClockOffset = Prefix + "clock-offset"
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
	// RebootsHost makes the pod set Reboot on its host, to this value, once. A Job's pod completes
	// first, unless it has a RunTime.
	RebootsHost = Prefix + "reboots-host"
)

// Knobs on a VM.
const (
	// HoldRestart, if "true", keeps the VM from starting a new VMI.
	HoldRestart = Prefix + "hold-restart"
	// HoldNodeRef, if "true", keeps machine-controller from noticing the VM's Node.
	HoldNodeRef = Prefix + "hold-node-ref"
	// HoldNodeLabels, if "true", keeps machine-controller from copying the Machine's labels,
	// annotations and taints to the Node.
	HoldNodeLabels = Prefix + "hold-node-labels"
)

// Knobs on a Node of either cluster.
const (
	// NotReady, if "true", silences the kubelet, so that Ready is Unknown. A host's VMs go on running.
	NotReady = Prefix + "not-ready"
	// Unhealthy, if "true", makes the kubelet itself report that Ready is False.
	Unhealthy = Prefix + "unhealthy"
	// SilenceUnnoticed, if "true", keeps a guest's Node Ready after its kubelet has died, as it is until Kubernetes misses its heartbeats.
	SilenceUnnoticed = Prefix + "silence-unnoticed"
)

// Knobs on a host.
const (
	// NoHeartbeats, if "true", stops the heartbeats of the host and its guests, which all stay Ready. It saves
	// the lab's CPU once a test has no more use for them.
	NoHeartbeats = Prefix + "no-heartbeats"
	// PoweredOff, if "true", ends the host and its VMs without warning. It boots when the knob is removed.
	PoweredOff = Prefix + "powered-off"
	// Reboot shuts the host down, and boots it after this time. The simulator then removes the knob.
	Reboot = Prefix + "reboot"
	// HandlerDelay is the time from a Ready host to one that KubeVirt schedules on, after each boot.
	HandlerDelay = Prefix + "handler-delay"
	// CPUModels lists the CPU models that a VM can migrate to the host with, as "a,b". The first is its own.
	CPUModels = Prefix + "cpu-models"
)

// Never is a duration that no test outlasts, as for a host that does not come back from its Reboot.
const Never = "10000h"

// MachineError is a message that the Machine reports as its error. It gets no VM meanwhile.
const MachineError = Prefix + "machine-error"

// On reports whether a switch is set.
func On(obj metav1.Object, knob string) bool {
	return obj.GetAnnotations()[knob] == "true"
}

// Has reports whether a knob is set, to any value.
func Has(obj metav1.Object, knob string) bool {
	_, ok := obj.GetAnnotations()[knob]
	return ok
}

// Duration returns a knob's value, or zero if it is not set.
func Duration(obj metav1.Object, knob string) (time.Duration, error) {
	return DurationOr(obj, knob, 0)
}

// DurationOr returns a knob's value, or the fallback if it is not set.
func DurationOr(obj metav1.Object, knob string, fallback time.Duration) (time.Duration, error) {
	value, ok := obj.GetAnnotations()[knob]
	if !ok {
		return fallback, nil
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
