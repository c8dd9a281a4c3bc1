package maintenance

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/phrase"
)

// wait is what a host that drains is waiting for.
type wait struct {
	cause
	// stalled is true if that is a person or a pause, and until is then the pause's end, if it has one.
	stalled bool
	until   *metav1.Time
	// undecided is true if nothing is blocked and nothing moves, as between two of KubeVirt's attempts to migrate a VM.
	undecided bool
	// othersMoving is true if other VMs or pods are on their way meanwhile.
	othersMoving bool
}

// waitOf sums up a pass of the drain. The refusal is set if the drain could not go on at all.
func waitOf(result *hostdrain.Progress, refusal cause) wait {
	vms := slices.DeleteFunc(slices.Clone(result.VMs), func(e progress.Entry) bool { return e.Phase == hostdrain.PhaseLeft })
	switch {
	case refusal != cause{}:
		return wait{cause: refusal, stalled: true}
	case result.HostDown != nil && result.HostDown.NeedsPerson:
		return wait{cause: because(v1alpha1.MaintenanceReason(v1alpha1.ReasonHostDown), "The host is down; kubectl evacuator status %s says what to do", result.HostDown.Host), stalled: true}
	case len(vms) > 0:
		return waitOfVMs(vms)
	case len(result.Pods) > 0:
		return waitOfPods(result.Pods)
	default:
		return wait{cause: because(v1alpha1.MaintenanceReasonVMsLeaving, "The pods have left, and KubeVirt still reports a VM on the host")}
	}
}

func waitOfVMs(vms []progress.Entry) wait {
	stalls := func(e progress.Entry) bool {
		return e.NeedsPerson || e.Reason == v1alpha1.ReasonPaused || e.Reason == v1alpha1.ReasonPauseUnknown ||
			e.Reason == v1alpha1.ReasonDryRun || e.Reason == v1alpha1.ReasonUserClusterUnreachable || e.Reason == v1alpha1.ReasonManagementUnreachable
	}
	// A pause must not hide a VM that needs a person.
	i := slices.IndexFunc(vms, func(e progress.Entry) bool { return e.NeedsPerson })
	if i < 0 {
		i = slices.IndexFunc(vms, stalls)
	}
	if i < 0 {
		var names []string
		for _, vm := range vms {
			names = append(names, vm.Name())
		}
		return wait{cause: because(v1alpha1.MaintenanceReasonVMsLeaving, "Waiting for VM %s to leave", phrase.Names(names))}
	}
	vm, until := vms[i], ""
	if vm.Until != nil {
		until = " until " + phrase.Time(vm.Until.Time)
	}
	return wait{
		cause:   because(v1alpha1.MaintenanceReason(vm.Reason), "VM %s waits%s. %s", vm.Name(), until, vm.Message),
		stalled: true, until: vm.Until,
		othersMoving: slices.ContainsFunc(vms, func(e progress.Entry) bool { return !stalls(e) && e.Phase != v1alpha1.PhaseWaiting }),
	}
}

func waitOfPods(pods []hostdrain.Pod) wait {
	i := slices.IndexFunc(pods, func(pod hostdrain.Pod) bool { return pod.Blocked })
	moving := slices.ContainsFunc(pods, func(pod hostdrain.Pod) bool { return pod.Leaving })
	if i < 0 {
		return wait{cause: because(v1alpha1.MaintenanceReasonPodsLeaving, "Waiting for pod %s/%s. %s", pods[0].Namespace, pods[0].Name, pods[0].Message), undecided: !moving}
	}
	return wait{
		cause:        because(v1alpha1.MaintenanceReasonPodsBlocked, "Pod %s/%s cannot leave. %s", pods[i].Namespace, pods[i].Name, pods[i].Message),
		stalled:      true,
		othersMoving: moving,
	}
}
