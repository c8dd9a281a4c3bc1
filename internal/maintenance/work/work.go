// Package work says when the work on an empty host is done, and makes the Job that does it. It does no I/O.
package work

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/phrase"
)

// rebootShowsWithin is how long a host that has begun to shut down may still look Ready.
// The shutdown kills the pod that has asked for it, so its Job's failure counts only after this time.
const rebootShowsWithin = 2 * time.Minute

// Facts are what is known of a host whose phase is Empty.
type Facts struct {
	Maintenance *v1alpha1.HostMaintenance
	Status      *v1alpha1.HostStatus
	Node        *corev1.Node
	// Job is nil if the host has none, or no longer.
	Job *batchv1.Job
	// VMs names the VMs that are on the host.
	VMs []string
	Now time.Time
}

// Verdict is the host's next phase, which is Empty, Done or Failed.
type Verdict struct {
	Phase   v1alpha1.HostPhase
	Reason  v1alpha1.MaintenanceReason
	Message string
}

func waiting(reason v1alpha1.MaintenanceReason, format string, args ...any) Verdict {
	return Verdict{v1alpha1.HostEmpty, reason, fmt.Sprintf(format, args...)}
}

func failed(reason v1alpha1.MaintenanceReason, format string, args ...any) Verdict {
	return Verdict{v1alpha1.HostFailed, reason, fmt.Sprintf(format, args...)}
}

// Assess says how far the work has come. A host that is done counts as such even after its timeout, as when the hub was down.
func Assess(f Facts) Verdict {
	verdict, unfinished := f.assessWork()
	if !unfinished {
		verdict = AssessReturn(f.Node)
	}
	timeout := f.Maintenance.Spec.Work.Timeout.Duration
	switch {
	case verdict.Phase != v1alpha1.HostEmpty:
		return verdict
	// A tool that reboots the host may uncordon it too, and VMs may then land on it while its Job ends.
	case unfinished && len(f.VMs) > 0 && !f.rebooted():
		return failed(v1alpha1.MaintenanceReasonInterrupted, "The host is no longer empty, and its work is not done: it has VM %s. %s", phrase.Names(f.VMs), verdict.Message)
	case verdict.Reason == v1alpha1.MaintenanceReasonAwaitingJob && f.Status.Work.Job == "" && !f.Node.Spec.Unschedulable:
		return failed(v1alpha1.MaintenanceReasonInterrupted, "Someone has uncordoned the host before its Job began")
	case f.Now.Sub(f.Status.EmptyAt.Time) >= timeout:
		return failed(v1alpha1.MaintenanceReasonTimedOut, "The host was not done and back within %s. %s", timeout, verdict.Message)
	default:
		return verdict
	}
}

func (f Facts) rebooted() bool {
	bootID := f.Node.Status.NodeInfo.BootID
	return bootID != "" && bootID != f.Status.Work.BootID
}

// assessWork returns false once the sign of doneWhen is there and the Job, if any, has ended.
// A Job that still ran could reboot the host again after VMs have come back to it.
func (f Facts) assessWork() (verdict Verdict, unfinished bool) {
	sign := f.Maintenance.Spec.Work.Sign()
	if f.Maintenance.Spec.Work.Job != nil {
		if verdict, unfinished := f.assessJob(sign); unfinished {
			return verdict, true
		}
	}
	switch {
	case sign == v1alpha1.DoneWhenAnnotated && !Annotated(f.Node, f.Maintenance):
		return waiting(v1alpha1.MaintenanceReasonAwaitingAnnotation, "Once the work is done, run: %s", HowToAnnotate(f.Node.Name, f.Maintenance)), true
	case sign == v1alpha1.DoneWhenRebooted && !f.rebooted():
		return waiting(v1alpha1.MaintenanceReasonAwaitingReboot, "The host has not reported a new boot ID"), true
	default:
		return Verdict{}, false
	}
}

func (f Facts) assessJob(sign v1alpha1.DoneWhen) (verdict Verdict, unfinished bool) {
	name := fmt.Sprintf("%s/%s", f.Maintenance.Spec.Work.Job.Namespace, JobName(f.Maintenance, f.Node.Name))
	switch {
	case f.Job == nil && f.Status.Work.Job == "":
		return waiting(v1alpha1.MaintenanceReasonAwaitingJob, "Job %s has not been created yet", name), true
	case f.Job == nil:
		return failed(v1alpha1.MaintenanceReasonJobFailed, "Someone has deleted Job %s, so its result is unknown", name), true
	}
	switch end := endOf(f.Job); {
	case end == nil:
		return waiting(v1alpha1.MaintenanceReasonAwaitingJob, "Job %s has not finished", name), true
	case end.Type == batchv1.JobComplete:
		return Verdict{}, false
	case sign == v1alpha1.DoneWhenRebooted && (f.rebooted() || !node.Ready(f.Node) || f.Now.Sub(end.LastTransitionTime.Time) < rebootShowsWithin):
		return Verdict{}, false
	default:
		return failed(v1alpha1.MaintenanceReasonJobFailed, "Job %s has failed (%s); its pod's log may say why", name, end.Reason), true
	}
}

// AssessReturn says whether a host whose work is done can take VMs again.
func AssessReturn(n *corev1.Node) Verdict {
	if !node.Ready(n) {
		return waiting(v1alpha1.MaintenanceReasonAwaitingHost, "The host is not Ready")
	}
	// After a short reboot, the label can still be the one from before. A host with no virt-handler has neither label nor heartbeat.
	schedulable, runsKubeVirt := n.Labels[kubevirtv1.NodeSchedulable]
	heartbeat, err := time.Parse(time.RFC3339, n.Annotations[kubevirtv1.VirtHandlerHeartbeat])
	if runsKubeVirt && (schedulable != "true" || err == nil && heartbeat.Before(node.ReadinessSince(n))) {
		return waiting(v1alpha1.MaintenanceReasonAwaitingHost, "The host is Ready, but its virt-handler has not reported that it takes VMs")
	}
	return Verdict{Phase: v1alpha1.HostDone}
}

// Annotated reports whether someone has said that the maintenance's work on the host is done.
func Annotated(n *corev1.Node, m *v1alpha1.HostMaintenance) bool {
	return n.Annotations[v1alpha1.MaintenanceDoneAnnotation] == m.Name
}

// HowToAnnotate returns the command that says so.
func HowToAnnotate(hostName string, m *v1alpha1.HostMaintenance) string {
	return fmt.Sprintf("kubectl annotate --overwrite node %s %s=%s", hostName, v1alpha1.MaintenanceDoneAnnotation, m.Name)
}
